//! One owner's recent pod lives, as tallies by the second, so that a faster storm takes no more memory.

use super::ending::{Ending, Example};
use crate::{
    model::{Cause, Name, Seconds, Shape, Shared, Time},
    settings::ChurnSettings,
};

/// How soon after a pod's end a new one counts as its replacement. A later one is scaling.
const REPLACED_WITHIN: Seconds = 30;
/// A replacement can bear an earlier second than the end that caused it.
const TIMESTAMP_SLACK: Seconds = 2;
const UNMATCHED_KEPT: usize = 16;
/// One rollout is one switch of template, and its rollback a second.
const FLAPPING_SWITCHES: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub at: Time,
    pub cause: Cause,
    pub failed_task: bool,
    pub pods: u32,
    youngest: Time,
}

#[derive(Clone, Copy, Debug)]
pub struct Storm {
    pub began: Time,
    /// The last moment at which a whole window's worth of pods had just been wasted.
    pub last_loud: Time,
}

#[derive(Debug, Default)]
pub struct History {
    pub wasted: Vec<Tally>,
    /// Short lives that were replaced like for like.
    pub replaced: Vec<Tally>,
    /// Pods that came and went without being wasted.
    pub turned_over: Vec<Tally>,
    pub storm: Option<Storm>,
    /// Of its latest pod.
    pub shape: Shared<Shape>,
    pub last_active: Time,
    examples: Vec<(Cause, Time, Example)>,
    unmatched_births: Vec<(Time, Option<Name>)>,
    unmatched_ends: Vec<(Tally, Option<Name>)>,
    revision: Option<Name>,
    switches: Vec<Time>,
}

/// The tallies in the `length` seconds that end at `end`.
pub fn within(tallies: &[Tally], end: Time, length: Seconds) -> &[Tally] {
    let index = |time: Time| tallies.partition_point(|tally| tally.at <= time);
    &tallies[index(end - length)..index(end)]
}

pub fn total(tallies: &[Tally]) -> u32 {
    tallies.iter().map(|tally| tally.pods).sum()
}

impl History {
    pub fn example(&self, cause: Cause) -> Option<&Example> {
        self.examples
            .iter()
            .find(|(known, ..)| *known == cause)
            .map(|(.., example)| example)
    }

    pub fn is_flapping(&self, now: Time, settings: &ChurnSettings) -> bool {
        self.switches.len() == FLAPPING_SWITCHES
            && now.since(self.switches[0])
                <= settings.storm_window * ChurnSettings::STORM_WINDOWS + settings.wasted_within
    }

    pub fn is_storming(&self, now: Time, settings: &ChurnSettings) -> bool {
        let window = settings.storm_window;
        let loud = |index| {
            total(within(&self.wasted, now - index * window, window)) >= settings.storm_pods
        };
        if !(0..ChurnSettings::STORM_WINDOWS).all(loud) {
            return false;
        }
        // A long rollout or scale-down of young pods is loud too, but only a loop also deletes their replacements.
        let recent = within(&self.wasted, now, ChurnSettings::STORM_WINDOWS * window);
        let loops =
            |tally: &&Tally| tally.cause != Cause::DeletedYoung || tally.youngest >= recent[0].at;
        recent
            .iter()
            .filter(loops)
            .map(|tally| tally.pods)
            .sum::<u32>()
            >= settings.storm_pods
    }

    pub(super) fn note_birth(
        &mut self,
        at: Time,
        revision: Option<&Name>,
        settings: &ChurnSettings,
    ) {
        let revision = revision.cloned();
        if self.revision.is_some() && self.revision != revision {
            push_bounded(&mut self.switches, at, FLAPPING_SWITCHES);
        }
        self.revision = revision.clone();
        match self
            .unmatched_ends
            .iter()
            .position(|(end, known)| *known == revision && replaces(at, end.at))
        {
            Some(index) => {
                let (end, _) = self.unmatched_ends.remove(index);
                self.note_replaced(end, settings);
            }
            None => push_bounded(&mut self.unmatched_births, (at, revision), UNMATCHED_KEPT),
        }
    }

    /// Returns the cause if the pod was wasted.
    pub(super) fn note_ending(
        &mut self,
        ending: Ending,
        settings: &ChurnSettings,
    ) -> Option<Cause> {
        let flapping = ending.cause == Cause::DeletedYoung && self.is_flapping(ending.at, settings);
        let cause = if flapping {
            Cause::TemplateFlapping
        } else {
            ending.cause
        };
        let tally = Tally {
            at: ending.at,
            cause,
            failed_task: ending.failed_task,
            pods: 1,
            youngest: ending.created,
        };
        let wasted = !ending.did_its_work && ending.lived() <= settings.wasted_within;
        let short = ending.lived() <= settings.short_life();
        if wasted {
            add(&mut self.wasted, tally);
            self.follow_storm(settings);
        } else if ending.did_its_work || short {
            add(
                &mut self.turned_over,
                Tally {
                    cause: Cause::HighTurnover,
                    failed_task: false,
                    ..tally
                },
            );
        }
        if short && !(ending.did_its_work || ending.failed_task || ending.with_its_node) {
            self.look_for_replacement(tally, &ending, settings);
        }
        if !ending.did_its_work
            && self
                .examples
                .iter()
                .all(|(known, at, _)| *known != cause || *at <= ending.at)
        {
            self.examples.retain(|(known, ..)| *known != cause);
            self.examples.push((cause, ending.at, ending.example));
        }
        wasted.then_some(cause)
    }

    /// Returns whether anything is left.
    pub(super) fn prune(&mut self, now: Time, settings: &ChurnSettings) -> bool {
        let storm_memory =
            settings.storm_quiet + settings.storm_window * ChurnSettings::STORM_WINDOWS;
        let keep = |tallies: &mut Vec<Tally>, length| {
            tallies.retain(|tally| now.since(tally.at) <= length)
        };
        keep(&mut self.wasted, storm_memory);
        keep(&mut self.replaced, settings.slow_loop_window);
        keep(
            &mut self.turned_over,
            settings.storm_window * ChurnSettings::TURNOVER_WINDOWS,
        );
        self.weight() > 0 || now.since(self.last_active) <= storm_memory.max(REPLACED_WITHIN)
    }

    pub(super) fn weight(&self) -> usize {
        self.wasted.len() + self.replaced.len() + self.turned_over.len()
    }

    fn follow_storm(&mut self, settings: &ChurnSettings) {
        let Some(now) = self.wasted.last().map(|tally| tally.at) else {
            return;
        };
        let running = self
            .storm
            .filter(|storm| now.since(storm.last_loud) < settings.storm_quiet);
        if let Some(storm) = running {
            if total(within(&self.wasted, now, settings.storm_window)) >= settings.storm_pods {
                self.storm = Some(Storm {
                    last_loud: now,
                    ..storm
                });
            }
        } else if self.is_storming(now, settings) {
            let began = within(
                &self.wasted,
                now,
                settings.storm_window * ChurnSettings::STORM_WINDOWS,
            )[0]
            .at;
            self.storm = Some(Storm {
                began,
                last_loud: now,
            });
        }
    }

    fn look_for_replacement(&mut self, end: Tally, ending: &Ending, settings: &ChurnSettings) {
        // A pod that lived for under a second is not its own replacement.
        if let Some(own) = self
            .unmatched_births
            .iter()
            .position(|(at, _)| *at == ending.created)
        {
            self.unmatched_births.remove(own);
        }
        match self.unmatched_births.iter().position(|(at, known)| {
            *known == ending.revision && *at >= ending.created && replaces(*at, end.at)
        }) {
            Some(index) => {
                self.unmatched_births.remove(index);
                self.note_replaced(end, settings);
            }
            None => push_bounded(
                &mut self.unmatched_ends,
                (end, ending.revision.clone()),
                UNMATCHED_KEPT,
            ),
        }
    }

    fn note_replaced(&mut self, end: Tally, settings: &ChurnSettings) {
        let resolution = settings.slow_loop_window / 120;
        let nearby = self
            .replaced
            .last()
            .filter(|last| (last.at..last.at + resolution).contains(&end.at));
        let at = nearby.map_or(end.at, |last| last.at);
        add(&mut self.replaced, Tally { at, ..end });
    }
}

fn replaces(birth: Time, end: Time) -> bool {
    (end - TIMESTAMP_SLACK..=end + REPLACED_WITHIN).contains(&birth)
}

fn add(tallies: &mut Vec<Tally>, new: Tally) {
    let key = |tally: &Tally| (tally.at, tally.cause, tally.failed_task);
    match tallies.binary_search_by_key(&key(&new), key) {
        Ok(index) => {
            let tally = &mut tallies[index];
            tally.pods += new.pods;
            tally.youngest = tally.youngest.max(new.youngest);
        }
        Err(index) => tallies.insert(index, new),
    }
}

fn push_bounded<T>(items: &mut Vec<T>, item: T, most: usize) {
    if items.len() == most {
        items.remove(0);
    }
    items.push(item);
}
