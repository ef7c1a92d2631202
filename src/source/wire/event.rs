//! Events. The aliases are the names that `events.k8s.io/v1` gives to the same fields.

use super::{
    Wire, Witness,
    meta::{Meta, uid_or_path},
    scalars::{Stamp, quotation},
};
use crate::model::{self, Kind, Name, Path, Record, Time, Topic};

messages! {
    Event {
        #[prost(message, required, tag = 1)] metadata: Meta,
        #[prost(message, required, tag = 2)] #[serde(alias = "regarding")] involved_object: Reference,
        #[prost(string, tag = 3)] reason: String,
        #[prost(string, tag = 4)] #[serde(alias = "note")] message: String,
        #[prost(message, required, tag = 6)] #[serde(alias = "deprecatedFirstTimestamp")] first_timestamp: Stamp,
        #[prost(message, required, tag = 7)] #[serde(alias = "deprecatedLastTimestamp")] last_timestamp: Stamp,
        #[prost(int32, tag = 8)] #[serde(alias = "deprecatedCount")] count: i32,
        #[prost(message, required, tag = 10)] event_time: Stamp,
        #[prost(message, required, tag = 11)] series: Series,
    }
    Reference {
        #[prost(string, tag = 1)] kind: String,
        #[prost(string, tag = 2)] namespace: String,
        #[prost(string, tag = 3)] name: String,
        #[prost(string, tag = 4)] uid: String,
    }
    Series {
        #[prost(int32, tag = 1)] count: i32,
        #[prost(message, required, tag = 2)] last_observed_time: Stamp,
    }
}

impl Event {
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

impl Wire for Event {
    fn meta(&mut self) -> &mut Meta {
        &mut self.metadata
    }

    fn reduce(&self, _: Kind) -> Record {
        let pod = &self.involved_object;
        if pod.kind != "Pod" {
            return Record::Opaque;
        }
        let topic = Topic::of(&self.reason, &self.message);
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
                quotation(&self.message)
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
