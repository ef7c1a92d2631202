//! Claims, volumes, attachments and CSINodes.

use super::{
    Wire, Witness,
    meta::Meta,
    scalars::{Present, Stamp, quotation},
    selector::NodeSelector,
    text::Text,
};
use crate::model::{
    self, Affinity, BETA_REGION, BETA_ZONE, Kind, Name, Operator, REGION, Reach, Record,
    Requirement, Selector, Shared, Term, ZONE,
};

messages! {
    Claim<'a> {
        1 metadata: Meta<'a>,
        2 spec: ClaimSpec<'a>,
    }
    ClaimSpec<'a> {
        1 access_modes: Vec<Text<'a>>,
        3 volume_name: Text<'a>,
    }
    Volume<'a> {
        1 metadata: Meta<'a>,
        2 spec: VolumeSpec<'a>,
    }
    VolumeSpec<'a> {
        #[serde(flatten)] 2 source: VolumeSource<'a>,
        3 access_modes: Vec<Text<'a>>,
        9 node_affinity: VolumeAffinity<'a>,
    }
    VolumeSource<'a> {
        1 gce_persistent_disk: Option<Present>,
        2 aws_elastic_block_store: Option<Present>,
        3 host_path: Option<Present>,
        5 nfs: Option<Present>,
        8 cinder: Option<Present>,
        16 azure_disk: Option<Present>,
        20 local: Option<Present>,
        22 csi: Option<CsiSource<'a>>,
    }
    CsiSource<'a> {
        1 driver: Text<'a>,
        2 volume_handle: Text<'a>,
    }
    VolumeAffinity<'a> {
        1 required: Option<NodeSelector<'a>>,
    }
    Attachment<'a> {
        1 metadata: Meta<'a>,
        2 spec: AttachmentSpec<'a>,
        3 status: AttachmentStatus<'a>,
    }
    AttachmentSpec<'a> {
        2 source: AttachmentSource<'a>,
        3 node_name: Text<'a>,
    }
    AttachmentSource<'a> {
        1 persistent_volume_name: Text<'a>,
    }
    AttachmentStatus<'a> {
        1 attached: bool,
        3 attach_error: Option<VolumeError<'a>>,
        4 detach_error: Option<VolumeError<'a>>,
    }
    VolumeError<'a> {
        1 time: Stamp,
        2 message: Text<'a>,
    }
    CsiNode<'a> {
        1 metadata: Meta<'a>,
        2 spec: CsiNodeSpec<'a>,
    }
    CsiNodeSpec<'a> {
        1 drivers: Vec<Driver<'a>>,
    }
    Driver<'a> {
        1 name: Text<'a>,
        4 allocatable: Slots,
    }
    Slots {
        1 count: Option<i32>,
    }
}

impl Wire for Claim<'_> {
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

impl VolumeSource<'_> {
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

impl Volume<'_> {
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
                    .to_str()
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

impl Wire for Volume<'_> {
    fn reduce(&self, _: Kind) -> Record {
        let VolumeSpec {
            source,
            access_modes,
            ..
        } = &self.spec;
        let driver = source
            .csi
            .as_ref()
            .map(|csi| Name::from(&csi.driver))
            .or(source.migration().map(|migration| migration.driver.into()));
        let never_attached =
            source.nfs.is_some() || source.host_path.is_some() || source.local.is_some();
        Record::Volume(model::Volume {
            name: (&self.metadata.name).into(),
            driver: driver.unwrap_or_default(),
            attached_as: source
                .csi
                .as_ref()
                .map(|csi| format!("kubernetes.io/csi/{}^{}", csi.driver, csi.volume_handle).into())
                .unwrap_or_default(),
            single_node: !never_attached
                && !access_modes.is_empty()
                && !access_modes
                    .iter()
                    .any(|mode| mode.to_str().ends_with("Many")),
            reach: Shared::new(self.reach()),
        })
    }
}

impl Wire for Attachment<'_> {
    fn reduce(&self, _: Kind) -> Record {
        let words = |error: &Option<VolumeError>| {
            error
                .as_ref()
                .map(|error| quotation(&error.message.to_str()))
        };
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

impl Wire for CsiNode<'_> {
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
                .as_ref()
                .into(),
            limits: Shared::new(self.spec.drivers.iter().filter_map(limit).collect()),
        })
    }
}
