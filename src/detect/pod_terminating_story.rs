//! What to say about a pod that is stuck Terminating.

use super::{
    Context, Story,
    node_not_ready::{readiness_fact, release_step, runtime_step},
    pod_terminating::Stuck,
};
use crate::{
    fit::agents::tolerate_everything,
    model::*,
    words::{describe, kubectl, list, pods_on},
};

impl Stuck<'_> {
    pub fn story(&self, context: &Context, cause: Cause, waited_for: bool) -> Story {
        let mut story = match (cause, self.node) {
            (Cause::NodeDown, Some(node)) => Story {
                summary: format!(
                    "The pod cannot finish terminating: its node {} is down",
                    node.name
                ),
                evidence: vec![
                    readiness_fact(node),
                    "only its kubelet can confirm that the pod has stopped".into(),
                ],
                next_step: release_step(node),
            },
            (Cause::NodeGone, _) => Story {
                summary: format!(
                    "The pod cannot finish terminating: its node {} no longer exists",
                    self.pod.node
                ),
                evidence: vec![format!(
                    "there is no Node {}, and the pod garbage collector has not removed the pod",
                    self.pod.node
                )],
                next_step: format!(
                    "The garbage collector needs about a minute, so check that kube-controller-manager is running. Once you have confirmed that the machine is gone, delete with --force what is left here: {}",
                    pods_on(&self.pod.node)
                ),
            },
            _ => self.own_story(context, cause),
        };
        if waited_for {
            story
                .evidence
                .push("its owner cannot replace it until it is gone".into());
        }
        story
    }

    fn own_story(&self, context: &Context, cause: Cause) -> Story {
        let (pod, node, object) = (self.pod, &self.pod.node, self.pod.object());
        let mut evidence: Vec<String> = self
            .missing_agent
            .iter()
            .zip(self.node)
            .filter(|_| cause == Cause::NetworkAgentMissing)
            .map(|(missing, node)| missing.fact(node))
            .collect();
        evidence.extend(
            self.kill_failure
                .filter(|_| cause != Cause::Finalizer)
                .map(|event| format!("FailedKillPod: {}", event.message)),
        );
        let (reason, next_step) = match (cause, &self.missing_agent) {
            (Cause::Finalizer, _) => {
                let finalizers = list(&self.detail.finalizers);
                evidence.push(format!(
                    "the kubelet is done with it, and these finalizers remain: {finalizers}"
                ));
                let step = format!(
                    "Repair the controller that owns the finalizer; a force delete does not help. Only once you have confirmed that the controller is gone for good, and done its clean-up yourself: {}",
                    kubectl(
                        "patch",
                        &object,
                        r#"--type=merge -p '{"metadata":{"finalizers":null}}'"#
                    )
                );
                (format!("it is held by {finalizers}"), step)
            }
            (Cause::NetworkAgentMissing, Some(missing)) => {
                let agent = &missing.agent.object;
                let step = match missing.taint {
                    Some(_) => format!(
                        "Let the agent return, and the pod finishes by itself. This restarts the agent on every node; removing the taint for a while also works: {}",
                        tolerate_everything(missing.agent)
                    ),
                    None => format!(
                        "Get the agent running on the node, and the pod finishes by itself: {}",
                        describe(agent)
                    ),
                };
                (
                    format!("the network agent {} is missing from {node}", agent.path()),
                    step,
                )
            }
            (Cause::NetworkTeardown, _) => (
                format!("its network on {node} cannot be torn down"),
                format!(
                    "Read the log of the node's network agent, and restart it if it is unwell. A force delete would leak the pod's address: {}",
                    pods_on(node)
                ),
            ),
            (Cause::ContainerRuntime, _) => {
                evidence.extend(
                    self.node
                        .and_then(Node::runtime_fault)
                        .map(|fault| format!("node {node} reports: {fault}")),
                );
                (
                    format!("the container runtime on {node} cannot stop it"),
                    runtime_step(node),
                )
            }
            (Cause::VolumeUnmount, _) => {
                let inline = pod
                    .shape
                    .spec
                    .remote_volume
                    .map(|kind| format!("an inline {kind} volume"));
                let volumes = list(
                    pod.shape
                        .claims
                        .iter()
                        .map(|claim| format!("claim {claim}"))
                        .chain(inline),
                );
                evidence.push(format!("its containers have stopped and it uses {volumes}; no event reports a stuck unmount, so this is inferred"));
                let step = "Check that the storage server and the driver's pod on the node are up. A force delete would leave the mount behind. On the node: `journalctl -u kubelet --since -1h | grep -i unmount`";
                (
                    format!("a volume likely will not unmount on {node}"),
                    step.into(),
                )
            }
            _ => {
                evidence.push(format!(
                    "its containers {} stopped",
                    if self.detail.containers_stopped {
                        "have"
                    } else {
                        "have not"
                    }
                ));
                evidence.extend(
                    self.missing_agent
                        .iter()
                        .zip(self.node)
                        .map(|(missing, node)| missing.fact(node)),
                );
                evidence.extend(
                    self.node
                        .filter(|node| !node.is_ready())
                        .map(readiness_fact),
                );
                evidence.extend(
                    (!context.sees_nodes)
                        .then(|| format!("the state of its node {node} cannot be seen")),
                );
                let step = format!(
                    "Read its events, then the kubelet's log on its node. Do not force-delete it until you know that its containers have stopped: {}",
                    describe(&object)
                );
                ("nothing in the cluster's objects says why".into(), step)
            }
        };
        evidence.push(format!(
            "its deletion was requested at {} and was due at {}",
            self.deletion.requested, self.deletion.deadline
        ));
        Story {
            summary: format!("Pod {} is stuck Terminating: {reason}", pod.path()),
            evidence,
            next_step,
        }
    }
}
