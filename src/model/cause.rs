//! Causes. Within a signal, an earlier one takes precedence over a later one.

use serde::Serialize;
use strum::{Display, EnumIter, IntoStaticStr};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Display,
    EnumIter,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    // Stuck pods and nodes that are not Ready.
    Finalizer,
    NodeGone,
    NodeDown,
    NetworkAgentMissing,
    NetworkTeardown,
    MassOutage,
    ShutDown,
    NeverJoined,
    Unreachable,
    ContainerRuntime,
    VolumeUnmount,
    NetworkPlugin,
    // Churn.
    NodePressure,
    KubeletRejected,
    TaintEviction,
    Preempted,
    Evicted,
    TemplateFlapping,
    PodsFailing,
    DeletedYoung,
    HighTurnover,
    // Multi-Attach.
    HolderNodeGone,
    HolderNodeDown,
    DetachFailed,
    HolderTerminating,
    RollingUpdate,
    SharedClaim,
    StaleAttachment,
    AttachedOutsideCluster,
    // Volume affinity.
    VolumesDisagree,
    LocalNodeGone,
    TopologyLabelMissing,
    NoNodeInTopology,
    SelectorConflict,
    NodesFull,
    NodesTainted,
    NodesCordoned,
    NodesDown,
    // Drains, after `NodeDown`.
    PodsTerminating,
    OverlappingBudgets,
    DoNotDisrupt,
    DisruptionBudget,
    PodsReturn,
    VolumesAttached,
    Unknown,
}
