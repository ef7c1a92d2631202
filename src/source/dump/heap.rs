//! Collects records in any order, and replays them in the one order that their resource versions give.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use crate::{
    model::{Identity, Kind, Pod, Record, Time, Uid},
    settings::Settings,
    source::wire::{Format, decode},
    state::{Cluster, Origin},
    words::count,
};

struct Version {
    /// The resource version, then what else tells two copies apart.
    order: (u64, Time, u64),
    record: Record,
}

struct Entry {
    identity: Identity,
    latest: Version,
    /// The first version of a pod that had ended, if it is not the latest. Only that one tells how it ended.
    first_ended: Option<Box<Version>>,
    first_version: u64,
    deleted: bool,
    watched: bool,
}

pub struct Heap {
    /// Timestamps after this are not in the past.
    horizon: Time,
    pub newest: Option<Time>,
    pub kinds: BTreeSet<Kind>,
    pub omissions: Vec<String>,
    entries: IndexMap<(Kind, Uid), Entry>,
    unreadable: Option<(String, usize)>,
    kinds_with_holes: BTreeSet<Kind>,
}

impl Version {
    fn has_ended(&self) -> bool {
        matches!(&self.record, Record::Pod(pod) if pod.has_ended())
    }
}

impl Heap {
    pub fn new(horizon: Time) -> Self {
        let (kinds, kinds_with_holes) = Default::default();
        Self {
            horizon,
            newest: None,
            kinds,
            omissions: Vec::new(),
            entries: IndexMap::new(),
            unreadable: None,
            kinds_with_holes,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    /// `deleted` is `None` for an object that did not come from a watch.
    pub fn add(&mut self, kind: Kind, json: &[u8], deleted: Option<bool>) -> anyhow::Result<()> {
        let (mut newest, horizon) = (None, self.horizon);
        let decoded = decode(
            kind,
            Format::Json,
            json,
            Some(&mut |time| newest = newest.max(Some(time).filter(|time| *time <= horizon))),
        );
        let decoded = decoded.inspect_err(|_| self.kinds_with_holes.extend([kind]))?;
        self.kinds.insert(kind);
        self.newest = self.newest.max(newest);
        let number = decoded.resource_version.parse().unwrap_or(0);
        let content = if number == 0 {
            xxhash_rust::xxh3::xxh3_64(json)
        } else {
            0
        };
        let version = Version {
            order: (number, newest.unwrap_or_default(), content),
            record: decoded.record,
        };
        let entry = match self.entries.entry((kind, decoded.identity.uid)) {
            indexmap::map::Entry::Vacant(vacant) => vacant.insert(Entry {
                identity: decoded.identity,
                latest: version,
                first_ended: None,
                first_version: number,
                deleted: false,
                watched: false,
            }),
            indexmap::map::Entry::Occupied(occupied) => occupied.into_mut().merge(version),
        };
        entry.deleted |= deleted == Some(true);
        entry.watched |= deleted.is_some();
        Ok(())
    }

    pub fn note_unreadable(&mut self, place: impl FnOnce() -> String) {
        self.unreadable.get_or_insert_with(|| (place(), 0)).1 += 1;
    }

    pub fn first_unreadable(&self) -> Option<&str> {
        self.unreadable.as_ref().map(|(place, _)| &**place)
    }

    pub fn into_cluster(mut self, settings: Settings, now: Time) -> Cluster {
        let pods_watched = self
            .entries
            .values()
            .any(|entry| entry.watched && entry.identity.kind == Kind::Pod);
        let mut cluster = Cluster::new(settings, Origin::Dump, pods_watched);
        cluster.omissions = self.omissions;
        cluster
            .omissions
            .extend(self.unreadable.map(|(place, number)| {
                format!(
                    "Left out {} that could not be read, the first at {place}.",
                    count(number, "object")
                )
            }));
        // Pods come after their owners and nodes, and in the order of their births.
        self.entries.sort_unstable_by(|a, a_entry, b, b_entry| {
            (a.0, a_entry.birth(), a.1).cmp(&(b.0, b_entry.birth(), b.1))
        });
        let mut entries = self.entries.into_values().peekable();
        for kind in self.kinds {
            let feed = cluster.add_feed(kind, None);
            cluster.finish_list(feed, now);
            cluster.feed_mut(feed).has_holes = self.kinds_with_holes.contains(&kind);
            while let Some(entry) = entries.next_if(|entry| entry.identity.kind == kind) {
                let last_seen = entry.latest.order.1.min(now);
                for version in entry
                    .first_ended
                    .map(|version| *version)
                    .into_iter()
                    .chain([entry.latest])
                {
                    cluster.apply(
                        feed,
                        &entry.identity,
                        version.record,
                        version.order.1.min(now),
                    );
                }
                if entry.deleted {
                    cluster.remove(&entry.identity, last_seen);
                }
            }
        }
        cluster.notice_filtered_nodes();
        if !pods_watched {
            cluster.estimate_churn_from_events();
        }
        cluster
    }
}

impl Entry {
    fn merge(&mut self, mut version: Version) -> &mut Self {
        self.first_version = self.first_version.min(version.order.0);
        if version.order > self.latest.order {
            std::mem::swap(&mut version, &mut self.latest);
        }
        if version.has_ended()
            && version.order
                < self
                    .first_ended
                    .as_ref()
                    .map_or(self.latest.order, |first| first.order)
        {
            self.first_ended = Some(Box::new(version));
        }
        self
    }

    fn birth(&self) -> (Time, u64) {
        let created = if let Record::Pod(Pod { created, .. }) = self.latest.record {
            created
        } else {
            Time::default()
        };
        (created, self.first_version)
    }
}
