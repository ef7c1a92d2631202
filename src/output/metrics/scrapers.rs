//! Prometheus takes a new series' first sample as its baseline, so a burst before that sample would never show in
//! `rate()`. Each Prometheus is therefore shown a counter as zero once, the first time that it can see it.

use std::net::IpAddr;

use indexmap::IndexMap;

use crate::state::Revision;

const SCRAPERS_KEPT: usize = 64;

/// The revision at each scraper's latest scrape, oldest first.
#[derive(Default)]
pub struct Scrapers(IndexMap<IpAddr, Revision>);

impl Scrapers {
    /// Returns the revision up to which the scraper knows the counters. A new address may be an old Prometheus that has
    /// moved, to which a zero would look like a reset, so it is taken to know what any scraper knows.
    pub fn note(&mut self, scraper: IpAddr, now: Revision) -> Revision {
        let known = self
            .0
            .shift_remove(&scraper)
            .or(self.0.last().map(|(_, revision)| *revision));
        if self.0.len() == SCRAPERS_KEPT {
            self.0.shift_remove_index(0);
        }
        self.0.insert(scraper, now);
        known.unwrap_or(0)
    }
}
