//! Why none of the nodes that match a pod's volumes will take it.

use super::{Key, node_down, node_not_ready::readiness_fact, volume_topology::Verdict};
use crate::{
    fit::{
        placement::{Bound, Obstacle, Placement, explain},
        topology::{is_zone_key, pinned},
    },
    model::*,
    words::{count, describe, kubectl, list},
};

const NODES_LISTED: usize = 10;

/// The closest of the nodes that a pod's selector allows, and how many it allows.
pub struct Ranking<'a> {
    closest: Vec<(&'a Node, Vec<Obstacle<'a>>)>,
    selected: usize,
}

pub fn rank<'a>(
    placement: &Placement<'a>,
    spec: &Spec,
    volumes: &[Bound<'a>],
    matching: &[&'a Node],
) -> Ranking<'a> {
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
    Ranking {
        selected: candidates.len(),
        closest: candidates.drain(..).take(NODES_LISTED).collect(),
    }
}

pub fn nodes_refuse(
    pod: &Pod,
    volumes: &[Bound],
    matching: &[&Node],
    ranking: &Ranking,
) -> (Verdict, Option<Key>) {
    let spec = &pod.shape.spec;
    let place = pinned(volumes, is_zone_key).map_or("that its volumes can reach".into(), |zone| {
        format!("in zone {zone}")
    });
    let Some((closest, obstacles)) = ranking.closest.first() else {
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
    let mut evidence: Vec<String> = ranking.closest.iter().map(describe_candidate).collect();
    evidence.extend((ranking.selected > NODES_LISTED).then(|| {
        format!(
            "{} no closer",
            count(ranking.selected - NODES_LISTED, "more node")
        )
    }));
    evidence.extend((matching.len() > ranking.selected).then(|| {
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
