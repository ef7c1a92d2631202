//! Claims, volumes, attachments and CSINodes.

use super::{
    Wire, Witness,
    field::Text,
    meta::Meta,
    scalars::{Present, Stamp, quotation},
    selector::NodeSelector,
};
use crate::model::{
    self, Affinity, BETA_REGION, BETA_ZONE, Kind, Name, Operator, REGION, Reach, Record,
    Requirement, Selector, Shared, Term, ZONE,
};

messages! {
    Claim {
        1 metadata: Meta,
        2 spec: ClaimSpec,
    }
    ClaimSpec {
        1 access_modes: Vec<Text>,
        3 volume_name: Text,
    }
    Volume {
        1 metadata: Meta,
        2 spec: VolumeSpec,
    }
    VolumeSpec {
        #[serde(flatten)] 2 source: VolumeSource,
        3 access_modes: Vec<Text>,
        9 node_affinity: VolumeAffinity,
    }
    VolumeSource {
        1 gce_persistent_disk: Option<Present>,
        2 aws_elastic_block_store: Option<Present>,
        3 host_path: Option<Present>,
        5 nfs: Option<Present>,
        8 cinder: Option<Present>,
        16 azure_disk: Option<Present>,
        20 local: Option<Present>,
        22 csi: Option<CsiSource>,
    }
    CsiSource {
        1 driver: Text,
        2 volume_handle: Text,
    }
    VolumeAffinity {
        1 required: Option<NodeSelector>,
    }
    Attachment {
        1 metadata: Meta,
        2 spec: AttachmentSpec,
        3 status: AttachmentStatus,
    }
    AttachmentSpec {
        2 source: AttachmentSource,
        3 node_name: Text,
    }
    AttachmentSource {
        1 persistent_volume_name: Text,
    }
    AttachmentStatus {
        1 attached: bool,
        3 attach_error: Option<VolumeError>,
        4 detach_error: Option<VolumeError>,
    }
    VolumeError {
        1 time: Stamp,
        2 message: Text,
    }
    CsiNode {
        1 metadata: Meta,
        2 spec: CsiNodeSpec,
    }
    CsiNodeSpec {
        1 drivers: Vec<Driver>,
    }
    Driver {
        1 name: Text,
        4 allocatable: Slots,
    }
    Slots {
        1 count: Option<i32>,
    }
}

impl Wire for Claim {
    fn meta(&mut self) -> &mut Meta {
        &mut self.metadata
    }

    fn reduce(&self, _: Kind) -> Record {
        Record::Claim(model::Claim {
            path: self.metadata.path(),
            volume: (&self.spec.volume_name).into(),
            single_pod: self
                .spec
                .access_modes
                .iter()
                .any(|mode| mode == "ReadWriteOncePod"),
            released: None,
        })
    }
}

/// An in-tree plugin, and the CSI driver that has replaced it.
struct Migration {
    plugin: &'static str,
    driver: &'static str,
    zone_key: &'static str,
}

impl VolumeSource {
    fn migration(&self) -> Option<Migration> {
        let migrations = [
            (
                &self.aws_elastic_block_store,
                "kubernetes.io/aws-ebs",
                "ebs.csi.aws.com",
                "topology.ebs.csi.aws.com/zone",
            ),
            (
                &self.gce_persistent_disk,
                "kubernetes.io/gce-pd",
                "pd.csi.storage.gke.io",
                "topology.gke.io/zone",
            ),
            (
                &self.azure_disk,
                "kubernetes.io/azure-disk",
                "disk.csi.azure.com",
                "topology.disk.csi.azure.com/zone",
            ),
            (
                &self.cinder,
                "kubernetes.io/cinder",
                "cinder.csi.openstack.org",
                "topology.cinder.csi.openstack.org/zone",
            ),
        ];
        migrations
            .into_iter()
            .find_map(|(source, plugin, driver, zone_key)| {
                source.as_ref().map(|_| Migration {
                    plugin,
                    driver,
                    zone_key,
                })
            })
    }
}

impl Migration {
    fn translate(&self, affinity: &Affinity) -> Affinity {
        let rename = |requirement: &Requirement| Requirement {
            key: match &*requirement.key {
                ZONE | BETA_ZONE => self.zone_key.into(),
                BETA_REGION => REGION.into(),
                _ => requirement.key.clone(),
            },
            ..requirement.clone()
        };
        let term = |term: &Term| Term {
            labels: Selector(term.labels.0.iter().map(rename).collect()),
            ..Term::default()
        };
        Affinity(affinity.0.iter().map(term).collect())
    }
}

impl Volume {
    fn reach(&self) -> Reach {
        let mut affinity = self
            .spec
            .node_affinity
            .required
            .as_ref()
            .map(NodeSelector::affinity);
        // The scheduler ignores matchFields on a volume.
        affinity
            .iter_mut()
            .flat_map(|affinity| &mut affinity.0)
            .for_each(|term| term.fields = Selector::default());
        let zones = [ZONE, REGION, BETA_ZONE, BETA_REGION]
            .into_iter()
            .filter_map(|key| {
                let values = self
                    .metadata
                    .labels
                    .get(key)?
                    .split("__")
                    .map(Into::into)
                    .collect();
                Some(Requirement {
                    key: key.into(),
                    operator: Operator::In,
                    values,
                })
            });
        let migration = self.spec.source.migration().zip(affinity.as_ref());
        Reach {
            translated: migration
                .map(|(migration, affinity)| (migration.plugin, migration.translate(affinity))),
            affinity,
            zones: Selector(zones.collect()),
        }
    }
}

impl Wire for Volume {
    fn meta(&mut self) -> &mut Meta {
        &mut self.metadata
    }

    fn reduce(&self, _: Kind) -> Record {
        let VolumeSpec {
            source,
            access_modes,
            ..
        } = &self.spec;
        let driver = source
            .csi
            .as_ref()
            .map(|csi| &*csi.driver)
            .or(source.migration().map(|migration| migration.driver));
        let never_attached =
            source.nfs.is_some() || source.host_path.is_some() || source.local.is_some();
        Record::Volume(model::Volume {
            name: (&self.metadata.name).into(),
            driver: driver.unwrap_or_default().into(),
            attached_as: source
                .csi
                .as_ref()
                .map(|csi| format!("kubernetes.io/csi/{}^{}", csi.driver, csi.volume_handle).into())
                .unwrap_or_default(),
            single_node: !never_attached
                && !access_modes.is_empty()
                && !access_modes.iter().any(|mode| mode.ends_with("Many")),
            reach: Shared::new(self.reach()),
        })
    }
}

impl Wire for Attachment {
    fn meta(&mut self) -> &mut Meta {
        &mut self.metadata
    }

    fn reduce(&self, _: Kind) -> Record {
        let words =
            |error: &Option<VolumeError>| error.as_ref().map(|error| quotation(&error.message));
        Record::Attachment(model::Attachment {
            name: (&self.metadata.name).into(),
            volume: (&self.spec.source.persistent_volume_name).into(),
            node: (&self.spec.node_name).into(),
            attached: self.status.attached,
            detach_requested: self.metadata.deletion_timestamp.time(),
            attach_error: words(&self.status.attach_error),
            detach_error: words(&self.status.detach_error),
        })
    }

    fn times(&self, witness: Witness) {
        self.status
            .attach_error
            .iter()
            .chain(&self.status.detach_error)
            .for_each(|error| error.time.tell(witness));
    }
}

impl Wire for CsiNode {
    fn meta(&mut self) -> &mut Meta {
        &mut self.metadata
    }

    fn reduce(&self, _: Kind) -> Record {
        let limit = |driver: &Driver| {
            Some((
                Name::from(&driver.name),
                usize::try_from(driver.allocatable.count?).ok()?,
            ))
        };
        Record::CsiNode(model::CsiNode {
            name: (&self.metadata.name).into(),
            migrated_plugins: self
                .metadata
                .annotation("storage.alpha.kubernetes.io/migrated-plugins")
                .into(),
            limits: Shared::new(self.spec.drivers.iter().filter_map(limit).collect()),
        })
    }
}
