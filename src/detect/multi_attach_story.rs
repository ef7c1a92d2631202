//! What to say about a volume that is held elsewhere.

use super::{
    Context, Story,
    multi_attach::Hold,
    node_not_ready::{readiness_fact, release_step},
};
use crate::{
    model::*,
    words::{describe, pods_on, recreate_strategy},
};

pub fn story(context: &Context, pod: &Pod, hold: &Hold, cause: Cause) -> Story {
    let (volume, claim, node) = (
        &hold.bound.volume.name,
        &hold.bound.claim.path.name,
        &hold.node,
    );
    let place = if node.is_empty() {
        "to no other node that Kubernetes knows of".into()
    } else {
        format!("to {node}")
    };
    let mut evidence = vec![format!(
        "volume {volume} (claim {claim}) can be on one node only: it is attached {place}, and the pod is on {}",
        pod.node
    )];
    evidence.push(match hold.holder {
        Some(holder) => format!(
            "pod {} holds it{}",
            holder.path(),
            if holder.deletion().is_some() {
                ", and is Terminating"
            } else {
                ""
            }
        ),
        None => "no pod holds it".into(),
    });
    evidence.extend(
        context
            .node(node)
            .filter(|node| !node.is_ready())
            .map(readiness_fact),
    );
    evidence.extend(hold.attachment.and_then(|attachment| {
        Some(format!(
            "VolumeAttachment {} cannot detach: {}",
            attachment.name,
            attachment.detach_error.as_ref()?
        ))
    }));
    evidence.extend(
        hold.driver_error
            .map(|error| format!("the storage driver says: {error}")),
    );

    let look_at_volume = describe(&Object::new("PersistentVolume", &Name::default(), volume));
    let look_at_attachment = hold
        .attachment
        .map_or(look_at_volume.clone(), |attachment| {
            describe(&Object::new(
                "VolumeAttachment",
                &Name::default(),
                &attachment.name,
            ))
        });
    let owner = context.cluster.owners.top(pod);
    let (why, next_step) = match (cause, hold.holder, context.node(node)) {
        (Cause::HolderNodeDown, _, Some(down)) => (
            format!("is still attached to {node}, which is down"),
            release_step(down),
        ),
        (Cause::HolderNodeGone, ..) => (
            format!("is still attached to {node}, which no longer exists"),
            format!(
                "Kubernetes forces the detach 6 minutes after the last pod there is gone. If it does not, confirm at the provider that the machine is gone, then detach the disk there: {look_at_attachment}"
            ),
        ),
        (Cause::DetachFailed, ..) => (
            format!("cannot be detached from {node}"),
            format!(
                "Fix what the driver reports; it retries by itself. Do not delete the attachment or its finalizer until the provider shows the disk as detached: {look_at_attachment}"
            ),
        ),
        (Cause::HolderTerminating, Some(holder), _) => (
            format!(
                "is held on {node} by {}, which is stuck Terminating",
                holder.name
            ),
            format!(
                "Free the old pod first, and the volume follows: {}",
                describe(&holder.object())
            ),
        ),
        (Cause::RollingUpdate, Some(holder), _) => (
            format!(
                "is held by {}, which the rolling update keeps until this pod is ready",
                holder.name
            ),
            match &*owner.kind {
                "Deployment" => format!(
                    "Let the old pod stop first, at the cost of a short outage: {}",
                    recreate_strategy(&owner)
                ),
                _ => format!(
                    "Change the owner's strategy so that the old pod stops first: {}",
                    describe(&owner)
                ),
            },
        ),
        (Cause::SharedClaim, Some(holder), _) => (
            format!("is in use on {node} by {}", holder.name),
            format!(
                "Run one pod on this claim, keep its pods on one node, or give each its own volume: {}",
                describe(&Object::at("PersistentVolumeClaim", &hold.bound.claim.path))
            ),
        ),
        (Cause::StaleAttachment, ..) => (
            format!("is still attached to {node}, where no pod uses it"),
            format!(
                "Check the storage driver's pods and the kubelet's log on that node: {} Delete the attachment only after you have confirmed on the node that the volume is not mounted: {look_at_attachment}",
                pods_on(node)
            ),
        ),
        _ => (
            "is attached to a machine outside the cluster's view".into(),
            format!(
                "Find that machine at the provider by the volume's handle. Confirm that nothing there writes to the disk before you detach it: {look_at_volume}"
            ),
        ),
    };
    Story {
        summary: format!("Pod {} cannot start: its volume {volume} {why}", pod.path()),
        evidence,
        next_step,
    }
}
