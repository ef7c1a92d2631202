//! Pods that cannot start because their single-node volume is attached elsewhere.

use std::{cell::LazyCell, collections::HashMap};

use super::{
    Context, Detection, HeldVolume, Trouble, context::group, key, multi_attach_story::story,
    node_down, node_incident,
};
use crate::{
    fit::placement::{Bound, bound_volumes},
    model::*,
};

/// A kubelet needs a moment after the deadline to kill a pod and report it.
const KILL_ALLOWANCE: Seconds = 30;

pub struct Hold<'a> {
    pub bound: Bound<'a>,
    /// Where the volume is. Empty when only the driver knows.
    pub node: Name,
    pub attachment: Option<&'a Attachment>,
    pub holder: Option<&'a Pod>,
    pub driver_error: Option<&'a Name>,
    /// How many pods wait for this claim.
    pub sharers: usize,
}

type Lazy<'a, T> = LazyCell<T, Box<dyn FnOnce() -> T + 'a>>;

struct Whereabouts<'a> {
    attachments: Lazy<'a, HashMap<&'a Name, Vec<&'a Attachment>>>,
    /// By the volume's name in `volumesAttached`; used when attachments cannot be seen.
    reported: Lazy<'a, HashMap<&'a Name, Vec<&'a Name>>>,
    users: Lazy<'a, HashMap<Path, Vec<&'a Pod>>>,
}

pub fn detect(context: &Context, found: &mut Detection) {
    let whereabouts = Whereabouts::new(context);
    let waiting = |pod: &&Pod| {
        !pod.node.is_empty()
            && !pod.mounted
            && !pod.has_ended()
            && context.settings.scope.includes(&pod.shape.namespace)
    };
    for pod in context.cluster.pods.unsettled().filter(waiting) {
        let since = pod
            .detail
            .as_ref()
            .and_then(|detail| detail.scheduled)
            .unwrap_or(pod.created);
        let holds: Vec<Hold> = bound_volumes(context.cluster, pod.claims())
            .into_iter()
            .filter_map(|bound| whereabouts.hold(context, pod, bound))
            .collect();
        for hold in &holds {
            let path = Path::new(&pod.shape.namespace, &(*pod.name).into());
            let held = HeldVolume {
                pod: path,
                node: pod.node.clone(),
                volume: hold.bound.volume.name.clone(),
                holder_node: hold.node.clone(),
            };
            found.measurements.volumes_held.push((since, held));
        }
        let troubles = holds.iter().map(|hold| trouble(context, pod, since, hold));
        found
            .troubles
            .extend(troubles.min_by_key(|trouble| (!trouble.due, trouble.cause)));
    }
}

fn trouble<'a>(context: &Context<'a>, pod: &'a Pod, since: Time, hold: &Hold) -> Trouble {
    let cause = hold.cause(context, pod);
    let settings = context.settings;
    let failed_detach = hold
        .attachment
        .is_some_and(|attachment| attachment.detach_error.is_some());
    // Once the holder has gone, the detach gets its own time, however long the pod has waited.
    let may_heal = hold.holder.is_none() && !failed_detach;
    let let_go = [
        hold.bound.claim.released,
        hold.attachment
            .and_then(|attachment| attachment.detach_requested),
    ];
    let waiting_since = if may_heal {
        let_go.into_iter().flatten().fold(since, Time::max)
    } else {
        since
    };
    let allowance = if cause == Cause::HolderTerminating {
        KILL_ALLOWANCE.min(settings.multi_attach_after)
    } else {
        0
    };
    let within_grace = hold
        .holder
        .and_then(Pod::deletion)
        .is_some_and(|deletion| !context.has_lasted(deletion.deadline, allowance));
    Trouble {
        due: !within_grace && context.has_lasted(waiting_since, settings.multi_attach_after),
        critical: cause != Cause::RollingUpdate
            && (!may_heal || context.has_lasted(waiting_since, settings.force_detach_after)),
        parent: match (cause, hold.holder) {
            (Cause::HolderNodeDown, _) => Some(node_down(&hold.node)),
            (Cause::HolderTerminating | Cause::HolderNodeGone, Some(holder)) => {
                Some(key(Signal::PodTerminating, holder.object()))
            }
            _ => None,
        },
        common: match cause {
            Cause::HolderNodeGone => Some(node_incident(&hold.node)),
            // Every further replica of one claim is the same mistake.
            Cause::SharedClaim if hold.sharers > 1 => Some(
                Object::at("PersistentVolumeClaim", &hold.bound.claim.path)
                    .to_string()
                    .into(),
            ),
            _ => None,
        },
        ..context.trouble(
            Signal::MultiAttach,
            context.about_pod(pod),
            cause,
            since,
            story(context, pod, hold, cause),
        )
    }
}

impl Hold<'_> {
    fn cause(&self, context: &Context, pod: &Pod) -> Cause {
        let owners = &context.cluster.owners;
        let is_older_revision = |holder: &Pod| {
            pod.is_owned_by("ReplicaSet")
                && holder.shape.owner != pod.shape.owner
                && owners.top(holder) == owners.top(pod)
        };
        match self.holder {
            _ if self.node.is_empty() => Cause::AttachedOutsideCluster,
            _ if context.node_is_gone(&self.node) => Cause::HolderNodeGone,
            _ if context.node(&self.node).is_some_and(Node::is_silent) => Cause::HolderNodeDown,
            _ if self
                .attachment
                .is_some_and(|attachment| attachment.detach_error.is_some()) =>
            {
                Cause::DetachFailed
            }
            Some(holder) if holder.deletion().is_some() => Cause::HolderTerminating,
            Some(holder) if is_older_revision(holder) => Cause::RollingUpdate,
            Some(_) => Cause::SharedClaim,
            None => Cause::StaleAttachment,
        }
    }
}

impl<'a> Whereabouts<'a> {
    fn new(context: &Context<'a>) -> Self {
        let cluster = context.cluster;
        let sees_attachments = cluster.sees(Kind::VolumeAttachment);
        let attachments = move || {
            group(
                cluster.attachments.iter().filter(|_| sees_attachments),
                |attachment| &attachment.volume,
            )
        };
        let reported = move || {
            let mut nodes: HashMap<&Name, Vec<&Name>> = HashMap::new();
            for node in cluster
                .nodes
                .iter()
                .filter(|_| !sees_attachments && cluster.sees(Kind::Node))
            {
                node.attached
                    .iter()
                    .for_each(|volume| nodes.entry(volume).or_default().push(&node.name));
            }
            nodes
        };
        let users = move || {
            let mut users: HashMap<Path, Vec<&Pod>> = HashMap::new();
            // A pod lets go of its volumes when it finishes, unless the kubelet is still cleaning up after it.
            let keeps_volumes = |pod: &&Pod| {
                !pod.is_finished()
                    || pod
                        .deletion()
                        .is_some_and(|deletion| !deletion.kubelet_done)
            };
            for pod in cluster
                .pods
                .iter()
                .filter(|pod| !pod.shape.claims.is_empty())
                .filter(keeps_volumes)
            {
                pod.claims()
                    .for_each(|claim| users.entry(claim).or_default().push(pod));
            }
            users
        };
        Self {
            attachments: LazyCell::new(Box::new(attachments)),
            reported: LazyCell::new(Box::new(reported)),
            users: LazyCell::new(Box::new(users)),
        }
    }

    fn hold(&self, context: &Context<'a>, pod: &Pod, bound: Bound<'a>) -> Option<Hold<'a>> {
        let volume = Some(bound.volume).filter(|volume| volume.single_node)?;
        let attachments = self
            .attachments
            .get(&volume.name)
            .map_or(&[][..], Vec::as_slice);
        let reported = self
            .reported
            .get(&volume.attached_as)
            .map_or(&[][..], Vec::as_slice);
        let own = attachments
            .iter()
            .find(|attachment| attachment.node == pod.node);
        let attached_here = own.is_some_and(|own| own.attached) || reported.contains(&&pod.node);
        let holds = |attachment: &&&Attachment| {
            !attached_here
                && attachment.node != pod.node
                && (attachment.attached || attachment.detach_error.is_some())
        };
        let attachment = attachments
            .iter()
            .filter(holds)
            .min_by_key(|attachment| &attachment.node)
            .copied();
        let attached_to = attachment.map(|attachment| &attachment.node).or(reported
            .iter()
            .copied()
            .filter(|_| !attached_here)
            .min());
        let attach_error = own
            .and_then(|own| own.attach_error.as_ref())
            .filter(|error| says_volume_in_use(error));
        let driver_error = attach_error
            .or_else(|| in_use_event(context, pod, volume, own.is_some() || attached_here));
        attached_to.or(driver_error)?;

        let users = || {
            self.users
                .get(&bound.claim.path)
                .into_iter()
                .flatten()
                .copied()
        };
        let elsewhere = |user: &&Pod| {
            attached_to.map_or(user.mounted && user.node != pod.node, |node| {
                user.node == *node
            })
        };
        // A holder that is not leaving decides, since it keeps the volume whatever the others do.
        let holder = users()
            .filter(elsewhere)
            .min_by_key(|user| (user.deletion().is_some(), &user.name));
        let node = attached_to
            .or(holder.map(|holder| &holder.node))
            .cloned()
            .unwrap_or_default();
        let sharers = users()
            .filter(|user| !user.mounted && !user.node.is_empty() && user.node != node)
            .count();
        Some(Hold {
            bound,
            node,
            attachment,
            holder,
            driver_error,
            sharers,
        })
    }
}

/// Where there is an attachment, its own error is the truth about attaching, and an event can only add a mount error.
fn in_use_event<'a>(
    context: &Context<'a>,
    pod: &Pod,
    volume: &Volume,
    has_attachment: bool,
) -> Option<&'a Name> {
    let event = context.latest_event(pod, &[Topic::VolumeInUse])?;
    let names_it = event.message.contains(&format!("\"{}\"", volume.name));
    (names_it
        && !context.has_lasted(event.last, Event::REPEATS_WITHIN)
        && (!has_attachment || event.reason == "FailedMount"))
        .then_some(&event.message)
}
