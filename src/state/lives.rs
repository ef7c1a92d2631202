//! Books each pod's creation, end and deletion once, however many versions of it arrive.

use super::{Cluster, OwnerCounters, ending::Ending, feed::FeedId, history::History, total};
use crate::model::{Name, Node, Object, Pod, Time, Uid};

const HISTORIES_KEPT: usize = 4096;

/// What a node's drain has achieved, which the objects do not record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Departures {
    /// When a pod that was there before the cordon last left.
    pub last: Time,
    /// Pods that came after the cordon and were evicted in turn.
    pub evicted_again: u32,
}

impl Cluster {
    pub(super) fn apply_pod(&mut self, feed: FeedId, mut pod: Pod, now: Time) {
        let is_change = self.feed(feed).listed;
        let before = self.pods.get(pod.uid);
        let (is_new, had_ended) = (before.is_none(), before.is_some_and(Pod::has_ended));
        if let Some(before) = before {
            pod.remember(before, now);
        }
        if is_change && self.settings.scope.includes(&pod.shape.namespace) {
            if is_new {
                self.note_birth(&pod, true, now);
            }
            if pod.has_ended() && !had_ended {
                self.note_pod_ending(&pod, if is_new { pod.created } else { now }, true, now);
            }
        }
        self.pods.insert(pod, self.feed(feed).stamp);
    }

    /// A first list comes in any order, so the pods in it that have ended are booked afterwards, oldest first.
    pub(super) fn book_ended_pods(&mut self, only: Option<&Name>, now: Time) {
        let wanted = |namespace| {
            only.is_none_or(|only| only == namespace) && self.settings.scope.includes(namespace)
        };
        let ended = self
            .pods
            .iter()
            .filter(|pod| pod.has_ended() && wanted(&pod.shape.namespace));
        let mut ended: Vec<(Time, Uid)> = ended.map(|pod| (pod.created, pod.uid)).collect();
        ended.sort_unstable();
        for (_, uid) in ended {
            if let Some(pod) = self.pods.get(uid).cloned() {
                self.note_birth(&pod, false, now);
                self.note_pod_ending(&pod, pod.created, false, now);
            }
        }
    }

    /// For when every kind has been listed once, since pods may have come before their owners.
    pub fn recount_churn_without_a_watch(&mut self, now: Time) {
        self.histories.clear();
        self.book_ended_pods(None, now);
        self.estimate_churn_from_events();
    }

    pub(super) fn remove_pod(&mut self, uid: Uid, now: Time) {
        let Some(pod) = self.pods.remove(uid) else {
            return;
        };
        for path in pod.claims() {
            if let Some(claim) = self.claims.get_mut(&path).filter(|_| pod.mounted) {
                claim.released = Some(now);
            }
        }
        self.note_departure(&pod, now);
        if self.settings.scope.includes(&pod.shape.namespace) {
            if !pod.has_ended() {
                self.note_pod_ending(&pod, now, true, now);
            }
            self.counters_of(&self.owners.top(&pod)).deleted.add(1, now);
            self.counters.minute(now).deleted += 1;
        }
    }

    fn note_birth(&mut self, pod: &Pod, is_change: bool, now: Time) {
        let (owner, settings) = (self.owners.top(pod), self.settings.churn);
        let history = self.history_of(&owner, now);
        history.shape = pod.shape.clone();
        history.note_birth(pod.created.min(now), pod.revision(), &settings);
        if is_change {
            self.counters_of(&owner).created.add(1, now);
            self.counters.minute(now).created += 1;
        }
    }

    fn note_pod_ending(&mut self, pod: &Pod, undated: Time, is_change: bool, now: Time) {
        let mut ending = Ending::of(pod, undated, now);
        let took_it_along = |node: &Node| {
            !node.is_ready()
                || node
                    .marks()
                    .any(|mark| mark.since.is_none_or(|marked| pod.created <= marked))
        };
        ending.with_its_node |= self.nodes.get(&pod.node).is_some_and(took_it_along);
        let (owner, settings, revision) =
            (self.owners.top(pod), self.settings.churn, self.revision);
        let history = self.history_of(&owner, now);
        history.shape = pod.shape.clone();
        if let Some(cause) = history.note_ending(ending, &settings).filter(|_| is_change) {
            self.counters_of(&owner).wasted(cause, revision).add(1, now);
            self.counters.minute(now).wasted += 1;
        }
    }

    fn note_departure(&mut self, pod: &Pod, now: Time) {
        let Some(node) = self.nodes.get(&pod.node).filter(|_| !pod.belongs_to_node()) else {
            return;
        };
        let Some(began) = node.marks().map(|mark| mark.since.unwrap_or(now)).max() else {
            return;
        };
        let departures = self.departures.entry(pod.node.clone()).or_default();
        if pod.created <= began {
            departures.last = now;
        } else if pod
            .detail
            .as_ref()
            .is_some_and(|detail| detail.disruption == "EvictionByEvictionAPI")
        {
            departures.evicted_again += 1;
        }
    }

    fn counters_of(&mut self, owner: &Object) -> &mut OwnerCounters {
        let churning = self
            .histories
            .get(owner)
            .is_some_and(|history| total(&history.wasted) >= 2 * self.settings.churn.storm_pods);
        self.counters
            .owner(owner, churning, self.settings.max_series, self.revision)
    }

    pub(super) fn history_of(&mut self, owner: &Object, now: Time) -> &mut History {
        if self.histories.len() >= HISTORIES_KEPT && !self.histories.contains_key(owner) {
            self.forget_the_quietest();
        }
        let history = self.histories.entry(owner.clone()).or_default();
        history.last_active = history.last_active.max(now);
        history
    }

    fn forget_the_quietest(&mut self) {
        let rank = |(owner, history): (&Object, &History)| {
            (history.last_active + history.weight() as i64, owner.clone())
        };
        let mut ranked: Vec<(Time, Object)> = self.histories.iter().map(rank).collect();
        let (quietest, ..) = ranked.select_nth_unstable(HISTORIES_KEPT / 4);
        for (_, owner) in quietest {
            self.histories.remove(owner);
        }
    }
}
