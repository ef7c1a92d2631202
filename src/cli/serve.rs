//! `kubesnag serve`

use clap::Args;

use super::{
    Outcome,
    daemon::{DaemonFlags, until_told_to_stop},
    flags::{ClusterFlags, FindingFlags},
    runtime,
};
use crate::{
    hub::Hub,
    model::Kind,
    source::live::{self, Connection},
    state::{Cluster, Origin},
};

#[derive(Args)]
pub struct Serve {
    /// Keep trying if the API server cannot be reached at start-up, as is the default in a pod
    #[arg(long)]
    wait_for_cluster: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    daemon: DaemonFlags,
    #[command(flatten)]
    findings: FindingFlags,
}

impl Serve {
    pub fn run(&self) -> anyhow::Result<Outcome> {
        let settings = self
            .daemon
            .tune(self.cluster.narrow(self.findings.settings()));
        let hub = Hub::new(Cluster::new(settings, Origin::Live, true));
        let daemon = self.daemon.prepare(&hub, ":10187")?;
        until_told_to_stop(runtime()?, async {
            let connection = Connection::new(self.cluster.access(), hub.clock.clone()).await?;
            if !self.wait_for_cluster && !connection.in_cluster {
                connection.first_contact().await?;
            }
            live::watch(
                &connection,
                &hub.cluster,
                &self.cluster.plan(Kind::watched(), false),
                self.cluster.limits(),
            );
            daemon.start().map(drop)
        })
    }
}
