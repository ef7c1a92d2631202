//! Many nodes that go silent together are one failure, not many.

use std::collections::HashMap;

use super::{Context, zone_incident};
use crate::model::{Drainer, Mark, Name, Node, Readiness};

const FEWEST_NODES: usize = 3;
const SHARE_PERCENT: usize = 30;

#[derive(Clone, Copy, Default)]
pub struct Toll {
    /// Silent for long enough to count.
    pub lost: usize,
    pub nodes: usize,
}

impl Toll {
    fn is_outage(self) -> bool {
        self.lost >= FEWEST_NODES && self.lost * 100 >= self.nodes * SHARE_PERCENT
    }
}

#[derive(Default)]
pub struct Outages<'a> {
    cluster: Toll,
    zones: HashMap<&'a Name, Toll>,
}

pub struct Outage<'a> {
    /// `None` for the whole cluster.
    pub zone: Option<&'a Name>,
    pub toll: Toll,
}

impl Outage<'_> {
    pub fn incident(&self) -> Name {
        self.zone
            .map_or_else(|| "Cluster".into(), |zone| zone_incident(zone))
    }
}

/// A node that was joining or being removed is expected to be silent. One that was marked only afterwards counts.
fn counts(node: &Node) -> bool {
    let was_leaving = |(drainer, mark): (Drainer, Mark)| {
        drainer.removes_the_node()
            && (node.is_ready() || mark.since.is_none_or(|marked| marked <= node.since))
    };
    !node.joining && !node.drainer.is_some_and(was_leaving)
}

impl<'a> Outages<'a> {
    pub fn of(context: &Context<'a>) -> Self {
        let mut outages = Self::default();
        for node in context.cluster.nodes.iter().filter(|node| counts(node)) {
            let lost = node.readiness == Readiness::Unknown
                && context.has_lasted(node.since, context.settings.mass_outage_after);
            for toll in node
                .zone()
                .map(|zone| outages.zones.entry(zone).or_default())
                .into_iter()
                .chain([&mut outages.cluster])
            {
                toll.nodes += 1;
                toll.lost += usize::from(lost);
            }
        }
        outages
    }

    /// A node that has only just gone silent joins an outage that is already established.
    pub fn around(&self, node: &'a Node) -> Option<Outage<'a>> {
        if node.readiness != Readiness::Unknown || !counts(node) {
            return None;
        }
        let explains_the_rest =
            |toll: &Toll| toll.is_outage() && self.cluster.lost - toll.lost < FEWEST_NODES;
        if self.cluster.is_outage() && !self.zones.values().any(explains_the_rest) {
            return Some(Outage {
                zone: None,
                toll: self.cluster,
            });
        }
        let zone = node.zone()?;
        self.zones
            .get(zone)
            .filter(|toll| toll.is_outage())
            .map(|toll| Outage {
                zone: Some(zone),
                toll: *toll,
            })
    }
}
