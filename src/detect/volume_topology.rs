//! Why no node matches a pod's volumes.

use std::collections::BTreeSet;

use super::{Context, node_incident, zone_incident};
use crate::{
    fit::{
        placement::{Bound, reaches},
        topology::{is_host_key, is_zone_key, pinned, requirements},
    },
    model::*,
    words::{describe, list, word},
};

/// A cause, in words.
pub struct Verdict {
    pub cause: Cause,
    pub why: String,
    pub evidence: Vec<String>,
    pub next_step: String,
}

pub fn no_node_matches(context: &Context, volumes: &[Bound]) -> Verdict {
    let cluster = context.cluster;
    let reachable = |bound: &&Bound| {
        cluster
            .nodes
            .iter()
            .any(|node| reaches(cluster, &bound.volume.reach, node))
    };
    let look_at = |bound: &Bound| {
        describe(&Object::new(
            "PersistentVolume",
            &Name::default(),
            &bound.volume.name,
        ))
    };
    let pairs = volumes.iter().enumerate().flat_map(|(index, first)| {
        volumes[index + 1..]
            .iter()
            .map(move |second| (first, second))
    });
    if let Some((first, second)) = pairs
        .into_iter()
        .find(|(first, second)| disagree(context, first, second))
    {
        return Verdict {
            cause: Cause::VolumesDisagree,
            why: format!(
                "its claims {} and {} live in different places",
                first.claim.path.name, second.claim.path.name
            ),
            evidence: vec!["no node can ever reach both".into()],
            next_step: format!(
                "Snapshot one volume and restore it beside the other, from a WaitForFirstConsumer storage class. Check the restore before you delete the old claim: {}",
                look_at(second)
            ),
        };
    }
    if !cluster.sees_all(Kind::Node) {
        return Verdict {
            cause: Cause::Unknown,
            why: "none of the nodes that could be read matches its volumes".into(),
            evidence: vec!["some nodes could not be read, and one of those may match".into()],
            next_step:
                "Compare what the volumes need with the nodes: `kubectl get nodes --show-labels`"
                    .into(),
        };
    }
    let stranded = volumes
        .iter()
        .find(|bound| !reachable(bound))
        .unwrap_or(&volumes[0]);
    let known = |key: &Name| {
        cluster
            .nodes
            .iter()
            .any(|node| node.labels.get(key).is_some())
    };
    let host_exists = |host: &&Name| {
        cluster.nodes.get(host).is_some()
            || cluster
                .nodes
                .iter()
                .any(|node| node.labels.named(HOSTNAME) == Some(host))
    };
    if let Some(host) = pinned(&[*stranded], is_host_key).filter(|host| !host_exists(host)) {
        return Verdict {
            cause: Cause::LocalNodeGone,
            why: format!(
                "its volume {} is on {host}, which is no longer a node",
                stranded.volume.name
            ),
            evidence: vec![format!("no node is named {host}")],
            next_step: format!(
                "Bring that machine back if you can. Deleting the claim and the pod gives it a new, empty volume, so first confirm that a replica or a backup has the data: {}",
                look_at(stranded)
            ),
        };
    }
    if let Some(key) = missing_key(&stranded.volume.reach, known) {
        return Verdict {
            cause: Cause::TopologyLabelMissing,
            why: format!("no node has the label {key}, which its volume needs"),
            evidence: vec![format!(
                "none of the {} nodes has the label {key}",
                cluster.nodes.iter().count()
            )],
            next_step: format!(
                "The storage driver's node plugin or the cloud controller sets that label: check that it runs. `kubectl get nodes -L {}`",
                word(key)
            ),
        };
    }
    let mut keys: Vec<&Name> = requirements(&stranded.volume.reach)
        .map(|requirement| &requirement.key)
        .filter(|key| known(key))
        .collect();
    keys.sort_by_key(|key| !is_zone_key(key));
    let on_offer = keys.first().map(|key| {
        format!(
            "the nodes have {key}: {}",
            list(
                cluster
                    .nodes
                    .iter()
                    .filter_map(|node| node.labels.get(key))
                    .collect::<BTreeSet<_>>()
            )
        )
    });
    let place = pinned(volumes, is_zone_key)
        .map_or("where its volume can be used".into(), |zone| {
            format!("in zone {zone}, where its volume is")
        });
    Verdict {
        cause: Cause::NoNodeInTopology,
        why: format!("there is no node {place}"),
        evidence: on_offer.into_iter().collect(),
        next_step: format!(
            "Add a node there, or restore a snapshot of the volume where the nodes are: {}",
            look_at(stranded)
        ),
    }
}

/// The host or zone that the volumes tie a pod to, which pods in the same plight share.
pub fn place_incident(volumes: &[Bound], matching: &[&Node]) -> Option<Name> {
    match (pinned(volumes, is_host_key), matching) {
        (Some(_), [node]) => Some(node_incident(&node.name)),
        (Some(host), _) => Some(node_incident(host)),
        (None, _) => pinned(volumes, is_zone_key).map(|zone| zone_incident(zone)),
    }
}

/// A key that no node has, if every term needs one.
fn missing_key(reach: &Reach, known: impl Fn(&Name) -> bool) -> Option<&Name> {
    let needs_label =
        |requirement: &&Requirement| !requirement.allows(None) && !known(&requirement.key);
    let affinities = reach
        .translated
        .iter()
        .map(|(_, affinity)| affinity)
        .chain(&reach.affinity);
    let lacking: Vec<Option<&Name>> = affinities
        .flat_map(|affinity| &affinity.0)
        .map(|term| Some(&term.labels.0.iter().find(needs_label)?.key))
        .collect();
    lacking
        .into_iter()
        .collect::<Option<Vec<&Name>>>()?
        .first()
        .copied()
}

/// Every way to satisfy one contradicts every way to satisfy the other, or they name different things and the nodes show the conflict.
fn disagree(context: &Context, first: &Bound, second: &Bound) -> bool {
    let (first, second) = (&first.volume.reach, &second.volume.reach);
    let ways = |reach: &Reach| -> Vec<Vec<Requirement>> {
        let with_zones = |requirements: &[Requirement]| {
            requirements.iter().chain(&reach.zones.0).cloned().collect()
        };
        reach.affinity.as_ref().map_or_else(
            || vec![with_zones(&[])],
            |affinity| {
                affinity
                    .0
                    .iter()
                    .map(|term| with_zones(&term.labels.0))
                    .collect()
            },
        )
    };
    let same_key = |a: &Requirement, b: &Requirement| {
        a.key == b.key || (is_zone_key(&a.key) && is_zone_key(&b.key))
    };
    let excludes = |a: &Requirement, b: &Requirement| {
        same_key(a, b)
            && a.operator == Operator::In
            && !a.values.iter().any(|value| b.allows(Some(value)))
    };
    let contradict = |a: &[Requirement], b: &[Requirement]| {
        a.iter()
            .any(|a| b.iter().any(|b| excludes(a, b) || excludes(b, a)))
    };
    let (first_ways, second_ways) = (ways(first), ways(second));
    if !first_ways.is_empty()
        && !second_ways.is_empty()
        && first_ways
            .iter()
            .all(|a| second_ways.iter().all(|b| contradict(a, b)))
    {
        return true;
    }
    let any_node = |all: &[&Reach]| {
        context.cluster.nodes.iter().any(|node| {
            all.iter()
                .all(|reach| reaches(context.cluster, reach, node))
        })
    };
    let comparable = requirements(first).any(|a| requirements(second).any(|b| same_key(a, b)));
    !comparable && any_node(&[first]) && any_node(&[second]) && !any_node(&[first, second])
}
