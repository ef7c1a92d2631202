//! What each signal needs to see, and what is left undecided when it cannot.

use strum::IntoEnumIterator;

use super::Subject;
use crate::{
    model::{Kind, Name, Signal},
    state::{Cluster, Origin, Sight},
};

/// Without one of these the signal is off.
fn essential(signal: Signal) -> &'static [Kind] {
    match signal {
        Signal::NodeNotReady => &[Kind::Node],
        Signal::PodTerminating | Signal::PodChurn => &[Kind::Pod],
        Signal::MultiAttach => &[
            Kind::Pod,
            Kind::PersistentVolumeClaim,
            Kind::PersistentVolume,
        ],
        Signal::VolumeAffinity => &[
            Kind::Pod,
            Kind::PersistentVolumeClaim,
            Kind::PersistentVolume,
            Kind::Node,
        ],
        Signal::DrainStuck => &[Kind::Pod, Kind::Node],
    }
}

/// The signal works without these, but an outdated copy would mislead it.
fn misleading_when_stale(signal: Signal) -> &'static [Kind] {
    match signal {
        Signal::PodTerminating => &[Kind::Node],
        Signal::MultiAttach => &[Kind::Node, Kind::VolumeAttachment],
        Signal::DrainStuck => &[Kind::PodDisruptionBudget, Kind::VolumeAttachment],
        Signal::NodeNotReady | Signal::PodChurn | Signal::VolumeAffinity => &[],
    }
}

pub fn is_on(cluster: &Cluster, signal: Signal) -> bool {
    // The pod of a recreate loop is often absent at the moment of a dump, while its events are not.
    let estimable =
        signal == Signal::PodChurn && !cluster.pods_watched && cluster.sees(Kind::Event);
    estimable || essential(signal).iter().all(|kind| cluster.sees(*kind))
}

/// The signals whose findings must be neither raised nor resolved now, each with the namespace that this is limited to.
#[derive(Debug, Default)]
pub struct BlindSpots(Vec<(Signal, Option<Name>)>);

impl BlindSpots {
    pub fn of(cluster: &Cluster) -> Self {
        let spots = Signal::iter().flat_map(|signal| {
            let blinding = cluster.feeds.iter().filter(move |feed| match feed.sight {
                Sight::Current => false,
                Sight::Awaited => true,
                Sight::Stale(_) => {
                    essential(signal).contains(&feed.kind)
                        || misleading_when_stale(signal).contains(&feed.kind)
                }
                Sight::Forbidden => feed.listed && essential(signal).contains(&feed.kind),
            });
            blinding.map(move |feed| (signal, feed.namespace.clone()))
        });
        Self(spots.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn hide(&self, subject: &Subject) -> bool {
        let namespace = &subject.object.namespace;
        self.0.iter().any(|(signal, only)| {
            *signal == subject.signal
                && only
                    .as_ref()
                    .is_none_or(|only| only == namespace || namespace.is_empty())
        })
    }
}

fn undecided_without(kind: Kind) -> &'static str {
    match kind {
        Kind::Pod => {
            "pod_terminating, multi_attach, volume_affinity and drain_stuck cannot be found, nor pod_churn unless events show it"
        }
        Kind::Node => {
            "node_not_ready, volume_affinity and drain_stuck cannot be found, and no pod's trouble can be traced to its node"
        }
        Kind::PersistentVolumeClaim | Kind::PersistentVolume => {
            "multi_attach and volume_affinity cannot be found"
        }
        Kind::VolumeAttachment => {
            "multi_attach goes by what nodes report, and cannot tell a failed detach"
        }
        Kind::CSINode => "a node's limit on volumes is not checked",
        Kind::PodDisruptionBudget => "a drain cannot be traced to a budget",
        Kind::Namespace => "annotations and labels on namespaces are not applied",
        Kind::ReplicaSet => "Deployments are inferred from pod labels",
        Kind::Job => "CronJobs are inferred from Job names",
        Kind::DaemonSet => "a missing network agent cannot be named",
        Kind::Event => "teardown failures and an autoscaler's refusal cannot be told",
        Kind::Deployment | Kind::StatefulSet | Kind::CronJob => "nothing is lost",
    }
}

pub fn for_findings(cluster: &Cluster) -> Vec<String> {
    let mut gaps = unseen(cluster, Kind::watched(), undecided_without);
    if cluster
        .feeds_of(Kind::Pod)
        .any(|feed| feed.namespace.is_some())
    {
        gaps.push("Only some namespaces are read: a node's free room is unknown, and only a drain that a tool has marked can be found.".into());
    }
    if is_on(cluster, Signal::PodChurn) && !cluster.pods_watched {
        gaps.push(
            "There is no watch to go by: churn is estimated from Failed pods and events.".into(),
        );
    }
    gaps
}

/// One sentence for each of `kinds` that is missing, refused or outdated.
pub fn unseen(
    cluster: &Cluster,
    kinds: impl Iterator<Item = Kind>,
    undecided: fn(Kind) -> &'static str,
) -> Vec<String> {
    let mut gaps = cluster.omissions.clone();
    for kind in kinds {
        let (resource, undecided) = (kind.resource(), undecided(kind));
        if cluster.feeds_of(kind).next().is_none() {
            gaps.push(match cluster.origin {
                Origin::Dump => format!("No {resource} are in the dump: {undecided}."),
                Origin::Live => format!("Reading {resource} is turned off: {undecided}."),
            });
        }
        for feed in cluster.feeds_of(kind) {
            let what = feed
                .namespace
                .as_ref()
                .map_or(resource.into(), |namespace| {
                    format!("{resource} in {namespace}")
                });
            let gap = match &feed.sight {
                Sight::Current if feed.has_holes && cluster.origin == Origin::Live => {
                    format!("Some {what} could not be decoded, and were skipped.")
                }
                Sight::Current => continue,
                Sight::Awaited => format!(
                    "The first list of {what} is under way: nothing is reported until it ends."
                ),
                Sight::Forbidden => format!("Reading {what} is forbidden: {undecided}."),
                Sight::Stale(fault) if feed.listed => format!(
                    "The watch on {what} is stale ({fault}): findings that rest on it are kept, and none is raised."
                ),
                Sight::Stale(fault) => format!("Listing {what} fails ({fault}): {undecided}."),
            };
            if !gaps.contains(&gap) {
                gaps.push(gap);
            }
        }
    }
    gaps
}
