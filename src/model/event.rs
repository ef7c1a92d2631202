//! Events about pods, sorted by what they are evidence of.

use super::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub uid: Uid,
    pub pod: Path,
    pub pod_uid: Uid,
    pub topic: Topic,
    pub reason: Name,
    /// Empty for `Topic::Other`.
    pub message: Name,
    pub count: u32,
    pub first: Time,
    pub last: Time,
}

impl Event {
    /// The kubelet repeats an error that lasts, but its events are throttled to one in five minutes.
    pub const REPEATS_WITHIN: Seconds = 15 * 60;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    NetworkTeardownFailed,
    KillFailed,
    /// The attach/detach controller is waiting for another node to let go.
    MultiAttach,
    /// The storage driver says the same.
    VolumeInUse,
    ScaleUpRefused,
    Rejected,
    Other,
}

impl Topic {
    pub fn of(reason: &str, message: &str) -> Topic {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        match reason {
            "FailedKillPod" if says(&["failed to destroy network", "failed to teardown pod"]) => {
                Topic::NetworkTeardownFailed
            }
            "FailedKillPod" => Topic::KillFailed,
            "FailedAttachVolume"
                if says(&[
                    "Multi-Attach error for volume",
                    "Waiting for detach for volume",
                ]) =>
            {
                Topic::MultiAttach
            }
            "FailedAttachVolume" | "FailedMount" if says_volume_in_use(message) => {
                Topic::VolumeInUse
            }
            "NotTriggerScaleUp" => Topic::ScaleUpRefused,
            _ if is_admission_reason(reason) => Topic::Rejected,
            _ => Topic::Other,
        }
    }
}

/// The reasons for which a kubelet is known to refuse a pod. The set is open, so a pod's own message is tried first.
pub fn is_admission_reason(reason: &str) -> bool {
    const REASONS: [&str; 20] = [
        "NodeAffinity",
        "NodeName",
        "NodePorts",
        "TaintToleration",
        "UnexpectedAdmissionError",
        "TopologyAffinityError",
        "SMTAlignmentError",
        "SysctlForbidden",
        "InvalidNodeInfo",
        "UnknownReason",
        "UnexpectedPredicateFailureType",
        "PodOSSelectorNodeLabelDoesNotMatch",
        "PodOSNotSupported",
        "SupplementalGroupsPolicyNotSupported",
        "InitContainerRestartPolicyForbidden",
        "NodeShutdown",
        "AppArmor",
        "PodLevelResourcesNotSupported",
        "PodFeatureUnsupported",
        "VolumeAttachmentLimitExceeded",
    ];
    reason.starts_with("OutOf") || REASONS.contains(&reason)
}
