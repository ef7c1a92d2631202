//! Where records come from, and how far each source can be trusted.

use crate::model::{Kind, Name, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FeedId(pub(super) u32);

/// Which list of which feed last vouched for a record.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    feed: FeedId,
    list: u32,
}

impl Stamp {
    pub fn supersedes(self, other: Stamp) -> bool {
        self.feed == other.feed && self.list != other.list
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sight {
    /// The first list is under way.
    Awaited,
    Current,
    /// With what went wrong.
    Stale(String),
    Forbidden,
}

/// One list and watch, or one kind in a dump.
#[derive(Clone, Debug)]
pub struct Feed {
    pub kind: Kind,
    /// `None` for the whole cluster.
    pub namespace: Option<Name>,
    pub sight: Sight,
    /// A list has completed, so whatever appears from now on is a change.
    pub listed: bool,
    pub last_contact: Option<Time>,
    pub errors: u64,
    pub relists: u64,
    pub undecodable: u64,
    /// An object was skipped since the latest list began.
    pub has_holes: bool,
    pub(super) stamp: Stamp,
}

impl Feed {
    pub(super) fn new(id: FeedId, kind: Kind, namespace: Option<Name>) -> Self {
        let stamp = Stamp { feed: id, list: 0 };
        Self {
            kind,
            namespace,
            sight: Sight::Awaited,
            listed: false,
            last_contact: None,
            errors: 0,
            relists: 0,
            undecodable: 0,
            has_holes: false,
            stamp,
        }
    }

    pub fn begin_list(&mut self) {
        self.stamp.list = self.stamp.list.wrapping_add(1);
        self.has_holes = false;
    }

    pub fn note_undecodable(&mut self) {
        self.undecodable += 1;
        self.has_holes = true;
    }

    pub fn has_records(&self) -> bool {
        self.listed && self.sight != Sight::Forbidden
    }
}
