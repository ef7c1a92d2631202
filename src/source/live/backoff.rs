//! Delays between retries.

use std::time::Duration;

const FIRST: Duration = Duration::from_millis(500);
/// Short enough to be right again well within 30 seconds of a fault's end.
const LONGEST: Duration = Duration::from_secs(8);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Backoff {
    pub failures: u32,
}

impl Backoff {
    /// Doubles each time. The jitter keeps replicas and watches from returning together.
    pub fn next_delay(&mut self, retry_after: Option<Duration>) -> Duration {
        let shortest = FIRST
            .saturating_mul(1 << self.failures.min(8))
            .min(LONGEST.div_f64(1.5));
        self.failures = self.failures.saturating_add(1);
        let jitter = shortest.mul_f64(fastrand::f64() / 2.0);
        shortest.max(retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER)) + jitter
    }
}
