//! One file a signal. Each looks at the cluster and says what is in trouble, why, and what it stems from.
//! Thresholds only mark a trouble as due; `incident` decides what is reported.

mod churn;
mod churn_story;
mod context;
mod drain;
mod drain_story;
pub mod gaps;
mod measurements;
mod multi_attach;
mod multi_attach_story;
mod node_not_ready;
mod outage;
mod pod_terminating;
mod pod_terminating_story;
mod trouble;
mod volume_affinity;
mod volume_room;
mod volume_topology;

use context::Context;
pub use measurements::*;
use strum::IntoEnumIterator;
pub use trouble::*;

use crate::{
    model::{Signal, Time},
    state::Cluster,
};

#[derive(Default)]
pub struct Detection {
    pub troubles: Vec<Trouble>,
    pub measurements: Measurements,
    pub gaps: Vec<String>,
}

/// `reported` says whether a subject is a finding already, which keeps a storm going through a lull.
pub fn detect(cluster: &Cluster, now: Time, reported: &dyn Fn(&Key) -> bool) -> Detection {
    let context = Context::new(cluster, now, reported);
    let mut found = Detection::default();
    for signal in Signal::iter().filter(|signal| gaps::is_on(cluster, *signal)) {
        let detector = match signal {
            Signal::NodeNotReady => node_not_ready::detect,
            Signal::PodTerminating => pod_terminating::detect,
            Signal::PodChurn => churn::detect,
            Signal::MultiAttach => multi_attach::detect,
            Signal::VolumeAffinity => volume_affinity::detect,
            Signal::DrainStuck => drain::detect,
        };
        detector(&context, &mut found);
    }
    found.troubles.retain(|trouble| {
        cluster
            .settings
            .scope
            .includes(&trouble.key.object.namespace)
    });
    found.gaps.sort();
    found.gaps.splice(0..0, gaps::for_findings(cluster));
    found
}
