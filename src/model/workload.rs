//! What owns pods.

use super::*;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Owner {
    pub kind: Name,
    pub name: Name,
}

/// A ReplicaSet or Job: only a step from a pod to its top owner.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub path: Path,
    pub owner: Option<Owner>,
}

/// A DaemonSet, Deployment, StatefulSet or CronJob.
#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub object: Object,
    pub spec: Shared<Spec>,
    pub claims: Box<[Name]>,
    /// A host directory that it mounts and that marks it as a network agent.
    pub cni_directory: Option<Name>,
    /// The same for a CSI node plugin.
    pub csi_directory: Option<Name>,
    pub replicas: i32,
    /// A Deployment's strategy, unless it is Recreate.
    pub rolling: Option<Rolling>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rolling {
    pub max_surge: Amount,
    pub max_unavailable: Amount,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Namespace {
    pub name: Name,
    pub labels: Labels,
    pub ignored: Ignored,
    pub never_critical: bool,
}
