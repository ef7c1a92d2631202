//! Node agents that a taint would evict before the pods that need them.

use super::{Check, Question, Risk};
use crate::{
    fit::agents::{is_network_agent, tolerate_everything},
    model::{Kind, Toleration, Workload},
};

pub fn risks(question: &Question) -> Vec<Risk> {
    let evictable = |workload: &&Workload| {
        workload.object.kind == "DaemonSet"
            && !workload
                .spec
                .tolerations
                .iter()
                .any(Toleration::survives_every_taint)
            && (!question.cluster.sees(Kind::Node)
                || question.nodes().any(|node| workload.spec.selects(node)))
    };
    let risk = |agent: &Workload| {
        let (role, chore, directory) = match &agent.csi_directory {
            _ if is_network_agent(question.cluster, agent) => {
                ("network", "tear down their network", &agent.cni_directory)
            }
            Some(_) => ("storage", "unmount their volumes", &agent.csi_directory),
            None => return None,
        };
        let recognised = directory
            .as_ref()
            .map_or("--network-daemonset names it".into(), |path| {
                format!("it mounts the host's {path}")
            });
        Some(Risk {
            check: Check::AgentCanBeEvicted,
            object: agent.object.clone(),
            summary: format!(
                "A NoExecute taint would evict the {role} agent {}, and the other pods on that node could not {chore}.",
                agent.object.path()
            ),
            evidence: vec![
                format!("it is a {role} agent: {recognised}"),
                "it has no toleration for every NoExecute taint".into(),
            ],
            next_step: format!(
                "Let it tolerate every taint, in its chart or manifest too. This restarts the agent on every node: {}",
                tolerate_everything(agent)
            ),
        })
    };
    question
        .cluster
        .workloads
        .iter()
        .filter(evictable)
        .filter_map(risk)
        .collect()
}
