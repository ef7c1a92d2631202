//! What a detector reports.

use std::sync::Arc;

use serde::Serialize;

use crate::model::{Cause, Labels, Name, Object, Shared, Signal, Time, Uid};

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Subject {
    pub signal: Signal,
    pub object: Object,
}

pub type Key = Shared<Subject>;

pub fn key(signal: Signal, object: Object) -> Key {
    Shared::new(Subject { signal, object })
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Story {
    /// One sentence, without its full stop.
    pub summary: String,
    pub evidence: Vec<String>,
    /// Commands are in backticks.
    pub next_step: String,
}

#[derive(Clone, Debug)]
pub struct Trouble {
    pub key: Key,
    /// Tells a pod from its successor of the same name.
    pub uid: Uid,
    pub cause: Cause,
    pub since: Time,
    /// Shared, because a lost zone gives thousands of pods the same one.
    pub story: Arc<Story>,
    /// Past its threshold.
    pub due: bool,
    pub critical: bool,
    /// What it stems from, if that is in trouble too.
    pub parent: Option<Key>,
    /// The incident that it shares with other roots.
    pub common: Option<Name>,
    pub ignored: bool,
    pub never_critical: bool,
    pub labels: Labels,
}

/// The name of an incident that is about one node.
pub fn node_incident(node: &str) -> Name {
    format!("Node/{node}").into()
}

pub fn zone_incident(zone: &str) -> Name {
    format!("Zone/{zone}").into()
}

pub fn node_down(node: &str) -> Key {
    key(Signal::NodeNotReady, Object::node(node))
}
