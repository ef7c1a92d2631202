//! The time by which ages are judged.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::model::{Seconds, Time};

/// A difference this small is rounding and transit.
const TOLERANCE: Seconds = 2;

/// This machine's clock, corrected to the API server's, since that one stamps the objects.
#[derive(Debug, Default)]
pub struct Clock {
    skew: AtomicI64,
}

impl Clock {
    pub fn local() -> Time {
        Time::from_unix(jiff::Timestamp::now().as_second())
    }

    pub fn now(&self) -> Time {
        Self::local() + self.skew.load(Relaxed)
    }

    /// The server read its clock at some moment between `asked` and now.
    pub fn compare(&self, asked: Time, server: Time) {
        let answered = Self::local();
        let agrees = |skew: Seconds| {
            (asked + (skew - TOLERANCE)..=answered + (skew + TOLERANCE)).contains(&server)
        };
        if agrees(0) {
            self.skew.store(0, Relaxed);
        } else if !agrees(self.skew.load(Relaxed)) {
            self.skew.store(server.unix() - answered.unix(), Relaxed);
        }
    }
}
