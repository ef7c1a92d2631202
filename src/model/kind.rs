//! The kinds that kubesnag reads.

use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, EnumIter, EnumString, IntoStaticStr,
)]
pub enum Kind {
    Namespace,
    Node,
    ReplicaSet,
    Job,
    DaemonSet,
    Deployment,
    StatefulSet,
    CronJob,
    PersistentVolumeClaim,
    PersistentVolume,
    VolumeAttachment,
    CSINode,
    PodDisruptionBudget,
    Pod,
    Event,
}

impl Kind {
    /// What findings need.
    pub fn watched() -> impl Iterator<Item = Kind> {
        Kind::iter()
            .filter(|kind| !matches!(kind, Kind::Deployment | Kind::StatefulSet | Kind::CronJob))
    }

    /// What preflight needs.
    pub fn for_preflight() -> impl Iterator<Item = Kind> {
        Kind::iter().filter(|kind| {
            !matches!(
                kind,
                Kind::Namespace
                    | Kind::ReplicaSet
                    | Kind::Job
                    | Kind::VolumeAttachment
                    | Kind::Event
            )
        })
    }

    pub fn resource(self) -> &'static str {
        match self {
            Kind::Namespace => "namespaces",
            Kind::Node => "nodes",
            Kind::ReplicaSet => "replicasets",
            Kind::Job => "jobs",
            Kind::DaemonSet => "daemonsets",
            Kind::Deployment => "deployments",
            Kind::StatefulSet => "statefulsets",
            Kind::CronJob => "cronjobs",
            Kind::PersistentVolumeClaim => "persistentvolumeclaims",
            Kind::PersistentVolume => "persistentvolumes",
            Kind::VolumeAttachment => "volumeattachments",
            Kind::CSINode => "csinodes",
            Kind::PodDisruptionBudget => "poddisruptionbudgets",
            Kind::Pod => "pods",
            Kind::Event => "events",
        }
    }

    /// The API group, empty for the core one.
    pub fn group(self) -> &'static str {
        match self {
            Kind::ReplicaSet | Kind::DaemonSet | Kind::Deployment | Kind::StatefulSet => "apps",
            Kind::Job | Kind::CronJob => "batch",
            Kind::VolumeAttachment | Kind::CSINode => "storage.k8s.io",
            Kind::PodDisruptionBudget => "policy",
            _ => "",
        }
    }

    pub fn is_namespaced(self) -> bool {
        !matches!(
            self,
            Kind::Namespace
                | Kind::Node
                | Kind::PersistentVolume
                | Kind::VolumeAttachment
                | Kind::CSINode
        )
    }
}
