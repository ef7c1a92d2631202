//! Kubernetes' wire formats. Each struct names only the fields that are used, once for both JSON and protobuf,
//! so everything else is skipped without being allocated.

#[macro_use]
mod field;

/// Declares structs that decode from both formats, each field after its protobuf number.
/// Every field is optional, and `null` is the same as absent.
macro_rules! messages {
    ($($name:ident $(<$borrow:lifetime>)? { $($(#[$attribute:meta])* $number:literal $field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Hash, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $(#[serde(bound = "'de: 'a")] #[doc = concat!("Borrows its text for `", stringify!($borrow), "`.")])?
        pub struct $name $(<$borrow>)? {
            $($(#[$attribute])* #[serde(deserialize_with = "crate::source::wire::scalars::or_default")] pub $field: $type,)*
        }
        numbered!($name $(<$borrow>)? { $($number $field),* });
        with_meta!($name $($field)*);
    )*};
}

/// A message that begins with `metadata` is an object.
macro_rules! with_meta {
    ($name:ident metadata $($other:ident)*) => {
        impl<'a> AsRef<crate::source::wire::meta::Meta<'a>> for $name<'a> {
            fn as_ref(&self) -> &crate::source::wire::meta::Meta<'a> {
                &self.metadata
            }
        }
    };
    ($($other:ident)*) => {};
}

mod budget;
mod event;
mod map;
mod meta;
mod node;
mod pod;
mod pod_spec;
mod scalars;
mod selector;
mod shape;
mod storage;
mod text;
mod workload;

use compact_str::CompactString;
use serde::Deserialize;

use crate::model::{Identity, Kind, Record, Time};
use field::{Field, Value};
use meta::Meta;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Protobuf,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decoded {
    pub identity: Identity,
    pub resource_version: CompactString,
    pub record: Record,
}

/// Told each time at which something in the object happened. Deadlines are left out.
pub type Witness<'a> = &'a mut dyn FnMut(Time);

trait Wire {
    fn reduce(&self, kind: Kind) -> Record;
    fn times(&self, _witness: Witness) {}
}

/// The error can quote the object, so it must stay out of the log.
pub fn decode(
    kind: Kind,
    format: Format,
    bytes: &[u8],
    witness: Option<Witness>,
) -> anyhow::Result<Decoded> {
    let decode = match kind {
        Kind::Pod => decode_as::<pod::Pod>,
        Kind::Node => decode_as::<node::Node>,
        Kind::PersistentVolumeClaim => decode_as::<storage::Claim>,
        Kind::PersistentVolume => decode_as::<storage::Volume>,
        Kind::VolumeAttachment => decode_as::<storage::Attachment>,
        Kind::CSINode => decode_as::<storage::CsiNode>,
        Kind::PodDisruptionBudget => decode_as::<budget::Budget>,
        Kind::Event => decode_as::<event::Event>,
        Kind::Namespace | Kind::ReplicaSet | Kind::Job => decode_as::<meta::MetaOnly>,
        Kind::DaemonSet => decode_as::<workload::DaemonSet>,
        Kind::Deployment => decode_as::<workload::Deployment>,
        Kind::StatefulSet => decode_as::<workload::StatefulSet>,
        Kind::CronJob => decode_as::<workload::CronJob>,
    };
    decode(kind, format, bytes, witness)
}

/// For a bookmark, and for an object whose other fields cannot be read.
pub fn decode_identity(kind: Kind, format: Format, bytes: &[u8]) -> anyhow::Result<Decoded> {
    let meta::Identified { ids } = parse(format, bytes)?;
    let meta = Meta {
        name: ids.name,
        namespace: ids.namespace,
        uid: ids.uid,
        ..Meta::default()
    };
    Ok(Decoded {
        identity: meta.identity(kind),
        resource_version: ids.resource_version.to_str().into(),
        record: Record::Opaque,
    })
}

pub fn parse<'a, W: Field<'a> + Deserialize<'a>>(
    format: Format,
    bytes: &'a [u8],
) -> anyhow::Result<W> {
    Ok(match format {
        Format::Json => serde_json::from_slice(bytes)?,
        Format::Protobuf => {
            let mut message = W::default();
            message.absorb(Value::Bytes(bytes))?;
            message
        }
    })
}

fn decode_as<'a, W: Wire + AsRef<Meta<'a>> + Field<'a> + Deserialize<'a>>(
    kind: Kind,
    format: Format,
    bytes: &'a [u8],
    witness: Option<Witness>,
) -> anyhow::Result<Decoded> {
    let object: W = parse(format, bytes)?;
    let meta = object.as_ref();
    anyhow::ensure!(!meta.name.is_empty(), "it has no metadata.name");
    if let Some(witness) = witness {
        meta.times(witness);
        object.times(witness);
    }
    Ok(Decoded {
        identity: meta.identity(kind),
        resource_version: meta.resource_version.to_str().into(),
        record: object.reduce(kind),
    })
}

messages! {
    Status {
        3 message: String,
        6 code: i32,
    }
    ListMeta {
        2 resource_version: String,
        #[serde(rename = "continue")] 3 next_page: String,
    }
}
