//! What `diagnose` and `preflight` look at: dumps, or the live cluster once.

use std::{fmt, path::PathBuf, sync::Arc, time::Duration};

use anyhow::bail;
use clap::Args;
use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use parking_lot::Mutex;

use super::{flags::ClusterFlags, print::Format, runtime, values};
use crate::{
    clock::Clock,
    model::{Kind, Minor, Name, Time},
    settings::Settings,
    source::{
        dump::{self, Heap},
        live::{self, Connection},
    },
    state::{Cluster, Origin, Sight},
    words::list,
};

#[derive(Args)]
pub struct Input {
    /// Read a dump instead of the cluster: a JSON or YAML file, a folder, or - for standard input; repeatable
    #[arg(short, long, value_name = "PATH", num_args = 1..)]
    filename: Vec<PathBuf>,
    /// Judge the dumps as of this time [default: their newest past timestamp]
    #[arg(long, value_name = "RFC3339", requires = "filename", value_parser = values::time)]
    now: Option<Time>,
    /// The form of the report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: Format,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub struct Snapshot {
    pub cluster: Cluster,
    pub now: Time,
    pub control_plane: Option<Minor>,
    /// Says what was read, and as of when.
    pub source: String,
}

impl Input {
    pub fn read(
        &self,
        settings: Settings,
        kinds: impl Iterator<Item = Kind>,
    ) -> anyhow::Result<Snapshot> {
        let settings = self.cluster.narrow(settings);
        let mut snapshot = if self.filename.is_empty() {
            runtime()?.block_on(self.list(settings, kinds))
        } else {
            self.read_dumps(settings)
        }?;
        note_empty_namespaces(&mut snapshot.cluster);
        Ok(snapshot)
    }

    fn read_dumps(&self, settings: Settings) -> anyhow::Result<Snapshot> {
        let mut heap = Heap::new(self.now.unwrap_or_default().max(Clock::local()));
        let incomplete = dump::read(
            &self.filename,
            &mut heap,
            &progress("{spinner} reading {bytes}{of_total} {wide_bar}")?,
        )?;
        let (now, why) = match (self.now, heap.newest) {
            (Some(now), _) => (now, ""),
            (None, Some(newest)) => (newest, ", its newest timestamp (--now gives another)"),
            (None, None) => (Clock::local(), ", since it has no past timestamp"),
        };
        let mut cluster = heap.into_cluster(settings, now);
        for feed in &mut cluster.feeds {
            feed.has_holes |= incomplete.contains(&feed.kind);
        }
        Ok(Snapshot {
            cluster,
            now,
            control_plane: None,
            source: format!("The dump is judged as of {now}{why}."),
        })
    }

    async fn list(
        &self,
        settings: Settings,
        kinds: impl Iterator<Item = Kind>,
    ) -> anyhow::Result<Snapshot> {
        let spinner = progress("{spinner} listing the cluster, {elapsed}")?;
        spinner.enable_steady_tick(Duration::from_millis(120));
        let connection = Connection::new(self.cluster.access(), Arc::default()).await?;
        let control_plane = connection.first_contact().await?;
        let shared = Arc::new(Mutex::new(Cluster::new(
            settings.clone(),
            Origin::Live,
            false,
        )));
        live::list(
            &connection,
            &shared,
            &self.cluster.plan(kinds, true),
            self.cluster.limits(),
        )
        .await;
        let mut cluster = std::mem::replace(
            &mut *shared.lock(),
            Cluster::new(settings, Origin::Live, false),
        );
        // Without its main kinds, "nothing found" would be a lie that a script believes.
        for feed in cluster
            .feeds
            .iter()
            .filter(|feed| matches!(feed.kind, Kind::Pod | Kind::Node))
        {
            match &feed.sight {
                Sight::Stale(fault) => bail!(
                    "cannot list {} ({fault}); try again, or diagnose a dump with -f",
                    feed.kind.resource()
                ),
                Sight::Forbidden if !cluster.sees(Kind::Pod) && !cluster.sees(Kind::Node) => {
                    bail!(
                        "listing {} is forbidden; use credentials that can read them, or name your namespace with -n",
                        feed.kind.resource()
                    )
                }
                _ => {}
            }
        }
        let now = connection.clock.now();
        cluster.recount_churn_without_a_watch(now);
        Ok(Snapshot {
            cluster,
            now,
            control_plane,
            source: format!("The cluster is judged as of {now}."),
        })
    }
}

/// A mistyped `-n` would otherwise read as a healthy namespace.
fn note_empty_namespaces(cluster: &mut Cluster) {
    let is_unknown = |namespace: &&Name| {
        cluster.sees(Kind::Pod)
            && cluster.namespaces.get(namespace).is_none()
            && cluster
                .pods
                .iter()
                .all(|pod| pod.shape.namespace != **namespace)
    };
    let unknown = list(cluster.settings.scope.only.iter().filter(is_unknown));
    if !unknown.is_empty() {
        let gap = format!("No pod is in the namespace {unknown}: check the name given to -n.");
        cluster.omissions.push(gap);
    }
}

/// Drawn only on a terminal, and wiped at the end.
fn progress(template: &str) -> anyhow::Result<ProgressBar> {
    let of_total = |state: &ProgressState, out: &mut dyn fmt::Write| {
        if let Some(total) = state.len() {
            let _ = write!(out, " of {}", HumanBytes(total));
        }
    };
    Ok(ProgressBar::no_length()
        .with_style(ProgressStyle::with_template(template)?.with_key("of_total", of_total))
        .with_finish(ProgressFinish::AndClear))
}
