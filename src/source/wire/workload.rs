//! The kinds whose pod templates are used.

use super::{Wire, field::Text, meta::Meta, pod_spec::PodSpec, scalars::IntOrString};
use crate::model::{
    Amount, Effect, Kind, NOT_READY, Object, Record, Rolling, Shared, Spec, Toleration,
    UNREACHABLE, UNSCHEDULABLE, Workload,
};

messages! {
    Template {
        2 spec: PodSpec,
    }
    DaemonSet {
        1 metadata: Meta,
        2 spec: DaemonSetSpec,
        3 status: DaemonSetStatus,
    }
    DaemonSetSpec {
        2 template: Template,
    }
    DaemonSetStatus {
        1 current_number_scheduled: i32,
    }
    Deployment {
        1 metadata: Meta,
        2 spec: DeploymentSpec,
    }
    DeploymentSpec {
        1 replicas: Option<i32>,
        3 template: Template,
        4 strategy: Strategy,
    }
    Strategy {
        #[serde(rename = "type")] 1 name: Text,
        2 rolling_update: RollingUpdate,
    }
    RollingUpdate {
        1 max_unavailable: Option<IntOrString>,
        2 max_surge: Option<IntOrString>,
    }
    StatefulSet {
        1 metadata: Meta,
        2 spec: StatefulSetSpec,
    }
    StatefulSetSpec {
        3 template: Template,
    }
    CronJob {
        1 metadata: Meta,
        2 spec: CronJobSpec,
    }
    CronJobSpec {
        5 job_template: JobTemplate,
    }
    JobTemplate {
        2 spec: JobSpec,
    }
    JobSpec {
        6 template: Template,
    }
}

fn workload(kind: Kind, meta: &Meta, Template { spec }: &Template) -> Workload {
    Workload {
        object: Object::at(kind.into(), &meta.path()),
        spec: Shared::new(spec.reduce()),
        claims: spec.claims(None),
        cni_directory: spec.host_directory_named("cni"),
        csi_directory: spec.host_directory_named("plugins_registry"),
        replicas: 0,
        rolling: None,
    }
}

impl Wire for DaemonSet {
    fn meta(&mut self) -> &mut Meta {
        &mut self.metadata
    }

    fn reduce(&self, kind: Kind) -> Record {
        let template = &self.spec.template;
        let workload = workload(kind, &self.metadata, template);
        let tolerations = workload
            .spec
            .tolerations
            .iter()
            .cloned()
            .chain(added_by_controller(template.spec.host_network))
            .collect();
        let spec = Shared::new(Spec {
            tolerations,
            ..Spec::clone(&workload.spec)
        });
        Record::Workload(Box::new(Workload {
            spec,
            replicas: self.status.current_number_scheduled,
            ..workload
        }))
    }
}

/// The tolerations that every DaemonSet's pods get, whatever the template says.
fn added_by_controller(host_network: bool) -> impl Iterator<Item = Toleration> {
    let always = [
        (NOT_READY, Effect::NoExecute),
        (UNREACHABLE, Effect::NoExecute),
        (UNSCHEDULABLE, Effect::NoSchedule),
        ("node.kubernetes.io/disk-pressure", Effect::NoSchedule),
        ("node.kubernetes.io/memory-pressure", Effect::NoSchedule),
        ("node.kubernetes.io/pid-pressure", Effect::NoSchedule),
    ];
    let on_host =
        host_network.then_some(("node.kubernetes.io/network-unavailable", Effect::NoSchedule));
    always
        .into_iter()
        .chain(on_host)
        .map(|(key, effect)| Toleration {
            key: key.into(),
            value: None,
            effect: Some(effect),
            expires: false,
        })
}

impl Wire for Deployment {
    fn meta(&mut self) -> &mut Meta {
        &mut self.metadata
    }

    fn reduce(&self, kind: Kind) -> Record {
        let DeploymentSpec {
            replicas,
            template,
            strategy,
        } = &self.spec;
        let or_quarter = |amount: &Option<IntOrString>| {
            amount
                .as_ref()
                .map_or(Amount::Percent(25), IntOrString::amount)
        };
        let rolling = (strategy.name != "Recreate").then(|| Rolling {
            max_surge: or_quarter(&strategy.rolling_update.max_surge),
            max_unavailable: or_quarter(&strategy.rolling_update.max_unavailable),
        });
        Record::Workload(Box::new(Workload {
            replicas: replicas.unwrap_or(1),
            rolling,
            ..workload(kind, &self.metadata, template)
        }))
    }
}

impl Wire for StatefulSet {
    fn meta(&mut self) -> &mut Meta {
        &mut self.metadata
    }

    fn reduce(&self, kind: Kind) -> Record {
        Record::Workload(Box::new(workload(
            kind,
            &self.metadata,
            &self.spec.template,
        )))
    }
}

impl Wire for CronJob {
    fn meta(&mut self) -> &mut Meta {
        &mut self.metadata
    }

    fn reduce(&self, kind: Kind) -> Record {
        Record::Workload(Box::new(workload(
            kind,
            &self.metadata,
            &self.spec.job_template.spec.template,
        )))
    }
}
