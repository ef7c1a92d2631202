//! The parts of the tests' lab that the benchmark uses, with a way of waiting that suits it.

#![allow(dead_code)]

#[path = "../../tests/lab/api.rs"]
mod api;
#[path = "../../tests/lab/cluster.rs"]
mod cluster;
#[path = "../../tests/lab/metrics.rs"]
mod metrics;
#[path = "../../tests/lab/port.rs"]
mod port;
#[path = "../../tests/lab/process.rs"]
mod process;

use std::fmt::Display;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

pub use api::{Api, Object, http_agent};
pub use cluster::{ADMIN_TOKEN, Cluster, ClusterOptions};
pub use metrics::Metrics;
pub use port::Port;
pub use process::Process;

/// An API server takes minutes to load the largest cluster.
pub const LONG: Duration = Duration::from_secs(600);

/// Probes at a steady pace, since the moment of success may be the measurement.
pub fn poll<T, E: Display>(
    what: &str,
    pause: Duration,
    patience: Duration,
    mut probe: impl FnMut() -> Result<T, E>,
) -> Result<T> {
    let began = Instant::now();
    loop {
        match probe() {
            Ok(value) => return Ok(value),
            Err(seen) if began.elapsed() > patience => {
                bail!("waited {patience:?} for {what}: {seen}")
            }
            Err(_) => thread::sleep(pause),
        }
    }
}

pub fn eventually<T, E: Display>(what: &str, probe: impl FnMut() -> Result<T, E>) -> T {
    poll(what, Duration::from_millis(200), LONG, probe).unwrap()
}
