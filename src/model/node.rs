//! Nodes.

use super::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub uid: Uid,
    pub name: Name,
    pub created: Time,
    pub labels: Labels,
    pub ignored: Ignored,
    pub taints: Box<[Taint]>,
    pub cordon: Option<Mark>,
    pub drainer: Option<(Drainer, Mark)>,
    pub readiness: Readiness,
    /// When it last became Ready, or stopped being so.
    pub since: Time,
    /// It has never been Ready, as far as can be told.
    pub joining: bool,
    /// The Ready condition's message, while it is not Ready.
    pub message: Name,
    /// A node-problem-detector condition that blames the container runtime.
    pub runtime_condition: Option<Name>,
    pub allocatable: Shared<Resources>,
    pub kubelet_version: Name,
    /// `status.volumesAttached`
    pub attached: Box<[Name]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    Ready,
    /// The kubelet is alive and says no.
    False,
    /// The kubelet went silent.
    Unknown,
    /// The kubelet has never reported.
    Unreported,
}

/// Something set on a node, with its time where that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mark {
    pub since: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Drainer {
    #[strum(to_string = "cluster-autoscaler")]
    ClusterAutoscaler,
    Karpenter,
    #[strum(to_string = "aws-node-termination-handler")]
    TerminationHandler,
    #[strum(to_string = "GKE")]
    Gke,
    #[strum(to_string = "the machine config operator")]
    MachineConfig,
    #[strum(to_string = "kured")]
    Kured,
    #[strum(to_string = "its DrainInProgress condition")]
    Condition,
    #[strum(to_string = "the deletion of its Node object")]
    Deletion,
}

impl Drainer {
    /// The others reboot the node or leave it in place.
    pub fn removes_the_node(self) -> bool {
        !matches!(
            self,
            Drainer::MachineConfig | Drainer::Kured | Drainer::Condition
        )
    }
}

impl Node {
    pub fn is_ready(&self) -> bool {
        self.readiness == Readiness::Ready
    }

    pub fn is_silent(&self) -> bool {
        matches!(self.readiness, Readiness::Unknown | Readiness::Unreported)
    }

    pub fn taint(&self, key: &str) -> Option<&Taint> {
        self.taints.iter().find(|taint| taint.key == key)
    }

    pub fn zone(&self) -> Option<&Name> {
        self.labels
            .named(ZONE)
            .or_else(|| self.labels.named(BETA_ZONE))
    }

    pub fn kubelet(&self) -> Option<Minor> {
        self.kubelet_version.parse().ok()
    }

    /// What the node says against its container runtime.
    pub fn runtime_fault(&self) -> Option<&Name> {
        let phrases = [
            "PLEG",
            "container runtime is down",
            "container runtime not ready",
            "container runtime status check",
        ];
        let blamed = self.readiness == Readiness::False
            && phrases.iter().any(|phrase| self.message.contains(phrase));
        blamed
            .then_some(&self.message)
            .or(self.runtime_condition.as_ref())
    }

    /// The object forgets: its transition time resets between False and Unknown, and most marks have no time.
    pub fn remember(&mut self, before: &Node) {
        if !self.is_ready() && !before.is_ready() {
            self.since = self.since.min(before.since);
        }
        self.joining = before.joining && !self.is_ready();
        let earlier = [before.cordon, before.drainer.map(|(_, mark)| mark)];
        for (mark, earlier) in self.marks_mut().into_iter().zip(earlier) {
            if let (Some(mark), Some(earlier)) = (mark, earlier) {
                mark.since = earlier.since.into_iter().chain(mark.since).min();
            }
        }
    }

    /// A watcher can at least say since when it has seen a mark.
    pub fn date_undated_marks(&mut self, now: Time) {
        for mark in self.marks_mut().into_iter().flatten() {
            mark.since.get_or_insert(now);
        }
    }

    /// The cordon and the drainer's mark, where it has them.
    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        self.cordon
            .into_iter()
            .chain(self.drainer.map(|(_, mark)| mark))
    }

    fn marks_mut(&mut self) -> [Option<&mut Mark>; 2] {
        [
            self.cordon.as_mut(),
            self.drainer.as_mut().map(|(_, mark)| mark),
        ]
    }
}
