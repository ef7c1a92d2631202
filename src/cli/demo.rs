//! `kubesnag demo`

use clap::Args;

use super::{
    Outcome,
    daemon::{DaemonFlags, until_told_to_stop},
    flags::FindingFlags,
    print::{Format, print},
    runtime,
};
use crate::{
    demo::Replay,
    hub::Hub,
    state::{Cluster, Origin},
};

#[derive(Args)]
pub struct Demo {
    #[command(flatten)]
    daemon: DaemonFlags,
    #[command(flatten)]
    findings: FindingFlags,
}

impl Demo {
    pub fn run(&self) -> anyhow::Result<Outcome> {
        let hub = Hub::new(Cluster::new(
            self.daemon.tune(self.findings.settings()),
            Origin::Live,
            true,
        ));
        let daemon = self.daemon.prepare(&hub, "127.0.0.1:10187")?;
        until_told_to_stop(runtime()?, async {
            let replay = Replay::begin(&mut hub.cluster.lock(), hub.clock.now())?;
            tokio::spawn(replay.go_on(hub.cluster.clone(), hub.clock.clone()));
            let (report, url) = (hub.report(), daemon.start()?);
            print(Format::Text, &report, |terminal| {
                terminal.report(&report, "Five recorded incidents, moved to the present.")?;
                writeln!(
                    terminal.out,
                    "\nStatus page: {url}/\nMetrics:     {url}/metrics\nCtrl-C ends the demo."
                )
            })
        })
    }
}
