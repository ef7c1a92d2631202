//! Unschedulable pods whose volumes restrict where they can run. The scheduler's message misleads both ways,
//! so the volumes are evaluated against the nodes.

use std::{cell::LazyCell, collections::HashMap};

use super::{
    Context, Detection, Story, Trouble,
    volume_room::{Ranking, nodes_refuse, rank},
    volume_topology::{Verdict, no_node_matches, place_incident},
};
use crate::{
    fit::placement::{Bound, Demand, Placement, bound_volumes, reaches},
    model::*,
};

pub fn detect(context: &Context, found: &mut Detection) {
    let cluster = context.cluster;
    let placement = Placement::new(cluster);
    let nodes = LazyCell::new(|| {
        let mut nodes: Vec<&Node> = cluster.nodes.iter().collect();
        nodes.sort_by_key(|node| &node.name);
        nodes
    });
    let mut matches: HashMap<Vec<&Shared<Reach>>, (Vec<&Node>, bool)> = HashMap::new();
    let mut rankings: HashMap<Demand, Ranking> = HashMap::new();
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
        let (matching, one_is_joining) = &*matches
            .entry(volumes.iter().map(|bound| &bound.volume.reach).collect())
            .or_insert_with_key(|all| {
                let is_reached =
                    |node: &&Node| all.iter().all(|reach| reaches(cluster, reach, node));
                let matching: Vec<&Node> = nodes.iter().copied().filter(is_reached).collect();
                let one_is_joining = matching.iter().any(|node| is_still_joining(context, node));
                (matching, one_is_joining)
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
            _ => {
                let ranking = rankings
                    .entry(placement.demand(pod, &all_volumes))
                    .or_insert_with(|| rank(&placement, spec, &all_volumes, matching));
                nodes_refuse(pod, &all_volumes, matching, ranking)
            }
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
                && !one_is_joining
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
