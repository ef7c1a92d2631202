//! From troubles to findings: what is reported, what stems from what, and which one finding pages.

mod link;
mod report;
mod steady;

pub use report::{Finding, Report, Severity};
pub use steady::Tracker;

use crate::{detect::detect, model::Time, state::Cluster};

/// The answer for one moment, with no memory of earlier ones.
pub fn diagnose(cluster: &Cluster, now: Time) -> Report {
    Report::new(
        now,
        detect(cluster, now, &|_| false),
        &link::Memory::default(),
    )
}
