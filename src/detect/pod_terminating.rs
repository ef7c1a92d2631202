//! Pods that are past their deletion deadline.

use std::{collections::HashMap, sync::Arc};

use super::{Context, Detection, Key, Story, Trouble, node_down, node_incident};
use crate::{fit::agents::MissingAgent, model::*};

pub struct Stuck<'a> {
    pub pod: &'a Pod,
    pub detail: &'a Detail,
    pub deletion: Deletion,
    pub node: Option<&'a Node>,
    pub kill_failure: Option<&'a Event>,
    pub missing_agent: Option<MissingAgent<'a>>,
}

pub fn detect(context: &Context, found: &mut Detection) {
    let mut node_stories: HashMap<(&Name, bool), Arc<Story>> = HashMap::new();
    let mut node_keys: HashMap<&Name, Key> = HashMap::new();
    let mut node_faults: HashMap<&Name, Vec<usize>> = HashMap::new();
    for stuck in context
        .cluster
        .pods
        .unsettled()
        .filter_map(|pod| Stuck::of(context, pod))
    {
        let (pod, cause, waited_for) = (
            stuck.pod,
            stuck.cause(context),
            replacement_waits(stuck.pod),
        );
        let tell = || Arc::new(stuck.story(context, cause, waited_for));
        let story = match cause {
            Cause::NodeGone | Cause::NodeDown => node_stories
                .entry((&pod.node, waited_for))
                .or_insert_with(tell)
                .clone(),
            _ => tell(),
        };
        if matches!(cause, Cause::NetworkTeardown | Cause::ContainerRuntime) {
            node_faults
                .entry(&pod.node)
                .or_default()
                .push(found.troubles.len());
        }
        let blames_node = stuck.node.is_some_and(|node| !node.is_ready())
            && !matches!(cause, Cause::Finalizer | Cause::NetworkAgentMissing);
        found.troubles.push(Trouble {
            due: context.has_lasted(stuck.deletion.deadline, context.settings.terminating_after),
            critical: waited_for,
            parent: blames_node.then(|| {
                node_keys
                    .entry(&pod.node)
                    .or_insert_with(|| node_down(&pod.node))
                    .clone()
            }),
            common: match (cause, &stuck.missing_agent) {
                (Cause::NodeGone, _) => Some(node_incident(&pod.node)),
                (Cause::NetworkAgentMissing, Some(missing)) => {
                    Some(missing.agent.object.to_string().into())
                }
                _ => None,
            },
            ..context.trouble(
                Signal::PodTerminating,
                context.about_pod(pod),
                cause,
                stuck.deletion.deadline,
                story,
            )
        });
    }
    // One broken runtime or network plugin must not page once for each pod.
    for (node, troubles) in node_faults
        .into_iter()
        .filter(|(_, troubles)| troubles.len() > 1)
    {
        troubles
            .into_iter()
            .for_each(|index| found.troubles[index].common = Some(node_incident(node)));
    }
}

fn replacement_waits(pod: &Pod) -> bool {
    match pod.shape.owner.as_ref().map(|owner| &*owner.kind) {
        Some("StatefulSet") => true,
        None | Some("ReplicaSet" | "ReplicationController" | "DaemonSet" | "Job" | "Node") => false,
        Some(_) => !pod.shape.claims.is_empty(),
    }
}

/// The `FailedKillPod` event that explains this deletion, if one still does.
fn kill_failure<'a>(context: &Context<'a>, pod: &Pod, deletion: Deletion) -> Option<&'a Event> {
    const CLOCK_SKEW: Seconds = 60;
    let latest = context.latest_event(pod, &[Topic::NetworkTeardownFailed, Topic::KillFailed])?;
    // The kubelet reports a final phase only once the kill has worked.
    let overcome = pod.is_finished() && context.has_lasted(latest.last, Event::REPEATS_WITHIN);
    if overcome || latest.last + CLOCK_SKEW < deletion.requested {
        return None;
    }
    // A teardown that hangs also times out, so the two errors take turns.
    context
        .latest_event(pod, &[Topic::NetworkTeardownFailed])
        .filter(|network| latest.last < network.last + Event::REPEATS_WITHIN)
        .or(Some(latest))
}

impl<'a> Stuck<'a> {
    fn of(context: &Context<'a>, pod: &'a Pod) -> Option<Self> {
        let detail = pod.detail.as_deref()?;
        let deletion = detail
            .deletion
            .filter(|deletion| deletion.deadline <= context.now)?;
        let node = context.node(&pod.node);
        let kill_failure = kill_failure(context, pod, deletion);
        let missing_agent = node
            .filter(|node| !node.is_silent())
            .and_then(|node| context.missing_network_agent(node));
        Some(Self {
            pod,
            detail,
            deletion,
            node,
            kill_failure,
            missing_agent,
        })
    }

    fn cause(&self, context: &Context) -> Cause {
        let has_remote_volume =
            !self.pod.shape.claims.is_empty() || self.pod.shape.spec.remote_volume.is_some();
        match self.kill_failure.map(|event| event.topic) {
            _ if self.deletion.kubelet_done && !self.detail.finalizers.is_empty() => {
                Cause::Finalizer
            }
            _ if context.node_is_gone(&self.pod.node) => Cause::NodeGone,
            _ if self.node.is_some_and(Node::is_silent) => Cause::NodeDown,
            Some(Topic::NetworkTeardownFailed) if self.missing_agent.is_some() => {
                Cause::NetworkAgentMissing
            }
            Some(Topic::NetworkTeardownFailed) => Cause::NetworkTeardown,
            Some(_) => Cause::ContainerRuntime,
            None if self.node.and_then(Node::runtime_fault).is_some() => Cause::ContainerRuntime,
            // Without events, a failed teardown looks just like a stuck unmount.
            None if self.missing_agent.is_some() && !context.cluster.sees(Kind::Event) => {
                Cause::Unknown
            }
            None if self.detail.containers_stopped && has_remote_volume => Cause::VolumeUnmount,
            None => Cause::Unknown,
        }
    }
}
