//! What to say about a stuck drain.

use super::{
    Context, Story,
    drain::{Blocker, Drain, unready_siblings},
    node_not_ready::{readiness_fact, release_step},
};
use crate::{
    model::*,
    words::{count, describe, kubectl, list, pods_on, word},
};

pub fn story<'a>(context: &Context<'a>, drain: &Drain<'a>, cause: Cause) -> Story {
    let node = drain.node;
    let by = node
        .drainer
        .map_or("it was cordoned".into(), |(drainer, _)| {
            format!("it was marked for draining by {drainer}")
        });
    let mut evidence = vec![format!(
        "{by} at {}, and has {} left to move",
        drain.began,
        count(drain.pods.len(), "pod")
    )];
    evidence.extend((!node.is_ready()).then(|| readiness_fact(node)));
    evidence.extend(
        drain
            .pods
            .iter()
            .map(|(pod, blocker)| format!("pod {} {}", pod.path(), fact(context, drain, blocker))),
    );
    evidence.extend(
        drain
            .volumes
            .iter()
            .map(|volume| format!("volume {volume} is still attached")),
    );
    let (why, next_step) = match drain.pods.first() {
        _ if cause == Cause::NodeDown => ("the node is down, so no eviction can be confirmed, whatever the budgets allow".into(), release_step(node)),
        None => (
            "its pods have gone, but a volume has not been detached".into(),
            "Read the attachment's error and the storage driver's log. Do not remove the machine while a volume may be mounted: `kubectl get volumeattachments`".into(),
        ),
        Some((pod, blocker)) => advice(context, drain, pod, blocker),
    };
    Story {
        summary: format!("The drain of {} is stuck: {why}", node.name),
        evidence,
        next_step,
    }
}

fn fact(context: &Context, drain: &Drain, blocker: &Blocker) -> String {
    match blocker {
        Blocker::Terminating(deletion) => {
            format!("is Terminating, and was due at {}", deletion.deadline)
        }
        Blocker::Overlap(budgets) => format!(
            "cannot be evicted: it is under several budgets ({})",
            list(budgets.iter().map(|budget| &budget.path.name))
        ),
        Blocker::DoNotDisrupt => "has the annotation karpenter.sh/do-not-disrupt".into(),
        Blocker::Budget(budget) => format!(
            "cannot be evicted: budget {} ({}) {}",
            budget.path.name,
            budget.rule(),
            budget_trouble(context, drain, budget).0
        ),
        Blocker::Returned => "was created after the drain began".into(),
        Blocker::Nothing => "could be evicted, and has not been".into(),
    }
}

fn advice(context: &Context, drain: &Drain, pod: &Pod, blocker: &Blocker) -> (String, String) {
    let (path, object) = (pod.path(), pod.object());
    match blocker {
        Blocker::Terminating(_) => (
            format!("pod {path} does not finish terminating"),
            format!(
                "Free that pod, and the drain goes on: {}",
                describe(&object)
            ),
        ),
        Blocker::Overlap(_) => (
            format!("pod {path} is under more than one budget, so it can never be evicted"),
            format!(
                "Narrow the selectors until one budget is left on the pod: `kubectl -n {} get poddisruptionbudgets`",
                word(&object.namespace)
            ),
        ),
        Blocker::DoNotDisrupt => (
            format!("pod {path} asks not to be disrupted"),
            format!(
                "Wait for it, or ask its team whether it can be interrupted, and then: {}",
                kubectl("annotate", &object, "karpenter.sh/do-not-disrupt-")
            ),
        ),
        Blocker::Budget(budget) => {
            let (trouble, step) = budget_trouble(context, drain, budget);
            (format!("budget {} {trouble}", budget.path), step)
        }
        Blocker::Returned => (
            format!("pods such as {path} keep coming back to it"),
            format!(
                "Remove the toleration or nodeName that lets them past the cordon, in the owner's template: {}",
                describe(&object)
            ),
        ),
        Blocker::Nothing => (
            "nothing that kubesnag can see stops the evictions".into(),
            format!(
                "Read the drainer's log. What is left: {}",
                pods_on(&drain.node.name)
            ),
        ),
    }
}

fn budget_trouble(context: &Context, drain: &Drain, budget: &Budget) -> (String, String) {
    let look = describe(&Object::at("PodDisruptionBudget", &budget.path));
    if let Some(reason) = budget.why_uncomputable() {
        return (
            format!("cannot be computed: {reason}"),
            format!("Use an integer minAvailable, or an owner with a scale subresource: {look}"),
        );
    }
    if budget.never_allows(budget.expected) {
        let step =
            format!("Add a replica, or agree an outage with its team and relax the budget: {look}");
        return (
            format!(
                "can never allow an eviction with {}",
                count(budget.expected, "pod")
            ),
            step,
        );
    }
    let siblings = unready_siblings(context, budget);
    let health = format!("{} healthy of {} needed", budget.healthy, budget.needed());
    match siblings
        .iter()
        .find(|pod| pod.created >= drain.began || pod.deletion().is_some())
    {
        Some(sibling) => (
            format!(
                "waits for a sibling, {}, to be ready ({health})",
                sibling.name
            ),
            format!(
                "Get the sibling running, and the drain goes on: {}",
                describe(&sibling.object())
            ),
        ),
        None => {
            let names = if siblings.is_empty() {
                String::new()
            } else {
                format!(": {}", list(siblings.iter().map(|pod| &pod.name)))
            };
            (
                format!("is used up by unhealthy pods ({health}){names}"),
                format!(
                    "Repair those pods. If they are on this node, unhealthyPodEvictionPolicy AlwaysAllow lets them go: {look}"
                ),
            )
        }
    }
}
