//! Unschedulable pods whose volumes restrict where they can run. The scheduler's message misleads both ways,
//! so the volumes are evaluated against the nodes.

use std::{cell::LazyCell, collections::HashMap};

use super::{
    Context, Detection, Key, Story, Trouble, node_down,
    node_not_ready::readiness_fact,
    volume_topology::{Verdict, no_node_matches, place_incident},
};
use crate::{
    fit::{
        placement::{Bound, Obstacle, Placement, bound_volumes, explain, reaches},
        topology::{is_zone_key, pinned},
    },
    model::*,
    words::{count, describe, kubectl, list},
};

const NODES_LISTED: usize = 10;

pub fn detect(context: &Context, found: &mut Detection) {
    let cluster = context.cluster;
    let placement = Placement::new(cluster);
    let nodes = LazyCell::new(|| {
        let mut nodes: Vec<&Node> = cluster.nodes.iter().collect();
        nodes.sort_by_key(|node| &node.name);
        nodes
    });
    let mut matches: HashMap<Vec<&Shared<Reach>>, Vec<&Node>> = HashMap::new();
    for pod in cluster.pods.unsettled().filter(|pod| {
        pod.node.is_empty()
            && !pod.has_ended()
            && context.settings.scope.includes(&pod.shape.namespace)
    }) {
        let Some((since, refusal)) = pod
            .detail
            .as_ref()
            .and_then(|detail| detail.refusal.as_ref())
        else {
            continue;
        };
        let all_volumes = bound_volumes(cluster, pod.claims());
        let volumes: Vec<Bound> = all_volumes
            .iter()
            .copied()
            .filter(|bound| bound.volume.reach.restricts())
            .collect();
        if volumes.is_empty() || waits_for_a_claim(context, pod, refusal) {
            continue;
        }
        let matching = matches
            .entry(volumes.iter().map(|bound| &bound.volume.reach).collect())
            .or_insert_with_key(|all| {
                nodes
                    .iter()
                    .copied()
                    .filter(|node| all.iter().all(|reach| reaches(cluster, reach, node)))
                    .collect()
            });
        let spec = &pod.shape.spec;
        let too_big_anywhere = || {
            !matching.is_empty()
                && !nodes
                    .iter()
                    .any(|node| Placement::fits_when_empty(spec, node))
        };
        if matching.len() == nodes.len() || too_big_anywhere() {
            continue;
        }
        for bound in &volumes {
            found
                .measurements
                .pods_pending
                .push((*since, (pod.object().path(), bound.claim.path.name.clone())));
        }
        let (verdict, parent) = match matching[..] {
            [] => (no_node_matches(context, &volumes), None),
            _ => nodes_refuse(&placement, pod, &all_volumes, matching),
        };
        let shares_a_place = !matches!(
            verdict.cause,
            Cause::VolumesDisagree
                | Cause::TopologyLabelMissing
                | Cause::SelectorConflict
                | Cause::Unknown
        );
        found.troubles.push(Trouble {
            due: context.has_lasted(*since, context.settings.pending_after)
                && !matching.iter().any(|node| is_still_joining(context, node))
                && !room_is_being_made(context, pod),
            critical: true,
            parent,
            common: place_incident(&volumes, matching).filter(|_| shares_a_place),
            ..context.trouble(
                Signal::VolumeAffinity,
                context.about_pod(pod),
                verdict.cause,
                *since,
                story(context, pod, &volumes, refusal, verdict),
            )
        });
    }
}

/// Then the scheduler has not looked at any node yet.
fn waits_for_a_claim(context: &Context, pod: &Pod, refusal: &str) -> bool {
    refusal.contains("unbound immediate PersistentVolumeClaims")
        || pod
            .claims()
            .any(|claim| context.cluster.claims.get(&claim).is_none())
}

/// The pods that it has preempted are still within their grace period.
fn room_is_being_made(context: &Context, pod: &Pod) -> bool {
    let neighbours = pod
        .detail
        .iter()
        .flat_map(|detail| context.cluster.pods.on(&detail.nominated));
    neighbours
        .filter_map(Pod::deletion)
        .any(|deletion| deletion.deadline > context.now)
}

fn is_still_joining(context: &Context, node: &Node) -> bool {
    let starting_up = |taint: &Taint| {
        taint.key == UNINITIALIZED
            || taint.key == "karpenter.sh/unregistered"
            || taint.key.ends_with("not-ready") && node.is_ready()
    };
    !context.has_lasted(node.created, context.settings.node_transition_after)
        && (node.joining || node.taints.iter().any(starting_up))
}

fn nodes_refuse<'a>(
    placement: &Placement<'a>,
    pod: &Pod,
    volumes: &[Bound<'a>],
    matching: &[&'a Node],
) -> (Verdict, Option<Key>) {
    let spec = &pod.shape.spec;
    let place = pinned(volumes, is_zone_key).map_or("that its volumes can reach".into(), |zone| {
        format!("in zone {zone}")
    });
    let mut candidates: Vec<(&Node, Vec<Obstacle>)> = matching
        .iter()
        .filter(|node| spec.selects(node))
        .map(|node| (*node, placement.obstacles(spec, volumes, node)))
        .collect();
    candidates.sort_by_cached_key(|(node, obstacles)| {
        (
            is_no_home(spec, node, obstacles),
            obstacles.len(),
            obstacles.last().map(Obstacle::cause),
        )
    });
    let Some((closest, obstacles)) = candidates.first() else {
        let own = (!spec.node_selector.0.is_empty())
            .then(|| spec.node_selector.to_string())
            .into_iter()
            .chain(spec.affinity.iter().map(ToString::to_string));
        let verdict = Verdict {
            cause: Cause::SelectorConflict,
            why: format!("its own node selector excludes every node {place}"),
            evidence: vec![format!(
                "the pod asks for {}, which excludes {}",
                own.collect::<Vec<_>>().join(" and "),
                list(matching.iter().map(|node| &node.name))
            )],
            next_step: format!(
                "Add a node that suits both, or relax the selector in the owner's template: {}",
                describe(&pod.object())
            ),
        };
        return (verdict, None);
    };
    let describe_candidate = |(node, obstacles): &(&Node, Vec<Obstacle>)| match obstacles[..] {
        [] => format!("{} could take it, as far as kubesnag can tell", node.name),
        _ => explain(node, obstacles),
    };
    let mut evidence: Vec<String> = candidates
        .iter()
        .take(NODES_LISTED)
        .map(describe_candidate)
        .collect();
    evidence.extend((candidates.len() > NODES_LISTED).then(|| {
        format!(
            "{} no closer",
            count(candidates.len() - NODES_LISTED, "more node")
        )
    }));
    evidence.extend((matching.len() > candidates.len()).then(|| {
        format!(
            "the pod's own selector excludes {}",
            list(
                matching
                    .iter()
                    .filter(|node| !spec.selects(node))
                    .map(|node| &node.name)
            )
        )
    }));
    let (cause, node) = (
        obstacles.last().map_or(Cause::Unknown, Obstacle::cause),
        Object::node(&closest.name),
    );
    let (why, next_step) = match cause {
        Cause::NodesFull | Cause::NodesTainted if is_no_home(spec, closest, obstacles) => (
            format!("the nodes {place} are too small for it, or reserved"),
            format!(
                "Add a worker node there that is large enough: {}",
                describe(&pod.object())
            ),
        ),
        Cause::NodesFull => (
            format!("no node {place} has room"),
            format!(
                "Add a node there, or move other pods off the closest one: {}",
                describe(&node)
            ),
        ),
        Cause::NodesTainted => (
            format!("it does not tolerate the taints of the nodes {place}"),
            format!(
                "Add a node there. Or find out why the closest one is tainted, then tolerate or lift the taint: {}",
                describe(&node)
            ),
        ),
        Cause::NodesCordoned => (
            format!("the nodes {place} are cordoned"),
            format!(
                "Add a node there. Or find out why the closest one was cordoned, and if that is over: {}",
                kubectl("uncordon", &node, "")
            ),
        ),
        Cause::NodesDown => {
            evidence.push(readiness_fact(closest));
            (
                format!("the nodes {place} are down"),
                format!("Repair the node, or add another there: {}", describe(&node)),
            )
        }
        _ => {
            evidence.extend((!spec.unmodelled.is_empty()).then(|| {
                format!(
                    "the pod uses {}, which kubesnag does not model",
                    list(&spec.unmodelled)
                )
            }));
            (
                format!("something that kubesnag does not model stops it on the nodes {place}"),
                format!(
                    "Read the scheduler's reasons, leaving aside those about volumes: {}",
                    describe(&pod.object())
                ),
            )
        }
    };
    (
        Verdict {
            cause,
            why,
            evidence,
            next_step,
        },
        (cause == Cause::NodesDown).then(|| node_down(&closest.name)),
    )
}

/// A control-plane node, or one too small even when empty, was never a home for the pod, however few its obstacles.
fn is_no_home(spec: &Spec, node: &Node, obstacles: &[Obstacle]) -> bool {
    let reserved = |obstacle: &Obstacle| matches!(obstacle, Obstacle::Tainted(taint) if taint.key.starts_with("node-role.kubernetes.io/"));
    obstacles.iter().any(reserved) || !Placement::fits_when_empty(spec, node)
}

fn story(
    context: &Context,
    pod: &Pod,
    volumes: &[Bound],
    refusal: &str,
    verdict: Verdict,
) -> Story {
    let mut evidence: Vec<String> = volumes
        .iter()
        .map(ToString::to_string)
        .chain(verdict.evidence)
        .collect();
    evidence.extend(
        context
            .latest_event(pod, &[Topic::ScaleUpRefused])
            .map(|event| format!("the autoscaler says: {}", event.message)),
    );
    evidence.push(format!("the scheduler says: {refusal}"));
    Story {
        summary: format!("Pod {} cannot be scheduled: {}", pod.path(), verdict.why),
        evidence,
        next_step: verdict.next_step,
    }
}
