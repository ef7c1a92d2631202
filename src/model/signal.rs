//! The six signals.

use serde::Serialize;
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

use crate::words::count;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Display,
    EnumIter,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    NodeNotReady,
    PodTerminating,
    PodChurn,
    MultiAttach,
    VolumeAffinity,
    DrainStuck,
}

impl Signal {
    /// `3 pods stuck Terminating`
    pub fn counted(self, number: usize) -> String {
        match self {
            Signal::NodeNotReady => format!("{} not Ready", count(number, "node")),
            Signal::PodTerminating => format!("{} stuck Terminating", count(number, "pod")),
            Signal::PodChurn => format!("{} churning pods", count(number, "owner")),
            Signal::MultiAttach => format!("{} waiting for a held volume", count(number, "pod")),
            Signal::VolumeAffinity => {
                format!("{} Pending on volume affinity", count(number, "pod"))
            }
            Signal::DrainStuck => count(number, "stuck drain"),
        }
    }
}
