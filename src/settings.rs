//! What the pure core can be told.

use crate::model::{Name, Path, Seconds};

#[derive(Clone, Debug)]
pub struct Settings {
    pub terminating_after: Seconds,
    pub not_ready_after: Seconds,
    pub node_transition_after: Seconds,
    pub mass_outage_after: Seconds,
    pub multi_attach_after: Seconds,
    pub force_detach_after: Seconds,
    pub pending_after: Seconds,
    pub drain_after: Seconds,
    pub churn: ChurnSettings,
    pub network_daemonsets: Vec<Path>,
    pub scope: Scope,
    pub copied: CopiedLabels,
    /// For each metric.
    pub max_series: usize,
    pub series_idle: Seconds,
    pub confirm_for: Seconds,
}

#[derive(Clone, Copy, Debug)]
pub struct ChurnSettings {
    pub storm_pods: u32,
    pub storm_window: Seconds,
    pub storm_quiet: Seconds,
    pub wasted_within: Seconds,
    pub slow_loop_window: Seconds,
}

impl ChurnSettings {
    pub const STORM_WINDOWS: i64 = 3;
    pub const TURNOVER_WINDOWS: i64 = 10;

    pub fn short_life(&self) -> Seconds {
        self.slow_loop_window / 6
    }
}

/// The namespaces to report on.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Empty for all.
    pub only: Vec<Name>,
    pub except: Vec<Name>,
}

impl Scope {
    pub fn includes(&self, namespace: &Name) -> bool {
        namespace.is_empty()
            || ((self.only.is_empty() || self.only.contains(namespace))
                && !self.except.contains(namespace))
    }
}

/// The label keys that are copied onto findings.
#[derive(Clone, Debug, Default)]
pub struct CopiedLabels {
    pub pod: Vec<Name>,
    pub namespace: Vec<Name>,
    pub node: Vec<Name>,
}

impl Default for Settings {
    fn default() -> Self {
        const MINUTE: Seconds = 60;
        Self {
            terminating_after: 5 * MINUTE,
            not_ready_after: 5 * MINUTE,
            node_transition_after: 15 * MINUTE,
            mass_outage_after: 2 * MINUTE,
            multi_attach_after: 3 * MINUTE,
            force_detach_after: 8 * MINUTE,
            pending_after: 5 * MINUTE,
            drain_after: 15 * MINUTE,
            churn: ChurnSettings {
                storm_pods: 10,
                storm_window: MINUTE,
                storm_quiet: 5 * MINUTE,
                wasted_within: 2 * MINUTE,
                slow_loop_window: 60 * MINUTE,
            },
            network_daemonsets: Vec::new(),
            scope: Scope::default(),
            copied: CopiedLabels::default(),
            max_series: 2000,
            series_idle: 60 * MINUTE,
            confirm_for: 3,
        }
    }
}
