//! Where a source that writes the state meets the outputs that read it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::{
    clock::Clock,
    incident::{Report, Tracker},
    model::Seconds,
    state::Cluster,
};

/// Unasked, judging takes no more than one part in this many of the time, however much is wrong.
const IDLE_SHARE: u32 = 20;
/// A report is reused for a second longer for each this many findings, so that on a bad day scrapes seldom wait for one.
const FINDINGS_A_SECOND: usize = 2000;

pub struct Hub {
    pub cluster: Arc<Mutex<Cluster>>,
    pub clock: Arc<Clock>,
    tracker: Mutex<Tracker>,
    latest: Mutex<Arc<Report>>,
    ready: AtomicBool,
}

impl Hub {
    pub fn new(cluster: Cluster) -> Arc<Self> {
        let (clock, tracker, latest, ready) = Default::default();
        Arc::new(Self {
            cluster: Arc::new(Mutex::new(cluster)),
            clock,
            tracker,
            latest,
            ready,
        })
    }

    /// Of what can be seen right now, and as of this second unless there are thousands of findings.
    pub fn report(&self) -> Arc<Report> {
        self.report_within((self.latest().findings.len() / FINDINGS_A_SECOND) as Seconds)
    }

    fn report_within(&self, age: Seconds) -> Arc<Report> {
        let mut tracker = self.tracker.lock();
        let (mut cluster, now) = (self.cluster.lock(), self.clock.now());
        if !tracker.is_up_to_date(&cluster, now - age..=now) {
            cluster.expire(now);
            tracker.update(&cluster, now);
            self.ready.fetch_or(cluster.is_synced(), Relaxed);
            *self.latest.lock() = tracker.report();
        }
        tracker.report()
    }

    /// Never waits for the state.
    pub fn latest(&self) -> Arc<Report> {
        self.latest.lock().clone()
    }

    /// Stays true while blind: that is when the status page and the metrics are needed most.
    pub fn is_ready(&self) -> bool {
        self.ready.load(Relaxed)
            || self
                .cluster
                .try_lock()
                .is_some_and(|cluster| cluster.is_synced())
    }

    /// Findings must rise and fall on time even when nobody scrapes.
    pub fn keep_judging(self: Arc<Self>) {
        thread::spawn(move || {
            loop {
                let started = Instant::now();
                self.report_within(0);
                thread::sleep((started.elapsed() * IDLE_SHARE).max(Duration::from_secs(1)));
            }
        });
    }
}
