//! What will get stuck at the next drain or upgrade. Pure, like `detect`.

mod agents;
mod budgets;
mod versions;
mod volumes;

use serde::Serialize;

use crate::{
    detect::gaps::unseen,
    model::{Kind, Minor, Node, Object, Pod, Time},
    state::Cluster,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Check {
    AgentCanBeEvicted,
    SidecarsUnsupported,
    KubeletSkew,
    VolumeHasNowhereToGo,
    RollingUpdateWillStall,
    BudgetNeverAllows,
    OverlappingBudgets,
    BudgetExhausted,
}

#[derive(Debug, Serialize)]
pub struct Risk {
    pub check: Check,
    pub object: Object,
    pub summary: String,
    pub evidence: Vec<String>,
    pub next_step: String,
}

#[derive(Debug, Serialize)]
pub struct Forecast {
    pub now: Time,
    pub gaps: Vec<String>,
    pub risks: Vec<Risk>,
}

pub struct Question<'a> {
    pub cluster: &'a Cluster,
    /// Asks about the drain of this node alone.
    pub node: Option<&'a Node>,
    pub control_plane: Option<Minor>,
}

impl<'a> Question<'a> {
    pub fn answer(&self, now: Time) -> Forecast {
        let checks = [
            agents::risks,
            versions::risks,
            volumes::stranded_pods,
            volumes::stalling_rollouts,
            budgets::risks,
        ];
        let mut risks: Vec<Risk> = checks.iter().flat_map(|check| check(self)).collect();
        risks.retain(|risk| self.cluster.settings.scope.includes(&risk.object.namespace));
        risks.sort_by(|a, b| (a.check, &a.object).cmp(&(b.check, &b.object)));
        let mut gaps = unseen(self.cluster, Kind::for_preflight(), undecided_without);
        if self.control_plane.is_none() {
            gaps.push("The control plane's version is not known (give --control-plane-version): kubelet_skew is undecided, and sidecars_unsupported goes by existing sidecars alone.".into());
        }
        if self
            .cluster
            .feeds_of(Kind::Pod)
            .any(|feed| feed.namespace.is_some())
        {
            gaps.push("Only some namespaces are read: a node that looks free may be full.".into());
        }
        Forecast { now, gaps, risks }
    }

    fn nodes(&self) -> impl Iterator<Item = &'a Node> {
        self.cluster
            .nodes
            .iter()
            .filter(|node| self.node.is_none_or(|asked| asked.name == node.name))
    }

    /// The pods that a drain would evict, in a fixed order.
    fn movable_pods(&self) -> Vec<&'a Pod> {
        let in_question = |pod: &&Pod| {
            self.node
                .map_or(!pod.node.is_empty(), |asked| asked.name == pod.node)
        };
        let mut pods: Vec<&Pod> = self
            .cluster
            .pods
            .iter()
            .filter(in_question)
            .filter(|pod| !pod.belongs_to_node() && !pod.has_ended())
            .collect();
        pods.sort_by_key(|pod| (&pod.node, &pod.shape.namespace, &pod.name));
        pods
    }
}

fn undecided_without(kind: Kind) -> &'static str {
    match kind {
        Kind::Node => {
            "sidecars_unsupported, kubelet_skew and volume_has_nowhere_to_go are undecided"
        }
        Kind::Pod => "volume_has_nowhere_to_go and overlapping_budgets are undecided",
        Kind::PersistentVolumeClaim | Kind::PersistentVolume => {
            "volume_has_nowhere_to_go and rolling_update_will_stall are undecided"
        }
        Kind::PodDisruptionBudget => "the budget checks are undecided",
        Kind::DaemonSet => "agent_can_be_evicted is undecided",
        Kind::Deployment => "rolling_update_will_stall is undecided",
        Kind::CSINode => "a node's limit on volumes is not checked",
        _ => "their templates are not searched for sidecars",
    }
}
