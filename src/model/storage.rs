//! Claims, volumes, their attachments, and what a node's drivers allow.

use super::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub path: Path,
    /// Empty while unbound.
    pub volume: Name,
    pub single_pod: bool,
    /// When a pod that used it was last seen to go.
    pub released: Option<Time>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    pub name: Name,
    /// The CSI driver that serves it, migrated in-tree volumes included.
    pub driver: Name,
    /// Its name in a node's `volumesAttached`.
    pub attached_as: Name,
    /// It must be attached, and only to one node at a time.
    pub single_node: bool,
    pub reach: Shared<Reach>,
}

/// The nodes from which a volume can be used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reach {
    pub affinity: Option<Affinity>,
    /// For an in-tree volume: its plugin, and the affinity that it has once translated to CSI.
    pub translated: Option<(&'static str, Affinity)>,
    /// From the volume's own zone and region labels.
    pub zones: Selector,
}

impl Reach {
    pub fn restricts(&self) -> bool {
        self.affinity.is_some() || !self.zones.0.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    pub name: Name,
    pub volume: Name,
    pub node: Name,
    pub attached: bool,
    pub detach_requested: Option<Time>,
    pub attach_error: Option<Name>,
    pub detach_error: Option<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CsiNode {
    pub name: Name,
    /// The in-tree plugins that run as CSI here, as a comma list.
    pub migrated_plugins: Name,
    /// How many volumes each driver can attach.
    pub limits: Shared<Box<[(Name, usize)]>>,
}

/// Whether a storage driver's error says that another machine has the volume.
pub fn says_volume_in_use(error: &str) -> bool {
    const PHRASES: [&str; 12] = [
        "VolumeInUse",
        "is already attached to an instance",
        "already attached to node",
        "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE",
        "is already being used by",
        "Currently in 'in-use'",
        "The resource 'volume' is in use",
        "ResourceInUse",
        "currently attached to different node",
        "already attached to a server",
        "is still being used",
        "is attached to another node",
    ];
    PHRASES.iter().any(|phrase| error.contains(phrase))
}
