//! How and when a pod's life ended.

use crate::model::{Cause, Detail, Name, Phase, Pod, Seconds, Time, is_admission_reason};

#[derive(Clone, Debug)]
pub struct Ending {
    pub created: Time,
    pub at: Time,
    pub cause: Cause,
    /// It succeeded, or it was a task that ran and was then plainly deleted.
    pub did_its_work: bool,
    /// It was a task that ran and failed.
    pub failed_task: bool,
    /// It went because its node did.
    pub with_its_node: bool,
    pub revision: Option<Name>,
    pub example: Example,
}

/// Enough to quote one pod as evidence.
#[derive(Clone, Debug, Default)]
pub struct Example {
    pub pod: Box<str>,
    pub node: Name,
    pub reason: Name,
    pub message: Name,
    pub exit_code: Option<i32>,
}

impl Ending {
    /// Judges the first version of the pod that has ended: later ones turn Succeeded or Failed on the way out.
    /// `undated` stands in where the pod does not say when.
    pub fn of(pod: &Pod, undated: Time, now: Time) -> Ending {
        let blank = Detail::default();
        let detail = pod.detail.as_deref().unwrap_or(&blank);
        let by_itself = ended_by_itself(pod, detail);
        let at = if by_itself {
            detail.finished
        } else {
            detail.deletion.map(|deletion| deletion.requested)
        };
        let cause = cause(pod, detail, by_itself);
        let ran_as_task = pod.shape.spec.task && pod.ran;
        Ending {
            created: pod.created,
            at: at.unwrap_or(undated).max(pod.created).min(now),
            cause,
            did_its_work: (by_itself && pod.phase == Phase::Succeeded)
                || (ran_as_task && cause == Cause::DeletedYoung),
            failed_task: ran_as_task && cause == Cause::PodsFailing,
            with_its_node: detail.disruption == "DeletionByPodGC",
            revision: pod.revision().cloned(),
            example: Example {
                pod: pod.name.clone(),
                node: pod.node.clone(),
                reason: if detail.out_of_memory {
                    "OOMKilled".into()
                } else {
                    detail.reason.clone()
                },
                message: detail.message.clone(),
                exit_code: detail.exit_code.filter(|_| by_itself),
            },
        }
    }

    pub fn lived(&self) -> Seconds {
        self.at.since(self.created)
    }
}

fn ended_by_itself(pod: &Pod, detail: &Detail) -> bool {
    let Some(deletion) = detail.deletion.filter(|_| detail.reason.is_empty()) else {
        return pod.is_finished();
    };
    let killed = matches!(detail.exit_code, Some(137 | 143)) && !detail.out_of_memory;
    pod.shape.spec.task
        && !killed
        && detail
            .finished
            .is_some_and(|finished| finished < deletion.requested)
}

fn cause(pod: &Pod, detail: &Detail, by_itself: bool) -> Cause {
    // Up to 1.25 the prefix is only "Pod ".
    let refused = detail.message.starts_with("Pod was rejected")
        || (!pod.ran && detail.message.starts_with("Pod ") && detail.reason != "DeadlineExceeded");
    match (&*detail.reason, &*detail.disruption) {
        ("Evicted", _) => Cause::NodePressure,
        (reason, _) if pod.phase == Phase::Failed && (refused || is_admission_reason(reason)) => {
            Cause::KubeletRejected
        }
        (_, "DeletionByTaintManager") => Cause::TaintEviction,
        ("Preempting", _) | (_, "PreemptionByScheduler" | "PreemptionByKubeScheduler") => {
            Cause::Preempted
        }
        (_, "EvictionByEvictionAPI") => Cause::Evicted,
        // The garbage collector marks a pod Failed just before it deletes it.
        (_, "DeletionByPodGC") => Cause::DeletedYoung,
        _ if by_itself => Cause::PodsFailing,
        _ => Cause::DeletedYoung,
    }
}
