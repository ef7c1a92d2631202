//! Nodes, and the mark that each drainer leaves on them.

use super::{
    Wire, Witness,
    map::Map,
    meta::Meta,
    pod::{Condition, condition},
    scalars::{Quantity, Stamp, quotation},
    text::Text,
};
use crate::model::{
    self, Drainer, Kind, Mark, Name, Readiness, Record, Seconds, Shared, Time, UNINITIALIZED,
    UNSCHEDULABLE,
};

/// A kubelet registers its node as not Ready, so a transition this close to creation is the first.
const REGISTRATION: Seconds = 30;

messages! {
    Node<'a> {
        1 metadata: Meta<'a>,
        2 spec: NodeSpec<'a>,
        3 status: NodeStatus<'a>,
    }
    NodeSpec<'a> {
        4 unschedulable: bool,
        5 taints: Vec<Taint<'a>>,
    }
    Taint<'a> {
        1 key: Text<'a>,
        2 value: Text<'a>,
        3 effect: Text<'a>,
        4 time_added: Stamp,
    }
    NodeStatus<'a> {
        2 allocatable: Map<'a, Quantity<'a>>,
        4 conditions: Vec<Condition<'a>>,
        7 node_info: NodeInfo<'a>,
        10 volumes_attached: Vec<AttachedVolume<'a>>,
    }
    NodeInfo<'a> {
        7 kubelet_version: Text<'a>,
    }
    AttachedVolume<'a> {
        1 name: Text<'a>,
    }
}

impl Wire for Node<'_> {
    fn reduce(&self, _: Kind) -> Record {
        let (meta, status) = (&self.metadata, &self.status);
        let ready = status
            .conditions
            .iter()
            .find(|condition| condition.name == "Ready");
        let readiness = match ready.map(|ready| (ready.status.as_bytes(), ready.reason.as_bytes()))
        {
            Some((b"True", _)) => Readiness::Ready,
            Some((b"False", _)) => Readiness::False,
            None | Some((_, b"NodeStatusNeverUpdated")) => Readiness::Unreported,
            Some(_) => Readiness::Unknown,
        };
        let transition = ready
            .filter(|_| readiness != Readiness::Unreported)
            .and_then(|ready| ready.last_transition_time.time());
        let since = transition.unwrap_or(meta.created());
        Record::Node(Box::new(model::Node {
            uid: meta.uid(),
            name: (&meta.name).into(),
            created: meta.created(),
            labels: meta.labels(),
            ignored: meta.ignored(),
            taints: self.spec.taints.iter().filter_map(Taint::reduce).collect(),
            cordon: self.spec.unschedulable.then(|| Mark {
                since: self.cordon_time(),
            }),
            drainer: self.drainer().map(|(drainer, since)| {
                (
                    drainer,
                    Mark {
                        since: since.or(self.cordon_time()),
                    },
                )
            }),
            readiness,
            since,
            joining: match readiness {
                Readiness::Ready => false,
                Readiness::Unreported => true,
                Readiness::False if since.since(meta.created()) <= REGISTRATION => true,
                Readiness::False | Readiness::Unknown => self.taint(UNINITIALIZED).is_some(),
            },
            message: ready
                .filter(|_| readiness != Readiness::Ready)
                .map(|ready| quotation(&ready.message.to_str()))
                .unwrap_or_default(),
            runtime_condition: self.runtime_condition(),
            allocatable: Shared::new(status.allocatable.amounts().collect()),
            kubelet_version: (&status.node_info.kubelet_version).into(),
            attached: status
                .volumes_attached
                .iter()
                .map(|volume| (&volume.name).into())
                .collect(),
        }))
    }

    fn times(&self, witness: Witness) {
        for condition in &self.status.conditions {
            condition.last_heartbeat_time.tell(witness);
            condition.last_transition_time.tell(witness);
        }
        self.spec
            .taints
            .iter()
            .for_each(|taint| taint.time_added.tell(witness));
    }
}

impl Node<'_> {
    fn taint(&self, key: &str) -> Option<&Taint<'_>> {
        self.spec.taints.iter().find(|taint| taint.key == key)
    }

    fn cordon_time(&self) -> Option<Time> {
        self.taint(UNSCHEDULABLE)?.time_added.time()
    }

    fn runtime_condition(&self) -> Option<Name> {
        let found = |name| condition(&self.status.conditions, name, "True");
        let fault = ["ContainerRuntimeUnhealthy", "ContainerRuntimeProblem"]
            .into_iter()
            .find_map(found);
        let fault = fault
            .or_else(|| condition(&self.status.conditions, "ContainerRuntimeReady", "False"))?;
        Some(quotation(&format!(
            "{}={}: {}",
            fault.name, fault.status, fault.message
        )))
    }

    fn drainer(&self) -> Option<(Drainer, Option<Time>)> {
        let meta = &self.metadata;
        let tainted = |keys: &[&str]| keys.iter().find_map(|key| self.taint(key));
        let deleted = meta.deletion_timestamp.time();
        let desired_drain = meta.annotation("machineconfiguration.openshift.io/desiredDrain");
        if let Some(taint) = self.taint("ToBeDeletedByClusterAutoscaler") {
            Some((
                Drainer::ClusterAutoscaler,
                taint.value.parse().map(Time::from_unix),
            ))
        } else if tainted(&["karpenter.sh/disrupted", "karpenter.sh/disruption"]).is_some()
            || (deleted.is_some()
                && meta
                    .finalizers
                    .iter()
                    .any(|finalizer| finalizer == "karpenter.sh/termination"))
        {
            Some((Drainer::Karpenter, deleted))
        } else if let Some(taint) = tainted(&[
            // Not its rebalance-recommendation taint, which by default only cordons.
            "aws-node-termination-handler/spot-itn",
            "aws-node-termination-handler/scheduled-maintenance",
            "aws-node-termination-handler/asg-lifecycle-termination",
        ]) {
            Some((Drainer::TerminationHandler, taint.time_added.time()))
        } else if meta
            .labels
            .get("operation.gke.io/type")
            .is_some_and(|operation| operation == "drain")
            || self
                .taint("cloud.google.com/impending-node-termination")
                .is_some()
        {
            Some((Drainer::Gke, None))
        } else if desired_drain.starts_with("drain")
            && desired_drain
                != meta.annotation("machineconfiguration.openshift.io/lastAppliedDrain")
        {
            Some((Drainer::MachineConfig, None))
        } else if let Some(started) = meta.annotations.get("weave.works/kured-reboot-in-progress") {
            Some((Drainer::Kured, started.parse()))
        } else if let Some(draining) = condition(&self.status.conditions, "DrainInProgress", "True")
        {
            Some((Drainer::Condition, draining.last_transition_time.time()))
        } else {
            deleted
                .filter(|_| self.spec.unschedulable)
                .map(|deleted| (Drainer::Deletion, Some(deleted)))
        }
    }
}

impl Taint<'_> {
    fn reduce(&self) -> Option<model::Taint> {
        Some(model::Taint {
            key: (&self.key).into(),
            value: (&self.value).into(),
            effect: self.effect.parse()?,
        })
    }
}
