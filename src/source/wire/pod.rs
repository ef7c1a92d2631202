//! Pods.

use super::{
    Wire, Witness,
    meta::Meta,
    pod_spec::PodSpec,
    scalars::{Stamp, quotation},
    shape::shape,
    text::Text,
};
use crate::model::{self, Deletion, Detail, Kind, Name, Phase, Record, Time};

messages! {
    Pod<'a> {
        1 metadata: Meta<'a>,
        2 spec: PodSpec<'a>,
        3 status: PodStatus<'a>,
    }
    PodStatus<'a> {
        1 phase: Text<'a>,
        2 conditions: Vec<Condition<'a>>,
        3 message: Text<'a>,
        4 reason: Text<'a>,
        7 start_time: Stamp,
        8 container_statuses: Vec<ContainerStatus<'a>>,
        10 init_container_statuses: Vec<ContainerStatus<'a>>,
        11 nominated_node_name: Text<'a>,
    }
    Condition<'a> {
        #[serde(rename = "type")] 1 name: Text<'a>,
        2 status: Text<'a>,
        3 last_heartbeat_time: Stamp,
        4 last_transition_time: Stamp,
        5 reason: Text<'a>,
        6 message: Text<'a>,
    }
    ContainerStatus<'a> {
        2 state: ContainerState<'a>,
        5 restart_count: i32,
    }
    ContainerState<'a> {
        1 waiting: Option<Waiting<'a>>,
        2 running: Option<Running>,
        3 terminated: Option<Terminated<'a>>,
    }
    Waiting<'a> {
        1 reason: Text<'a>,
    }
    Running {
        1 started_at: Stamp,
    }
    Terminated<'a> {
        1 exit_code: i32,
        3 reason: Text<'a>,
        6 finished_at: Stamp,
    }
}

/// Nodes and pods share one shape of condition.
pub fn condition<'a>(
    conditions: &'a [Condition<'a>],
    name: &str,
    status: &str,
) -> Option<&'a Condition<'a>> {
    conditions
        .iter()
        .find(|condition| condition.name == name && condition.status == status)
}

impl Wire for Pod<'_> {
    fn reduce(&self, _: Kind) -> Record {
        let phase = self.status.phase.parse().unwrap_or_default();
        let ran = matches!(phase, Phase::Running | Phase::Succeeded)
            || self.containers().any(ContainerStatus::has_started);
        let simply_runs =
            phase == Phase::Running && self.metadata.deletion_timestamp.time().is_none();
        Record::Pod(model::Pod {
            uid: self.metadata.uid(),
            name: self.metadata.name.to_str().into(),
            node: (&self.spec.node_name.0).into(),
            shape: shape(&self.metadata, &self.spec),
            created: self.metadata.created(),
            phase,
            ready: self.condition("Ready", "True").is_some(),
            ran,
            mounted: ran
                || self
                    .condition("PodReadyToStartContainers", "True")
                    .is_some()
                || self.containers().any(ContainerStatus::is_past_volumes),
            detail: (!simply_runs).then(|| Box::new(self.detail(phase))),
        })
    }

    fn times(&self, witness: Witness) {
        self.status.start_time.tell(witness);
        self.status
            .conditions
            .iter()
            .for_each(|condition| condition.last_transition_time.tell(witness));
        self.containers()
            .filter_map(|container| container.state.running.as_ref())
            .for_each(|running| running.started_at.tell(witness));
        self.exits().for_each(|exit| exit.finished_at.tell(witness));
    }
}

impl Pod<'_> {
    fn condition(&self, name: &str, status: &str) -> Option<&Condition<'_>> {
        condition(&self.status.conditions, name, status)
    }

    fn containers(&self) -> impl Iterator<Item = &ContainerStatus<'_>> {
        self.status
            .container_statuses
            .iter()
            .chain(&self.status.init_container_statuses)
    }

    fn exits(&self) -> impl Iterator<Item = &Terminated<'_>> {
        self.containers()
            .filter_map(|container| container.state.terminated.as_ref())
    }

    fn detail(&self, phase: Phase) -> Detail {
        let status = &self.status;
        let is_finished = matches!(phase, Phase::Succeeded | Phase::Failed);
        let finished = is_finished.then(|| self.finish_time()).flatten();
        let deletion = self.deletion(finished);
        let failure = self.exits().find(|exit| exit.exit_code != 0);
        Detail {
            finalizers: self
                .metadata
                .finalizers
                .iter()
                .filter(|_| deletion.is_some())
                .map(Into::into)
                .collect(),
            deletion,
            refusal: self.refusal(),
            nominated: (&status.nominated_node_name).into(),
            scheduled: self
                .condition("PodScheduled", "True")
                .and_then(|condition| condition.last_transition_time.time()),
            reason: (&status.reason).into(),
            message: quotation(&status.message.to_str()),
            disruption: self
                .condition("DisruptionTarget", "True")
                .map(|condition| (&condition.reason).into())
                .unwrap_or_default(),
            containers_stopped: is_finished
                || (self.exits().next().is_some()
                    && self
                        .containers()
                        .all(|container| container.state.terminated.is_some())),
            finished,
            exit_code: failure.map(|exit| exit.exit_code),
            out_of_memory: failure.is_some_and(|exit| exit.reason == "OOMKilled"),
        }
    }

    fn finish_time(&self) -> Option<Time> {
        let transitions = self
            .status
            .conditions
            .iter()
            .filter(|condition| condition.name != "PodScheduled");
        let exited = self
            .exits()
            .filter_map(|exit| exit.finished_at.time())
            .max();
        let rejected = self
            .containers()
            .next()
            .is_none()
            .then_some(self.status.start_time);
        let changed = transitions
            .map(|condition| condition.last_transition_time)
            .chain(rejected)
            .filter_map(Stamp::time)
            .max();
        // An init container's exit says nothing of when the pod ended.
        let all_exited = self
            .status
            .container_statuses
            .iter()
            .all(|container| container.state.terminated.is_some());
        if all_exited {
            exited.or(changed)
        } else {
            exited.max(changed)
        }
    }

    fn deletion(&self, finished: Option<Time>) -> Option<Deletion> {
        let deadline = self.metadata.deletion_timestamp.time()?;
        let kubelet_done = self.metadata.deletion_grace_period_seconds == Some(0);
        Some(Deletion {
            requested: self.metadata.deletion_requested()?,
            // The kubelet's closing delete can move the deadline back to the first request.
            deadline: finished
                .filter(|_| kubelet_done)
                .map_or(deadline, |finished| finished.max(deadline)),
            kubelet_done,
        })
    }

    fn refusal(&self) -> Option<(Time, Name)> {
        let refused = self
            .condition("PodScheduled", "False")
            .filter(|condition| condition.reason != "SchedulingGated")?;
        let message = refused.message.to_str();
        let verdict = message.split(" preemption:").next().unwrap_or_default();
        Some((
            refused
                .last_transition_time
                .time()
                .unwrap_or(self.metadata.created()),
            quotation(verdict),
        ))
    }
}

impl ContainerStatus<'_> {
    /// The kubelet also marks as terminated the containers that it never created.
    fn has_started(&self) -> bool {
        let exited = self
            .state
            .terminated
            .as_ref()
            .is_some_and(|exit| exit.reason != "ContainerStatusUnknown");
        exited || self.state.running.is_some() || self.restart_count > 0
    }

    fn is_past_volumes(&self) -> bool {
        self.state.waiting.as_ref().is_some_and(|waiting| {
            !matches!(
                waiting.reason.as_bytes(),
                b"" | b"ContainerCreating" | b"PodInitializing"
            )
        })
    }
}
