//! Events. The aliases are the names that `events.k8s.io/v1` gives to the same fields.

use super::{
    Wire, Witness,
    meta::{Meta, uid_or_path},
    scalars::{Stamp, quotation},
    text::Text,
};
use crate::model::{self, Kind, Name, Path, Record, Time, Topic};

messages! {
    Event<'a> {
        1 metadata: Meta<'a>,
        #[serde(alias = "regarding")] 2 involved_object: Reference<'a>,
        3 reason: Text<'a>,
        #[serde(alias = "note")] 4 message: Text<'a>,
        #[serde(alias = "deprecatedFirstTimestamp")] 6 first_timestamp: Stamp,
        #[serde(alias = "deprecatedLastTimestamp")] 7 last_timestamp: Stamp,
        #[serde(alias = "deprecatedCount")] 8 count: i32,
        10 event_time: Stamp,
        11 series: Series,
    }
    Reference<'a> {
        1 kind: Text<'a>,
        2 namespace: Text<'a>,
        3 name: Text<'a>,
        4 uid: Text<'a>,
    }
    Series {
        1 count: i32,
        2 last_observed_time: Stamp,
    }
}

impl Event<'_> {
    fn first_set(&self, stamps: &[Stamp]) -> Time {
        stamps
            .iter()
            .find_map(|stamp| stamp.time())
            .unwrap_or(self.metadata.created())
    }

    fn last_seen(&self) -> Time {
        self.first_set(&[
            self.series.last_observed_time,
            self.last_timestamp,
            self.event_time,
        ])
    }
}

impl Wire for Event<'_> {
    fn reduce(&self, _: Kind) -> Record {
        let pod = &self.involved_object;
        if pod.kind != "Pod" {
            return Record::Opaque;
        }
        let topic = Topic::of(&self.reason.to_str(), &self.message.to_str());
        Record::Event(model::Event {
            uid: self.metadata.uid(),
            pod: Path {
                namespace: (&pod.namespace).into(),
                name: (&pod.name).into(),
            },
            pod_uid: uid_or_path(&pod.uid, &pod.namespace, &pod.name),
            topic,
            reason: (&self.reason).into(),
            message: if topic == Topic::Other {
                Name::default()
            } else {
                quotation(&self.message.to_str())
            },
            count: self.series.count.max(self.count).max(1).unsigned_abs(),
            first: self.first_set(&[self.first_timestamp, self.event_time]),
            last: self.last_seen(),
        })
    }

    fn times(&self, witness: Witness) {
        witness(self.last_seen());
    }
}
