//! Churn without a watch: events outlive their pods, and one pod name under many UIDs is a loop.

use std::collections::BTreeMap;

use super::{Cluster, Ending, Example, owners::without_generated_suffixes};
use crate::model::{Cause, Event, Object, Path, Pod, Shape, Shared, Time, Topic, Uid};

impl Cluster {
    /// Call once, when every record is in.
    pub fn estimate_churn_from_events(&mut self) {
        let mut names: BTreeMap<&Path, BTreeMap<Uid, Vec<&Event>>> = BTreeMap::new();
        for event in self
            .events
            .iter()
            .filter(|event| self.settings.scope.includes(&event.pod.namespace))
        {
            names
                .entry(&event.pod)
                .or_default()
                .entry(event.pod_uid)
                .or_default()
                .push(event);
        }
        names.retain(|_, uids| uids.len() > 2);
        let lives: Vec<(Object, Option<Shared<Shape>>, Ending)> = names
            .into_iter()
            .flat_map(|(path, uids)| self.past_lives(path, uids))
            .collect();
        let settings = self.settings.churn;
        for (owner, shape, ending) in lives {
            let (at, history) = (ending.at, self.history_of(&owner, ending.at));
            if let Some(shape) = shape {
                history.shape = shape;
            }
            history.note_ending(ending, &settings);
            history.note_birth(at, None, &settings);
        }
    }

    /// Each life of a name ends no later than the next begins.
    fn past_lives(
        &self,
        path: &Path,
        uids: BTreeMap<Uid, Vec<&Event>>,
    ) -> Vec<(Object, Option<Shared<Shape>>, Ending)> {
        let mut lives: Vec<(Time, Uid, Vec<&Event>)> = uids
            .into_iter()
            .map(|(uid, events)| {
                (
                    events
                        .iter()
                        .map(|event| event.first)
                        .min()
                        .unwrap_or_default(),
                    uid,
                    events,
                )
            })
            .collect();
        lives.sort_by_key(|(began, uid, _)| (*began, *uid));
        let present: Option<&Pod> = lives
            .iter()
            .rev()
            .find_map(|(_, uid, _)| self.pods.get(*uid));
        let owner = present.map_or_else(
            || {
                Object::new(
                    "Pod",
                    &path.namespace,
                    without_generated_suffixes(&path.name),
                )
            },
            |pod| self.owners.top(pod),
        );
        let present_end = present
            .filter(|pod| pod.has_ended())
            .map(|pod| Ending::of(pod, pod.created, pod.created));
        let ending = |created: Time, at: Time, events: &[&Event]| {
            let told = events
                .iter()
                .filter_map(|event| Some((cause_told_by(event)?, *event)))
                .min_by_key(|(cause, event)| (*cause, event.uid));
            let (cause, example) = match (told, &present_end) {
                (Some((cause, event)), _) => (
                    cause,
                    Example {
                        pod: (*path.name).into(),
                        reason: event.reason.clone(),
                        message: event.message.clone(),
                        ..Example::default()
                    },
                ),
                (None, Some(end)) => (end.cause, end.example.clone()),
                (None, None) => (
                    Cause::Unknown,
                    Example {
                        pod: (*path.name).into(),
                        ..Example::default()
                    },
                ),
            };
            let is_task = present.is_some_and(|pod| pod.shape.spec.task);
            let did_its_work = is_task
                && told.is_none()
                && present_end.as_ref().is_none_or(|end| end.did_its_work);
            let failed_task = is_task && cause == Cause::PodsFailing;
            Ending {
                created,
                at,
                cause,
                did_its_work,
                failed_task,
                with_its_node: false,
                revision: None,
                example,
            }
        };
        // The first life may be months old, with only its Killing event left, as in any StatefulSet's rollout.
        let gone = lives
            .windows(2)
            .skip(1)
            .filter(|pair| self.pods.get(pair[0].1).is_none());
        let shape = present.map(|pod| &pod.shape);
        gone.map(|pair| {
            (
                owner.clone(),
                shape.cloned(),
                ending(pair[0].0, pair[1].0, &pair[0].2),
            )
        })
        .collect()
    }
}

fn cause_told_by(event: &Event) -> Option<Cause> {
    match &*event.reason {
        "Evicted" => Some(Cause::NodePressure),
        _ if event.topic == Topic::Rejected => Some(Cause::KubeletRejected),
        "TaintManagerEviction" => Some(Cause::TaintEviction),
        "Preempted" | "Preempting" => Some(Cause::Preempted),
        _ => None,
    }
}
