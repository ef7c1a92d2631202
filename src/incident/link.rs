//! Follows each trouble to its root, groups the roots into incidents, and lets one finding lead each.

use std::collections::{BTreeMap, HashMap};

use super::{Finding, Severity};
use crate::{
    detect::{Key, Trouble},
    model::{Cause, Name, Signal},
};

/// What `serve` reported last time. Empty for a single diagnosis.
#[derive(Default)]
pub struct Memory<'a> {
    pub findings: HashMap<&'a Key, &'a Finding>,
    pub leaders: HashMap<&'a Name, &'a Finding>,
}

pub fn link(troubles: Vec<Trouble>, memory: &Memory) -> Vec<Finding> {
    let places = place(&troubles, memory);
    let finding = |(trouble, place): (Trouble, Option<(Name, Option<Key>)>)| {
        let (incident, root) = place?;
        Some(Finding {
            trouble,
            severity: Severity::Info,
            incident,
            root,
            others: None,
        })
    };
    let mut findings = Vec::with_capacity(places.iter().flatten().count());
    findings.extend(troubles.into_iter().zip(places).filter_map(finding));
    arrange(&mut findings, memory);
    findings
}

/// For each trouble that is reported: its incident and its root.
fn place(troubles: &[Trouble], memory: &Memory) -> Vec<Option<(Name, Option<Key>)>> {
    let mut parents: HashMap<&Key, Option<usize>> = troubles
        .iter()
        .filter_map(|trouble| Some((trouble.parent.as_ref()?, None)))
        .collect();
    for (index, trouble) in troubles.iter().enumerate() {
        parents
            .entry(&trouble.key)
            .and_modify(|found| *found = Some(index));
    }
    // Signals only ever stem from earlier ones, so a chain cannot loop.
    let chain = |start: usize| {
        std::iter::successors(Some(start), |index| {
            parents[troubles[*index].parent.as_ref()?]
        })
    };

    let mut reported = vec![false; troubles.len()];
    for start in
        (0..troubles.len()).filter(|index| troubles[*index].due && !troubles[*index].ignored)
    {
        chain(start).for_each(|index| reported[index] = !troubles[index].ignored);
    }
    let mut names = Names::new(troubles, memory);
    let mut place = |start: usize| {
        let origin = &troubles[chain(start).last().unwrap_or(start)];
        let root = chain(start).skip(1).filter(|index| reported[*index]).last();
        (
            names.of(origin),
            root.map(|index| troubles[index].key.clone()),
        )
    };
    (0..troubles.len())
        .map(|index| reported[index].then(|| place(index)))
        .collect()
}

/// An incident keeps the name under which it was first reported. Only a mass outage takes others over.
struct Names<'a> {
    memory: &'a Memory<'a>,
    /// The earlier name of what roots now have in common.
    kept: HashMap<&'a Name, &'a Name>,
    given: HashMap<&'a Key, Name>,
}

impl<'a> Names<'a> {
    fn new(troubles: &'a [Trouble], memory: &'a Memory) -> Self {
        let mut kept: HashMap<&Name, &Name> = HashMap::new();
        for trouble in troubles.iter().filter(|trouble| trouble.parent.is_none()) {
            if let (Some(common), Some(before)) =
                (&trouble.common, memory.findings.get(&trouble.key))
            {
                let keeps =
                    trouble.cause != Cause::MassOutage || before.trouble.cause == Cause::MassOutage;
                if keeps {
                    kept.entry(common)
                        .and_modify(|name| *name = (*name).min(&before.incident))
                        .or_insert(&before.incident);
                }
            }
        }
        Self {
            memory,
            kept,
            given: HashMap::new(),
        }
    }

    fn of(&mut self, origin: &'a Trouble) -> Name {
        let name = || {
            let before = self.memory.findings.get(&origin.key).filter(|before| {
                origin.cause != Cause::MassOutage || before.trouble.cause == Cause::MassOutage
            });
            let common = origin
                .common
                .as_ref()
                .map(|common| self.kept.get(common).copied().unwrap_or(common));
            before
                .map(|before| &before.incident)
                .or(common)
                .cloned()
                .unwrap_or_else(|| origin.key.object.to_string().into())
        };
        self.given.entry(&origin.key).or_insert_with(name).clone()
    }
}

fn arrange(findings: &mut [Finding], memory: &Memory) {
    findings.sort_unstable_by(|a, b| {
        a.incident
            .cmp(&b.incident)
            .then_with(|| a.trouble.key.cmp(&b.trouble.key))
    });
    let mut ranks = Vec::new();
    for incident in findings.chunk_by_mut(|a, b| a.incident == b.incident) {
        lead(incident, memory);
        ranks.push((
            incident[0].severity,
            incident[0].trouble.since,
            incident[0].incident.clone(),
        ));
    }
    ranks.sort();
    let ranks: HashMap<Name, u32> = ranks.into_iter().map(|(.., name)| name).zip(0..).collect();
    findings.sort_by_cached_key(|finding| ranks[&finding.incident]);
}

/// Moves the leading finding to the front, and gives it the incident's severity.
fn lead(incident: &mut [Finding], memory: &Memory) {
    let before = memory.leaders.get(&incident[0].incident);
    let claim = |finding: &Finding| {
        let led = before.is_some_and(|before| before.trouble.key == finding.trouble.key);
        (
            finding.root.is_some(),
            finding.trouble.never_critical,
            !led,
            finding.trouble.since,
        )
    };
    let leader = (0..incident.len())
        .min_by_key(|index| claim(&incident[*index]))
        .unwrap_or(0);
    incident[..=leader].rotate_right(1);
    let critical = incident
        .iter()
        .any(|finding| finding.trouble.critical && !finding.trouble.never_critical)
        || before.is_some_and(|before| before.severity == Severity::Critical);
    incident[0].severity = if critical && !incident[0].trouble.never_critical {
        Severity::Critical
    } else {
        Severity::Warning
    };
    incident[0].others = tally(&incident[1..]);
}

fn tally(findings: &[Finding]) -> Option<Box<str>> {
    let mut counts: BTreeMap<Signal, usize> = BTreeMap::new();
    findings
        .iter()
        .for_each(|finding| *counts.entry(finding.signal()).or_default() += 1);
    (!counts.is_empty()).then(|| {
        counts
            .into_iter()
            .map(|(signal, number)| signal.counted(number))
            .collect::<Vec<_>>()
            .join(", ")
            .into()
    })
}
