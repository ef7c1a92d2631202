//! What to say about churn.

use super::{
    Context, Story,
    churn::{Churn, Pattern},
};
use crate::{
    model::*,
    settings::ChurnSettings,
    state::{Example, History, total},
    words::{count, describe, kubectl, list, word},
};

pub fn story(
    context: &Context,
    owner: &Object,
    history: &History,
    churn: &Churn,
    cause: Cause,
) -> Story {
    let settings = &context.settings.churn;
    let pods = count(total(churn.tallies), "pod");
    let who = if owner.kind == "Pod" {
        format!("The pod group {}", owner.path())
    } else {
        format!("{} {}", owner.kind, owner.path())
    };
    let (what, measure) = match churn.pattern {
        Pattern::Storm => (
            format!(
                "wasted {pods} in {}",
                rounded(settings.storm_window * ChurnSettings::STORM_WINDOWS)
            ),
            format!(
                "each failed or was deleted within {} of its creation",
                rounded(settings.wasted_within)
            ),
        ),
        Pattern::SlowLoop => (
            format!(
                "replaced {pods} in {}",
                rounded(context.now.since(churn.since))
            ),
            format!(
                "each lived under {}, and was replaced by one of the same template",
                rounded(settings.short_life())
            ),
        ),
        Pattern::HighTurnover => (
            format!(
                "ran through {pods} in {}",
                rounded(settings.storm_window * ChurnSettings::TURNOVER_WINDOWS)
            ),
            "each one costs the network plugin a set-up and a teardown".into(),
        ),
    };
    let example = history.example(cause).or(history
        .example(Cause::DeletedYoung)
        .filter(|_| cause == Cause::TemplateFlapping));
    let skew = example
        .filter(|_| cause == Cause::KubeletRejected)
        .and_then(|example| version_skew(context, history, example));
    let (why, next_step) = explain(owner, cause, example, skew.is_some());
    let mut evidence: Vec<String> = example.map(quote).into_iter().chain(skew).collect();
    evidence.push(format!(
        "{}: {measure}",
        list(
            churn
                .causes()
                .iter()
                .map(|(cause, pods)| format!("{pods} {cause}"))
        )
    ));
    if !context.cluster.pods_watched {
        evidence.push("estimated from Failed pods and events, with no watch to go by: the true number can be higher".into());
    }
    if churn.pattern == Pattern::Storm && !history.is_storming(context.now, settings) {
        evidence.push(format!(
            "it has eased, and ends after {} of quiet",
            rounded(settings.storm_quiet)
        ));
    }
    Story {
        summary: format!("{who} {what}: {why}"),
        evidence,
        next_step,
    }
}

fn quote(example: &Example) -> String {
    let node = if example.node.is_empty() {
        String::new()
    } else {
        format!(" on {}", example.node)
    };
    let exit = example.exit_code.map(|code| format!("exit code {code}"));
    let words = [&example.reason, &example.message]
        .into_iter()
        .filter(|words| !words.is_empty())
        .map(ToString::to_string)
        .chain(exit);
    std::iter::once(format!("the latest was {}{node}", example.pod))
        .chain(words)
        .collect::<Vec<_>>()
        .join(": ")
}

fn version_skew(context: &Context, history: &History, example: &Example) -> Option<String> {
    let node = context.node(&example.node)?;
    let (kubelet, runs) = (
        node.kubelet()?,
        format!("node {} runs kubelet {}", node.name, node.kubelet_version),
    );
    if let Some(sidecar) = history
        .shape
        .spec
        .sidecar
        .as_ref()
        .filter(|_| kubelet < Minor::SIDECARS)
    {
        return Some(format!(
            "version skew: {runs}, and the sidecar {sidecar} needs {}",
            Minor::SIDECARS
        ));
    }
    let newest = context
        .cluster
        .nodes
        .iter()
        .filter_map(Node::kubelet)
        .max()
        .filter(|newest| *newest > kubelet)?;
    Some(format!("version skew: {runs}, while others run {newest}"))
}

fn explain(
    owner: &Object,
    cause: Cause,
    example: Option<&Example>,
    skewed: bool,
) -> (String, String) {
    let namespace = word(&owner.namespace);
    let events = format!("`kubectl -n {namespace} get events --sort-by=.lastTimestamp`");
    let node = example
        .map(|example| &example.node)
        .filter(|node| !node.is_empty());
    let look_at_node = node.map_or(events.clone(), |node| describe(&Object::node(node)));
    let look_at_owner = if owner.kind == "Pod" {
        events.clone()
    } else {
        describe(owner)
    };
    let reason = example
        .filter(|example| !example.reason.is_empty())
        .map(|example| format!(" ({})", example.reason))
        .unwrap_or_default();
    let (why, next_step) = match cause {
        Cause::NodePressure => (
            "a node under pressure evicts them",
            format!(
                "Relieve the node's pressure or cordon it, and give the pods requests that match their use: {look_at_node}"
            ),
        ),
        Cause::KubeletRejected if skewed => (
            "the kubelet rejects them",
            format!(
                "Pause the owner, or its operator, to stop the loop. Then upgrade the node, or keep the pod off old kubelets: {look_at_owner}"
            ),
        ),
        Cause::KubeletRejected => (
            "the kubelet rejects them",
            format!(
                "Scale the owner to zero, or pause its operator, to stop the loop. Then fix what the kubelet objects to; a fixed nodeName bypasses the scheduler's checks: {look_at_owner}"
            ),
        ),
        Cause::TaintEviction => (
            "a NoExecute taint evicts them",
            format!(
                "They keep landing on a node whose taint they do not tolerate for good. Fix the toleration or the nodeName, or lift the taint: {look_at_node}"
            ),
        ),
        Cause::Preempted => (
            "the scheduler preempts them",
            format!(
                "Add room, or review the priority classes. The events name what displaces them: {events}"
            ),
        ),
        Cause::Evicted => (
            "something keeps evicting them",
            format!(
                "Find the evictor (a descheduler, a vertical autoscaler, a drain) in the audit log or the events, and exempt the workload: {events}"
            ),
        ),
        Cause::TemplateFlapping if owner.kind != "Pod" => (
            "its pod template keeps changing",
            format!(
                "Two writers are fighting over the template. Find them among the field managers, and stop one: {}",
                kubectl("get", owner, "-o yaml --show-managed-fields")
            ),
        ),
        Cause::PodsFailing => (
            "they fail soon after they start",
            match example {
                Some(example) => format!(
                    "Read a failed pod's log: {}",
                    kubectl(
                        "logs",
                        &Object::new("Pod", &owner.namespace, &example.pod),
                        "--all-containers"
                    )
                ),
                None => format!("Read a failed pod's log: {events}"),
            },
        ),
        Cause::DeletedYoung | Cause::TemplateFlapping => (
            "something deletes them while they are young",
            format!(
                "Read the log of the owner's controller, and find who deletes them in the audit log: {look_at_owner}"
            ),
        ),
        Cause::HighTurnover => (
            "they do their work, but the turnover strains the network plugin",
            format!(
                "Give each pod more work or lower the parallelism, and watch the network plugin's address pool: {look_at_owner}"
            ),
        ),
        _ => (
            "what ends them left no trace",
            format!(
                "Watch one end: `kubectl -n {namespace} get pods --watch --output-watch-events`"
            ),
        ),
    };
    (
        format!(
            "{why}{}",
            if cause == Cause::KubeletRejected {
                &reason
            } else {
                ""
            }
        ),
        next_step,
    )
}
