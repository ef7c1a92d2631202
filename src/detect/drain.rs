//! Drains that have stopped making progress.

use std::{cell::LazyCell, collections::HashSet};

use super::{Context, Detection, Key, Trouble, context::group, drain_story::story, key, node_down};
use crate::{
    fit::eviction::{Budgets, Refusal, must_leave},
    model::*,
};

/// Evictions of pods that came after the cordon, before a bare cordon counts as a drain that they defeat.
const RETURNS: u32 = 2;

pub enum Blocker<'a> {
    Terminating(Deletion),
    Overlap(Vec<&'a Budget>),
    DoNotDisrupt,
    Budget(&'a Budget),
    Returned,
    /// Nothing stands in the way of its eviction.
    Nothing,
}

pub struct Drain<'a> {
    pub node: &'a Node,
    pub began: Time,
    /// In the order of their causes.
    pub pods: Vec<(&'a Pod, Blocker<'a>)>,
    pub volumes: Vec<&'a Name>,
}

pub fn detect(context: &Context, found: &mut Detection) {
    let cluster = context.cluster;
    let budgets = LazyCell::new(|| Budgets::of(cluster));
    let attachments =
        LazyCell::new(|| group(cluster.attachments.iter(), |attachment| &attachment.node));
    let mut troubled: Option<HashSet<Key>> = None;
    for node in cluster
        .nodes
        .iter()
        .filter(|node| node.cordon.is_some() || node.drainer.is_some())
    {
        let marked = node
            .drainer
            .and_then(|(_, mark)| mark.since)
            .or(node.cordon.and_then(|mark| mark.since));
        let mut pods: Vec<(&Pod, Blocker)> = cluster
            .pods
            .on(&node.name)
            .filter(|pod| must_leave(pod))
            .filter_map(|pod| Some((pod, blocker(context, &budgets, node, marked, pod)?)))
            .collect();
        pods.sort_by_key(|(pod, blocker)| (blocker.cause(), &pod.shape.namespace, &pod.name));
        let volumes = if pods.is_empty() && node.drainer.is_some() {
            volumes_left(context, node, attachments.get(&node.name))
        } else {
            Vec::new()
        };
        if (pods.is_empty() && volumes.is_empty()) || !is_draining(context, node, &pods) {
            continue;
        }
        let Some(began) = marked.or_else(|| {
            pods.iter()
                .filter_map(|(pod, _)| Some(pod.deletion()?.requested))
                .max()
        }) else {
            found.gaps.push(format!("Nothing on node {} says when its drain began, so whether it is stuck is undecided.", node.name));
            continue;
        };
        let drain = Drain {
            node,
            began,
            pods,
            volumes,
        };
        let (since, cause) = (drain.last_progress(context), drain.cause());
        found
            .measurements
            .drains_stalled
            .push((since, node.name.clone()));
        // Nothing stems from a drain, so one that is not due can be left out. That also ends a finding at the next progress.
        if !context.has_lasted(since, context.settings.drain_after) {
            continue;
        }
        let troubled = troubled.get_or_insert_with(|| {
            found
                .troubles
                .iter()
                .map(|trouble| trouble.key.clone())
                .collect()
        });
        found.troubles.push(Trouble {
            due: true,
            parent: drain.parent(context, cause, troubled),
            ..context.trouble(
                Signal::DrainStuck,
                context.about_node(node),
                cause,
                since,
                story(context, &drain, cause),
            )
        });
    }
}

/// `None` for a pod that this drainer leaves alone.
fn blocker<'a>(
    context: &Context,
    budgets: &Budgets<'a>,
    node: &Node,
    began: Option<Time>,
    pod: &Pod,
) -> Option<Blocker<'a>> {
    let karpenter = matches!(node.drainer, Some((Drainer::Karpenter, _)));
    if karpenter
        && node.taints.iter().any(|taint| {
            taint.key.starts_with("karpenter.sh/disrupt") && pod.shape.spec.tolerates(taint)
        })
    {
        return None;
    }
    // A newcomer's grace period is no progress: another will follow it.
    let came_back = began.is_some_and(|began| pod.created > began);
    Some(match (pod.deletion(), budgets.refusal(pod)) {
        (Some(deletion), _) if came_back && deletion.deadline >= context.now => Blocker::Returned,
        (Some(deletion), _) => Blocker::Terminating(deletion),
        (_, Some(Refusal::Overlap(budgets))) => Blocker::Overlap(budgets),
        _ if karpenter && pod.shape.do_not_disrupt => Blocker::DoNotDisrupt,
        (_, Some(Refusal::Budget(budget))) => Blocker::Budget(budget),
        (None, None) if came_back => Blocker::Returned,
        (None, None) => Blocker::Nothing,
    })
}

/// `kubectl drain` leaves only a cordon, so it is told from a plain cordon by having moved all that can be moved.
fn is_draining(context: &Context, node: &Node, pods: &[(&Pod, Blocker)]) -> bool {
    let defeated = context
        .cluster
        .departures
        .get(&node.name)
        .is_some_and(|departures| departures.evicted_again >= RETURNS);
    let is_blocked = |(_, blocker): &(&Pod, Blocker)| match blocker {
        Blocker::Nothing => false,
        Blocker::Returned => defeated,
        _ => true,
    };
    node.drainer.is_some() || (context.cluster.sees_all(Kind::Pod) && pods.iter().all(is_blocked))
}

/// Volumes of the pods that stay, such as a DaemonSet's, do not hold a drain up.
fn volumes_left<'a>(
    context: &Context<'a>,
    node: &'a Node,
    attachments: Option<&Vec<&'a Attachment>>,
) -> Vec<&'a Name> {
    let cluster = context.cluster;
    let staying = cluster
        .pods
        .on(&node.name)
        .filter(|pod| !pod.is_finished())
        .flat_map(Pod::claims);
    let in_use: Vec<&Name> = staying
        .filter_map(|claim| Some(&cluster.claims.get(&claim)?.volume))
        .collect();
    let mut volumes: Vec<&Name> = match cluster.sees(Kind::VolumeAttachment) {
        true => attachments
            .into_iter()
            .flatten()
            .filter(|attachment| attachment.attached)
            .map(|attachment| &attachment.volume)
            .filter(|volume| !in_use.contains(volume))
            .collect(),
        false => node.attached.iter().filter(|_| in_use.is_empty()).collect(),
    };
    volumes.retain(|_| cluster.sees_all(Kind::Pod));
    volumes.sort();
    volumes
}

impl Blocker<'_> {
    fn cause(&self) -> Cause {
        match self {
            Blocker::Terminating(_) => Cause::PodsTerminating,
            Blocker::Overlap(_) => Cause::OverlappingBudgets,
            Blocker::DoNotDisrupt => Cause::DoNotDisrupt,
            Blocker::Budget(_) => Cause::DisruptionBudget,
            Blocker::Returned => Cause::PodsReturn,
            Blocker::Nothing => Cause::Unknown,
        }
    }
}

impl<'a> Drain<'a> {
    fn cause(&self) -> Cause {
        match self.pods.first() {
            _ if self.node.is_silent() => Cause::NodeDown,
            Some((_, blocker)) => blocker.cause(),
            None => Cause::VolumesAttached,
        }
    }

    /// A running grace period is progress. So is a budget running out, which shows in a dump where departures do not.
    fn last_progress(&self, context: &Context) -> Time {
        let signs = self.pods.iter().filter_map(|(_, blocker)| match blocker {
            Blocker::Terminating(deletion) => Some(deletion.deadline),
            Blocker::Budget(budget) => budget.exhausted_since,
            _ => None,
        });
        let departure = context
            .cluster
            .departures
            .get(&self.node.name)
            .map(|departures| departures.last);
        signs
            .chain(departure)
            .fold(self.began, Time::max)
            .min(context.now)
    }

    fn parent(&self, context: &Context<'a>, cause: Cause, troubled: &HashSet<Key>) -> Option<Key> {
        match (cause, self.pods.first()) {
            (Cause::NodeDown, _) => Some(node_down(&self.node.name)),
            (Cause::PodsTerminating, _) => {
                let (_, _, oldest) = self
                    .pods
                    .iter()
                    .filter_map(|(pod, _)| Some((pod.deletion()?.deadline, &pod.name, pod)))
                    .min_by_key(|(deadline, name, _)| (*deadline, *name))?;
                Some(key(Signal::PodTerminating, oldest.object()))
            }
            (Cause::DisruptionBudget, Some((_, Blocker::Budget(budget))))
                if !budget.never_allows(budget.expected) =>
            {
                let signals = [
                    Signal::PodTerminating,
                    Signal::MultiAttach,
                    Signal::VolumeAffinity,
                ];
                let keys = unready_siblings(context, budget)
                    .into_iter()
                    .flat_map(|pod| signals.map(|signal| key(signal, pod.object())));
                keys.into_iter().find(|key| troubled.contains(key))
            }
            _ => None,
        }
    }
}

pub fn unready_siblings<'a>(context: &Context<'a>, budget: &Budget) -> Vec<&'a Pod> {
    let mut siblings: Vec<&Pod> = context
        .cluster
        .pods
        .unsettled()
        .filter(|pod| budget.covers(pod))
        .collect();
    siblings.sort_by_key(|pod| &pod.name);
    siblings
}
