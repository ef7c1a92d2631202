//! The health of each resource, over all the watches that it takes.

use std::collections::BTreeMap;

use crate::{
    model::Time,
    state::{Cluster, Feed, Sight},
};

pub struct Watch {
    pub resource: &'static str,
    /// Of its worst watch.
    pub sight: Sight,
    pub last_contact: Option<Time>,
    pub errors: u64,
    pub relists: u64,
    pub undecodable: u64,
}

pub fn watches(cluster: &Cluster) -> Vec<Watch> {
    let mut feeds: BTreeMap<&str, Vec<&Feed>> = BTreeMap::new();
    cluster
        .feeds
        .iter()
        .for_each(|feed| feeds.entry(feed.kind.resource()).or_default().push(feed));
    let watch = |(resource, feeds): (&'static str, Vec<&Feed>)| Watch {
        resource,
        sight: feeds
            .iter()
            .map(|feed| &feed.sight)
            .find(|sight| **sight != Sight::Current)
            .cloned()
            .unwrap_or(Sight::Current),
        last_contact: feeds.iter().map(|feed| feed.last_contact).min().flatten(),
        errors: feeds.iter().map(|feed| feed.errors).sum(),
        relists: feeds.iter().map(|feed| feed.relists).sum(),
        undecodable: feeds.iter().map(|feed| feed.undecodable).sum(),
    };
    feeds.into_iter().map(watch).collect()
}
