//! What the gauges show: trouble from its first second, whatever the thresholds and annotations.

use crate::model::{Name, Path, Time};

/// Terminating pods are not here: there can be too many to copy, and the pod index has all that their gauges need.
#[derive(Debug, Default)]
pub struct Measurements {
    pub nodes_not_ready: Vec<(Time, Name)>,
    pub drains_stalled: Vec<(Time, Name)>,
    pub volumes_held: Vec<(Time, HeldVolume)>,
    /// With the pod and its claim.
    pub pods_pending: Vec<(Time, (Path, Name))>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HeldVolume {
    pub pod: Path,
    pub node: Name,
    pub volume: Name,
    /// Empty when only the driver knows.
    pub holder_node: Name,
}
