//! Keeps findings steady over time. Every change of a paging finding's labels is a new alert, so it must be earned.

use std::{
    collections::{HashMap, HashSet},
    ops::RangeInclusive,
    sync::Arc,
};

use super::{Finding, Report, Severity, link::Memory};
use crate::{
    detect::{Key, Story, Trouble, detect, gaps::BlindSpots},
    model::{Cause, Kind, Seconds, Signal, Time},
    state::{Cluster, Sight},
};

// Waits, as multiples of `--confirm-for`.
/// Before a cause gives way to one of lower precedence.
const CAUSE_HOLD: i64 = 20;
/// Before a recovered root hands its page to what stemmed from it, which normally clears sooner.
const ROOT_HOLD: i64 = 100;
/// The same between equal roots.
const PEER_HOLD: i64 = 5;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    Raise,
    Recause(Cause),
    HandOver,
}

#[derive(Default)]
pub struct Tracker {
    report: Arc<Report>,
    /// Since when each change has been called for.
    waiting: HashMap<(Key, Change), Time>,
    has_seen_everything: bool,
    /// Of each feed, at the latest update.
    sights: Vec<Sight>,
}

struct Waits {
    now: Time,
    unit: Seconds,
    earlier: HashMap<(Key, Change), Time>,
    current: HashMap<(Key, Change), Time>,
}

impl Waits {
    fn has_held(&mut self, key: &Key, change: Change, units: i64) -> bool {
        let entry = (key.clone(), change);
        let since = self
            .earlier
            .get(&entry)
            .map_or(self.now, |since| self.now.min(*since));
        let held = self.now.since(since) >= self.unit.saturating_mul(units);
        if !held {
            self.current.insert(entry, since);
        }
        held
    }
}

impl Tracker {
    pub fn report(&self) -> Arc<Report> {
        self.report.clone()
    }

    pub fn is_up_to_date(&self, cluster: &Cluster, recent: RangeInclusive<Time>) -> bool {
        recent.contains(&self.report.now)
            && self
                .sights
                .iter()
                .eq(cluster.feeds.iter().map(|feed| &feed.sight))
    }

    pub fn update(&mut self, cluster: &Cluster, now: Time) {
        let previous = self.report.clone();
        let memory = Memory {
            findings: previous
                .findings
                .iter()
                .map(|finding| (&finding.trouble.key, finding))
                .collect(),
            leaders: previous
                .incidents()
                .map(|incident| (&incident[0].incident, &incident[0]))
                .collect(),
        };
        let mut detection = detect(cluster, now, &|key| memory.findings.contains_key(key));
        let troubles = &mut detection.troubles;
        let mut waits = Waits {
            now,
            unit: cluster.settings.confirm_for,
            earlier: std::mem::take(&mut self.waiting),
            current: HashMap::new(),
        };

        let blind = BlindSpots::of(cluster);
        let is_blind = |key: &Key| blind.hide(key);
        troubles.retain(|trouble| !is_blind(&trouble.key));
        for trouble in troubles.iter_mut() {
            match memory
                .findings
                .get(&trouble.key)
                .filter(|before| before.trouble.uid == trouble.uid)
            {
                Some(before) => carry_on(trouble, &before.trouble, &mut waits),
                // Watches run out of step, so something new must last a moment. The first full view has no such excuse.
                None => {
                    trouble.due = trouble.due
                        && (!self.has_seen_everything
                            || waits.has_held(&trouble.key, Change::Raise, 1))
                }
            }
        }
        troubles.extend(
            previous
                .findings
                .iter()
                .filter(|finding| is_blind(&finding.trouble.key))
                .map(|finding| Trouble {
                    due: true,
                    ..finding.trouble.clone()
                }),
        );
        keep_leaders(cluster, &previous, troubles, &mut waits);

        self.has_seen_everything |= cluster.is_synced();
        self.waiting = waits.current;
        self.sights = cluster
            .feeds
            .iter()
            .map(|feed| feed.sight.clone())
            .collect();
        self.report = Arc::new(Report {
            blind,
            sees_pods: cluster.sees(Kind::Pod),
            ..Report::new(now, detection, &memory)
        });
    }
}

fn carry_on(trouble: &mut Trouble, before: &Trouble, waits: &mut Waits) {
    let changes = match (before.cause, trouble.cause) {
        (old, new) if old == new => true,
        // An outage that has shrunk is still what took this node down.
        (Cause::MassOutage, Cause::Unreachable) => false,
        // Their evidence is an event, which expires while the trouble lasts.
        (
            Cause::NetworkAgentMissing | Cause::NetworkTeardown | Cause::ContainerRuntime,
            Cause::Unknown,
        ) if trouble.key.signal == Signal::PodTerminating => false,
        // One outage must not page once as a node and again as a zone.
        (_, Cause::MassOutage) => true,
        (old, new) => waits.has_held(
            &trouble.key,
            Change::Recause(new),
            if new < old { 1 } else { CAUSE_HOLD },
        ),
    };
    if !changes {
        *trouble = Trouble {
            ignored: trouble.ignored,
            never_critical: trouble.never_critical,
            ..before.clone()
        };
    }
    trouble.since = trouble.since.min(before.since);
    trouble.due = true;
}

/// A page that moved to another finding would be a second page, so its finding stays while the rest clears.
fn keep_leaders(
    cluster: &Cluster,
    previous: &Report,
    troubles: &mut Vec<Trouble>,
    waits: &mut Waits,
) {
    let paged = || {
        previous
            .incidents()
            .filter(|incident| incident[0].severity == Severity::Critical && incident.len() > 1)
    };
    if paged().next().is_none() {
        return;
    }
    let present: HashSet<&Key> = troubles
        .iter()
        .filter(|trouble| trouble.due && !trouble.ignored)
        .map(|trouble| &trouble.key)
        .collect();
    let mut kept = Vec::new();
    for incident in paged() {
        let (leader, rest) = (&incident[0], &incident[1..]);
        let key = &leader.trouble.key;
        let is_over =
            || !present.contains(key) && troubles.iter().all(|trouble| trouble.key != *key);
        if !rest
            .iter()
            .any(|finding| present.contains(&finding.trouble.key))
            || !is_over()
        {
            continue;
        }
        let is_node = key.signal == Signal::NodeNotReady;
        let deleted =
            is_node && cluster.sees(Kind::Node) && cluster.nodes.get(&key.object.name).is_none();
        let was_root = is_node
            || rest
                .iter()
                .any(|finding| finding.root.as_ref() == Some(key));
        if deleted
            || !waits.has_held(
                key,
                Change::HandOver,
                if was_root { ROOT_HOLD } else { PEER_HOLD },
            )
        {
            kept.push(stand_in(leader, deleted));
        }
    }
    troubles.extend(kept);
}

fn stand_in(leader: &Finding, deleted: bool) -> Trouble {
    let object = leader.object();
    let fate = if deleted {
        "has been deleted"
    } else {
        "is no longer in trouble itself"
    };
    let story = Story {
        summary: format!("{} {} {fate}", object.kind, object.path()),
        evidence: vec!["this finding stays while the rest of its incident clears, so that the incident does not page again".into()],
        next_step: "See what is left: `kubesnag diagnose`".into(),
    };
    Trouble {
        story: Arc::new(story),
        due: true,
        parent: None,
        ..leader.trouble.clone()
    }
}
