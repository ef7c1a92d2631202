//! The cluster as kubesnag knows it. Pure: the caller says what arrived, and when.

mod apply;
mod counters;
mod ending;
mod estimate;
mod feed;
mod filtered;
mod history;
mod lives;
mod owners;
mod pods;
mod store;

use std::collections::HashMap;

pub use counters::{Counter, Counters, OwnerCounters, Revision};
pub use ending::{Ending, Example};
pub use feed::{Feed, FeedId, Sight};
pub use history::{History, Tally, total, within};
pub use lives::Departures;
use owners::Owners;
use pods::Pods;
use store::Store;

use crate::{model::*, settings::Settings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Live,
    Dump,
}

/// Pods and events are keyed by UID, because their names are reused at once. Other kinds are looked up by name.
#[derive(Debug)]
pub struct Cluster {
    pub settings: Settings,
    pub origin: Origin,
    /// Churn was observed, not estimated.
    pub pods_watched: bool,
    /// What the source could not read, as sentences.
    pub omissions: Vec<String>,
    pub revision: Revision,
    pub feeds: Vec<Feed>,
    pub pods: Pods,
    pub events: Store<Uid, Event>,
    pub nodes: Store<Name, Node>,
    pub namespaces: Store<Name, Namespace>,
    pub volumes: Store<Name, Volume>,
    pub attachments: Store<Name, Attachment>,
    pub csi_nodes: Store<Name, CsiNode>,
    pub claims: Store<Path, Claim>,
    pub budgets: Store<Path, Budget>,
    pub workloads: Store<Object, Workload>,
    pub owners: Owners,
    pub histories: HashMap<Object, History>,
    pub departures: HashMap<Name, Departures>,
    pub counters: Counters,
}

impl Cluster {
    pub fn new(settings: Settings, origin: Origin, pods_watched: bool) -> Self {
        Self {
            settings,
            origin,
            pods_watched,
            omissions: Vec::new(),
            revision: 0,
            feeds: Vec::new(),
            pods: Pods::default(),
            events: Store::default(),
            nodes: Store::default(),
            namespaces: Store::default(),
            volumes: Store::default(),
            attachments: Store::default(),
            csi_nodes: Store::default(),
            claims: Store::default(),
            budgets: Store::default(),
            workloads: Store::default(),
            owners: Owners::default(),
            histories: HashMap::new(),
            departures: HashMap::new(),
            counters: Counters::default(),
        }
    }

    pub fn feed(&self, feed: FeedId) -> &Feed {
        &self.feeds[feed.0 as usize]
    }

    pub fn feeds_of(&self, kind: Kind) -> impl Iterator<Item = &Feed> {
        self.feeds.iter().filter(move |feed| feed.kind == kind)
    }

    /// Only then does a missing record mean a missing object.
    pub fn sees(&self, kind: Kind) -> bool {
        self.feeds_of(kind).any(Feed::has_records)
    }

    /// An object that could not be decoded exists all the same, so none of its kind can be called gone.
    pub fn sees_all(&self, kind: Kind) -> bool {
        self.feeds_of(kind)
            .any(|feed| feed.has_records() && feed.namespace.is_none() && !feed.has_holes)
    }

    /// Every kind has been listed or refused.
    pub fn is_synced(&self) -> bool {
        !self.feeds.is_empty()
            && self
                .feeds
                .iter()
                .all(|feed| feed.listed || feed.sight == Sight::Forbidden)
    }
}
