//! Keeps the cluster up for a profiler.

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};

use crate::output::progress;
use crate::stage::{EVENTS_PER_LIFE, Stage};

pub fn run(stage: &mut Stage, events: usize) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    runtime.block_on(async {
        let mut play = signal(SignalKind::user_defined1())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let pid = std::process::id();
        println!("KUBECONFIG={}", stage.cluster.kubeconfig().display());
        println!("`kill -USR1 {pid}` plays {events} watch events. Ctrl-C or `kill {pid}` removes the cluster.");
        loop {
            tokio::select! {
                _ = play.recv() => {}
                _ = interrupt.recv() => return Ok(()),
                _ = terminate.recv() => return Ok(()),
            }
            let rate = stage.play_lives(events / EVENTS_PER_LIFE)?;
            progress(&format!("Played them at {rate:.0} a second"));
        }
    })
}
