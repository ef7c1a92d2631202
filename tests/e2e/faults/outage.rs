//! The real API server dies or freezes, with no proxy in between.

use super::Stage;
use crate::lab::{Cluster, ClusterOptions};

#[test]
fn a_restart_of_the_api_server_loses_no_finding_and_no_count() {
    let mut cluster = Cluster::start(ClusterOptions::bare());
    let stage = Stage::new(&cluster, "restarted");
    let watched = stage.watch_with(&stage.direct, &[]);

    cluster.stop_api_server();
    watched.expect_blind();
    cluster.start_api_server();
    watched.change_pods();
    watched.expect_recovery();
}

#[test]
fn a_frozen_api_server_is_noticed() {
    let cluster = Cluster::start(ClusterOptions::bare());
    let stage = Stage::new(&cluster, "frozen");
    let watched = stage.watch_with(&stage.direct, &[]);

    cluster.api_server().signal("STOP");
    watched.expect_blind();
    cluster.api_server().signal("CONT");
    watched.change_pods();
    watched.expect_recovery();
}
