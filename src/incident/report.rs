//! The one answer that every output shows.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::link::{Memory, link};
use crate::{
    detect::{Detection, Key, Measurements, Subject, Trouble, gaps::BlindSpots},
    model::{Cause, Name, Object, Signal, Time},
};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::EnumIter,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Critical,
    Warning,
    Info,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub trouble: Trouble,
    pub severity: Severity,
    pub incident: Name,
    pub root: Option<Key>,
    /// On an incident's leading finding: what else the incident holds.
    pub others: Option<Box<str>>,
}

/// Incidents come worst first, each in one run that starts with its leading finding.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub now: Time,
    pub gaps: Vec<String>,
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub measurements: Measurements,
    #[serde(skip)]
    pub blind: BlindSpots,
    #[serde(skip)]
    pub sees_pods: bool,
}

impl Report {
    pub(super) fn new(now: Time, detection: Detection, memory: &Memory) -> Self {
        Self {
            now,
            gaps: detection.gaps,
            findings: link(detection.troubles, memory),
            measurements: detection.measurements,
            ..Self::default()
        }
    }

    pub fn incidents(&self) -> impl Iterator<Item = &[Finding]> {
        self.findings.chunk_by(|a, b| a.incident == b.incident)
    }

    /// Every leading finding comes before any `info` one, so a cap never drops a page in favour of detail.
    pub fn worst_first(&self) -> impl Iterator<Item = &Finding> {
        let by_rank = |info| {
            self.findings
                .iter()
                .filter(move |finding| (finding.severity == Severity::Info) == info)
        };
        by_rank(false).chain(by_rank(true))
    }
}

impl Finding {
    pub fn signal(&self) -> Signal {
        self.trouble.key.signal
    }

    pub fn object(&self) -> &Object {
        &self.trouble.key.object
    }

    pub fn summary(&self) -> String {
        match &self.others {
            Some(others) => format!(
                "{}; this incident also holds {others}.",
                self.trouble.story.summary
            ),
            None => format!("{}.", self.trouble.story.summary),
        }
    }

    /// The labels of its metric and of its alert.
    pub fn labels(&self) -> Vec<(&str, &str)> {
        let Object {
            kind,
            namespace,
            name,
        } = self.object();
        let own = [
            ("signal", self.signal().into()),
            ("cause", self.trouble.cause.into()),
            ("severity", self.severity.into()),
            ("kind", &**kind),
            ("namespace", namespace),
            ("name", name),
            ("incident", &self.incident),
        ];
        own.into_iter()
            .chain(
                self.trouble
                    .labels
                    .iter()
                    .map(|(key, value)| (&**key, &**value)),
            )
            .collect()
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            signal: Signal,
            cause: Cause,
            severity: Severity,
            incident: &'a Name,
            object: &'a Object,
            #[serde(skip_serializing_if = "Option::is_none")]
            root: Option<&'a Subject>,
            since: Time,
            summary: String,
            evidence: &'a [String],
            next_step: &'a str,
            #[serde(skip_serializing_if = "BTreeMap::is_empty")]
            labels: BTreeMap<&'a Name, &'a Name>,
        }
        let trouble = &self.trouble;
        let json = Json {
            signal: self.signal(),
            cause: trouble.cause,
            severity: self.severity,
            incident: &self.incident,
            object: self.object(),
            root: self.root.as_deref(),
            since: trouble.since,
            summary: self.summary(),
            evidence: &trouble.story.evidence,
            next_step: &trouble.story.next_step,
            labels: trouble
                .labels
                .iter()
                .map(|(key, value)| (key, value))
                .collect(),
        };
        json.serialize(serializer)
    }
}
