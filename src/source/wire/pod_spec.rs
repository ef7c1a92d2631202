//! The pod spec, of a pod or of a template.

use std::collections::BTreeMap;

use super::{
    scalars::{Present, Quantity, resources},
    selector::{NodeSelector, selector},
};
use crate::model::{self, Name, Resources, Spec};

messages! {
    PodSpec {
        #[prost(message, repeated, tag = 1)] volumes: Vec<Volume>,
        #[prost(message, repeated, tag = 2)] containers: Vec<Container>,
        #[prost(string, tag = 3)] restart_policy: String,
        #[prost(btree_map = "string, string", tag = 7)] node_selector: BTreeMap<String, String>,
        #[prost(string, tag = 10)] node_name: String,
        #[prost(bool, tag = 11)] host_network: bool,
        #[prost(message, required, tag = 18)] affinity: Affinity,
        #[prost(message, repeated, tag = 20)] init_containers: Vec<Container>,
        #[prost(message, repeated, tag = 22)] tolerations: Vec<Toleration>,
        #[prost(btree_map = "string, message", tag = 32)] overhead: BTreeMap<String, Quantity>,
        #[prost(message, repeated, tag = 33)] topology_spread_constraints: Vec<Spread>,
        #[prost(message, repeated, tag = 39)] resource_claims: Vec<Present>,
        #[prost(message, required, tag = 40)] resources: Requirements,
    }
    Container {
        #[prost(string, tag = 1)] name: String,
        #[prost(message, repeated, tag = 6)] ports: Vec<Port>,
        #[prost(message, required, tag = 8)] resources: Requirements,
        #[prost(string, tag = 24)] restart_policy: String,
    }
    Port {
        #[prost(int32, tag = 2)] host_port: i32,
    }
    Requirements {
        #[prost(btree_map = "string, message", tag = 2)] requests: BTreeMap<String, Quantity>,
    }
    Volume {
        #[prost(string, tag = 1)] name: String,
        #[prost(message, required, tag = 2)] #[serde(flatten)] source: VolumeSource,
    }
    VolumeSource {
        #[prost(message, optional, tag = 1)] host_path: Option<HostPath>,
        #[prost(message, optional, tag = 3)] gce_persistent_disk: Option<Present>,
        #[prost(message, optional, tag = 4)] aws_elastic_block_store: Option<Present>,
        #[prost(message, optional, tag = 7)] nfs: Option<Present>,
        #[prost(message, optional, tag = 8)] iscsi: Option<Present>,
        #[prost(message, optional, tag = 9)] glusterfs: Option<Present>,
        #[prost(message, optional, tag = 10)] persistent_volume_claim: Option<ClaimSource>,
        #[prost(message, optional, tag = 11)] rbd: Option<Present>,
        #[prost(message, optional, tag = 12)] flex_volume: Option<Present>,
        #[prost(message, optional, tag = 13)] cinder: Option<Present>,
        #[prost(message, optional, tag = 14)] cephfs: Option<Present>,
        #[prost(message, optional, tag = 17)] fc: Option<Present>,
        #[prost(message, optional, tag = 18)] azure_file: Option<Present>,
        #[prost(message, optional, tag = 22)] azure_disk: Option<Present>,
        #[prost(message, optional, tag = 28)] csi: Option<Present>,
        #[prost(message, optional, tag = 29)] ephemeral: Option<Present>,
    }
    HostPath {
        #[prost(string, tag = 1)] path: String,
    }
    ClaimSource {
        #[prost(string, tag = 1)] claim_name: String,
    }
    Toleration {
        #[prost(string, tag = 1)] key: String,
        #[prost(string, tag = 2)] operator: String,
        #[prost(string, tag = 3)] value: String,
        #[prost(string, tag = 4)] effect: String,
        #[prost(int64, optional, tag = 5)] toleration_seconds: Option<i64>,
    }
    Affinity {
        #[prost(message, required, tag = 1)] node_affinity: NodeAffinity,
        #[prost(message, required, tag = 2)] pod_affinity: PodAffinity,
        #[prost(message, required, tag = 3)] pod_anti_affinity: PodAffinity,
    }
    NodeAffinity {
        #[prost(message, optional, tag = 1)] #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")] required: Option<NodeSelector>,
    }
    PodAffinity {
        #[prost(message, repeated, tag = 1)] #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")] required: Vec<Present>,
    }
    Spread {
        #[prost(string, tag = 3)] when_unsatisfiable: String,
    }
}

impl PodSpec {
    pub fn reduce(&self) -> Spec {
        Spec {
            task: matches!(&*self.restart_policy, "Never" | "OnFailure"),
            sidecar: self
                .init_containers
                .iter()
                .find(|container| container.is_sidecar())
                .map(|container| (&container.name).into()),
            remote_volume: self
                .volumes
                .iter()
                .find_map(|volume| volume.source.remote_type()),
            tolerations: self.tolerations.iter().map(Toleration::reduce).collect(),
            node_selector: selector(&self.node_selector, &[]),
            affinity: self
                .affinity
                .node_affinity
                .required
                .as_ref()
                .map(NodeSelector::affinity),
            requests: self.requests(),
            unmodelled: self.unmodelled(),
        }
    }

    /// An ephemeral volume's claim is named after the pod, so a template has none.
    pub fn claims(&self, pod: Option<&str>) -> Box<[Name]> {
        let claim = |volume: &Volume| match (
            &volume.source.persistent_volume_claim,
            &volume.source.ephemeral,
        ) {
            (Some(claim), _) => Some((&claim.claim_name).into()),
            (None, Some(_)) => Some(format!("{}-{}", pod?, volume.name).into()),
            (None, None) => None,
        };
        let mut claims: Vec<Name> = self.volumes.iter().filter_map(claim).collect();
        claims.sort();
        claims.dedup();
        claims.into()
    }

    pub fn host_directory_named(&self, segment: &str) -> Option<Name> {
        let mut paths = self
            .volumes
            .iter()
            .filter_map(|volume| Some(&volume.source.host_path.as_ref()?.path));
        paths
            .find(|path| path.split('/').any(|part| part == segment))
            .map(Into::into)
    }

    /// What the scheduler reserves: the larger of the running set and the worst moment of start-up, plus overhead.
    fn requests(&self) -> Resources {
        let (mut running, mut start_up) = (Resources::default(), Resources::default());
        for container in &self.init_containers {
            let mut requests = resources(&container.resources.requests);
            if container.is_sidecar() {
                running.add(&requests);
            } else {
                requests.add(&running);
                start_up.raise_to(&requests);
            }
        }
        for container in &self.containers {
            running.add(&resources(&container.resources.requests));
        }
        running.raise_to(&start_up);
        running.raise_to(&resources(&self.resources.requests));
        running.add(&resources(&self.overhead));
        running
    }

    fn unmodelled(&self) -> Box<[&'static str]> {
        let constraints = [
            (
                "pod affinity",
                !self.affinity.pod_affinity.required.is_empty(),
            ),
            (
                "pod anti-affinity",
                !self.affinity.pod_anti_affinity.required.is_empty(),
            ),
            (
                "topology spread",
                self.topology_spread_constraints
                    .iter()
                    .any(|spread| spread.when_unsatisfiable == "DoNotSchedule"),
            ),
            (
                "host ports",
                self.containers
                    .iter()
                    .flat_map(|container| &container.ports)
                    .any(|port| port.host_port != 0),
            ),
            ("resource claims", !self.resource_claims.is_empty()),
        ];
        constraints
            .into_iter()
            .filter_map(|(name, present)| present.then_some(name))
            .collect()
    }
}

impl Container {
    fn is_sidecar(&self) -> bool {
        self.restart_policy == "Always"
    }
}

impl VolumeSource {
    fn remote_type(&self) -> Option<&'static str> {
        let types = [
            ("csi", &self.csi),
            ("nfs", &self.nfs),
            ("iscsi", &self.iscsi),
            ("glusterfs", &self.glusterfs),
            ("rbd", &self.rbd),
            ("flexVolume", &self.flex_volume),
            ("cinder", &self.cinder),
            ("cephfs", &self.cephfs),
            ("fc", &self.fc),
            ("azureFile", &self.azure_file),
            ("azureDisk", &self.azure_disk),
            ("gcePersistentDisk", &self.gce_persistent_disk),
            ("awsElasticBlockStore", &self.aws_elastic_block_store),
        ];
        types
            .into_iter()
            .find_map(|(name, source)| source.as_ref().map(|_| name))
    }
}

impl Toleration {
    fn reduce(&self) -> model::Toleration {
        model::Toleration {
            key: (&self.key).into(),
            value: (self.operator != "Exists").then(|| (&self.value).into()),
            effect: self.effect.parse().ok(),
            expires: self.toleration_seconds.is_some(),
        }
    }
}
