//! Any record, on its way from a source into the cluster state.

use super::*;

#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    Pod(Pod),
    Node(Box<Node>),
    Claim(Claim),
    Volume(Volume),
    Attachment(Attachment),
    CsiNode(CsiNode),
    Budget(Box<Budget>),
    Namespace(Namespace),
    ReplicaSet(Link),
    Job(Link),
    Workload(Box<Workload>),
    Event(Event),
    /// It exists, but says nothing that is used, or could not be read.
    Opaque,
}

/// Enough to find a stored record.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub kind: Kind,
    pub uid: Uid,
    /// Empty for pods and events, which are found by UID.
    pub path: Path,
}
