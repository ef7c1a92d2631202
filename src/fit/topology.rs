//! The host or zone that a volume is tied to.

use std::collections::BTreeSet;

use super::placement::Bound;
use crate::model::{Affinity, Name, Operator, Reach, Requirement};

pub fn is_host_key(key: &str) -> bool {
    matches!(
        key.rsplit('/').next(),
        Some("hostname" | "node" | "nodename" | "nodeid" | "node-name")
    )
}

pub fn is_zone_key(key: &str) -> bool {
    key.ends_with("zone")
}

/// The one value that some volume allows for such a key.
pub fn pinned<'a>(volumes: &[Bound<'a>], is_key: fn(&str) -> bool) -> Option<&'a Name> {
    volumes.iter().find_map(|bound| {
        let listed = requirements(&bound.volume.reach)
            .filter(|requirement| requirement.operator == Operator::In && is_key(&requirement.key));
        let values: BTreeSet<&Name> = listed.flat_map(|requirement| &requirement.values).collect();
        values.first().copied().filter(|_| values.len() == 1)
    })
}

pub fn requirements(reach: &Reach) -> impl Iterator<Item = &Requirement> {
    reach
        .affinity
        .iter()
        .flat_map(Affinity::requirements)
        .chain(&reach.zones.0)
}
