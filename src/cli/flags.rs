//! The flags that several commands share.

use std::{path::PathBuf, sync::LazyLock, time::Duration};

use clap::{Args, value_parser};

use super::values::{self, Span};
use crate::{
    model::{Kind, Name, Path},
    settings::{ChurnSettings, CopiedLabels, Scope, Settings},
    source::live::{Access, Limits, Plan},
};

pub static DEFAULTS: LazyLock<Settings> = LazyLock::new(Settings::default);

#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// The kubeconfig to use [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context to use in it
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Read only this namespace; repeatable [default: all]
    #[arg(short, long, value_name = "NAME", value_delimiter = ',', value_parser = values::namespace)]
    namespace: Vec<Name>,
    /// Report nothing in this namespace; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = values::namespace)]
    exclude_namespace: Vec<Name>,
    /// Do not read this resource, and do without what needs it; repeatable
    #[arg(long, value_name = "RESOURCE", value_delimiter = ',', value_parser = values::resource)]
    skip_resource: Vec<Kind>,
    /// A network agent that mounts no CNI directory; repeatable
    #[arg(long, value_name = "NAMESPACE/NAME", value_delimiter = ',', value_parser = values::path)]
    network_daemonset: Vec<Path>,
    /// How long each watch lasts. One that is silent for a quarter longer is dead, and a list may stall for a quarter of it
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = Span::positive)]
    watch_timeout: Span,
    /// Objects in one page of a list
    #[arg(long, value_name = "NUMBER", default_value_t = 500, value_parser = value_parser!(u32).range(1..))]
    list_page_size: u32,
}

impl ClusterFlags {
    pub fn access(&self) -> Access {
        Access {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
        }
    }

    pub fn limits(&self) -> Limits {
        Limits {
            watch: self.watch_timeout.duration().max(Duration::from_secs(2)),
            page_size: self.list_page_size,
        }
    }

    pub fn plan(&self, kinds: impl Iterator<Item = Kind>, every_pod_event: bool) -> Plan {
        let mut namespaces = self.namespace.clone();
        namespaces.sort();
        namespaces.dedup();
        Plan {
            kinds: kinds
                .filter(|kind| !self.skip_resource.contains(kind))
                .collect(),
            namespaces,
            every_pod_event,
        }
    }

    pub fn narrow(&self, settings: Settings) -> Settings {
        let scope = Scope {
            only: self.namespace.clone(),
            except: self.exclude_namespace.clone(),
        };
        Settings {
            scope,
            network_daemonsets: self.network_daemonset.clone(),
            ..settings
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Findings")]
pub struct FindingFlags {
    /// How long past its grace period a pod may be Terminating
    #[arg(long, value_name = "DURATION", default_value_t = Span(DEFAULTS.terminating_after))]
    terminating_after: Span,
    /// How long a node may be not Ready
    #[arg(long, value_name = "DURATION", default_value_t = Span(DEFAULTS.not_ready_after))]
    not_ready_after: Span,
    /// The same for a node that is joining, cordoned or being removed
    #[arg(long, value_name = "DURATION", default_value_t = Span(DEFAULTS.node_transition_after))]
    node_transition_after: Span,
    /// How long nodes must be silent to count towards a mass outage
    #[arg(long, value_name = "DURATION", default_value_t = Span(DEFAULTS.mass_outage_after))]
    mass_outage_after: Span,
    /// How long a pod may wait for a volume that is attached elsewhere
    #[arg(long, value_name = "DURATION", default_value_t = Span(DEFAULTS.multi_attach_after))]
    multi_attach_after: Span,
    /// How long that stays a warning when no pod holds the volume and Kubernetes may yet force the detach
    #[arg(long, value_name = "DURATION", default_value_t = Span(DEFAULTS.force_detach_after))]
    force_detach_after: Span,
    /// How long a pod may be unschedulable where its volumes are
    #[arg(long, value_name = "DURATION", default_value_t = Span(DEFAULTS.pending_after))]
    pending_after: Span,
    /// How long a drain may go without progress
    #[arg(long, value_name = "DURATION", default_value_t = Span(DEFAULTS.drain_after))]
    drain_after: Span,
    /// Wasted pods in each of three windows that make a storm
    #[arg(long, value_name = "NUMBER", default_value_t = DEFAULTS.churn.storm_pods, value_parser = value_parser!(u32).range(1..=1_000_000))]
    storm_pods: u32,
    /// One such window. High turnover is judged over ten
    #[arg(long, value_name = "DURATION", default_value_t = Span(DEFAULTS.churn.storm_window), value_parser = Span::positive)]
    storm_window: Span,
    /// The quiet that ends a storm
    #[arg(long, value_name = "DURATION", default_value_t = Span(DEFAULTS.churn.storm_quiet), value_parser = Span::positive)]
    storm_quiet: Span,
    /// A pod that fails or is deleted this soon after its creation is wasted
    #[arg(long, value_name = "DURATION", default_value_t = Span(DEFAULTS.churn.wasted_within))]
    wasted_within: Span,
    /// The time over which a slow loop is judged. Its pods live for under a sixth of it
    #[arg(long, value_name = "DURATION", default_value_t = Span(DEFAULTS.churn.slow_loop_window), value_parser = Span::positive)]
    slow_loop_window: Span,
    /// Copy this pod label onto findings and alerts, as label_KEY; repeatable
    #[arg(long, value_name = "KEY", value_delimiter = ',', value_parser = values::name)]
    copy_pod_label: Vec<Name>,
    /// The same from the namespace, unless the pod has it
    #[arg(long, value_name = "KEY", value_delimiter = ',', value_parser = values::name)]
    copy_namespace_label: Vec<Name>,
    /// The same from the node, unless the pod or its namespace has it
    #[arg(long, value_name = "KEY", value_delimiter = ',', value_parser = values::name)]
    copy_node_label: Vec<Name>,
}

impl FindingFlags {
    pub fn settings(&self) -> Settings {
        Settings {
            terminating_after: self.terminating_after.0,
            not_ready_after: self.not_ready_after.0,
            node_transition_after: self.node_transition_after.0,
            mass_outage_after: self.mass_outage_after.0,
            multi_attach_after: self.multi_attach_after.0,
            force_detach_after: self.force_detach_after.0,
            pending_after: self.pending_after.0,
            drain_after: self.drain_after.0,
            churn: ChurnSettings {
                storm_pods: self.storm_pods,
                storm_window: self.storm_window.0,
                storm_quiet: self.storm_quiet.0,
                wasted_within: self.wasted_within.0,
                slow_loop_window: self.slow_loop_window.0,
            },
            copied: CopiedLabels {
                pod: self.copy_pod_label.clone(),
                namespace: self.copy_namespace_label.clone(),
                node: self.copy_node_label.clone(),
            },
            ..Settings::default()
        }
    }
}
