//! The three hot paths by themselves, on the cluster benchmark's population: `cargo bench --bench micro`.

#![allow(dead_code, unused_imports)]

// The core is private, so it is compiled in here.
#[path = "../../src"]
mod product {
    pub mod detect;
    pub mod fit;
    pub mod incident;
    pub mod model;
    pub mod settings;
    pub mod state;
    pub mod words;
    pub mod source {
        pub mod wire;
    }
}
#[path = "../cluster/objects.rs"]
mod objects;
#[path = "../cluster/population.rs"]
mod population;
#[path = "../cluster/stencil.rs"]
mod stencil;

use std::collections::BTreeMap;

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use product::*;

use incident::Tracker;
use model::{Kind, Time};
use objects::PodState;
use population::{Entry, Mould, Population};
use source::wire::{Decoded, Format, decode};
use state::{Cluster, FeedId, Origin};

const PODS: usize = 50_000;
/// One pod of the population, as a real API server lists it in each format.
const POD_JSON: &[u8] = include_bytes!("pod.json");
const POD_PROTOBUF: &[u8] = include_bytes!("pod.pb");

struct Stage {
    cluster: Cluster,
    feeds: BTreeMap<Kind, FeedId>,
    now: Time,
}

impl Stage {
    fn healthy(population: &Population) -> Self {
        let mut cluster = Cluster::new(Default::default(), Origin::Live, true);
        let feeds = Kind::watched()
            .map(|kind| (kind, cluster.add_feed(kind, None)))
            .collect();
        let now = objects::ago(0).parse().unwrap();
        let mut stage = Self {
            cluster,
            feeds,
            now,
        };
        stage.put(population.healthy());
        stage
            .feeds
            .values()
            .for_each(|feed| stage.cluster.finish_list(*feed, now));
        stage
    }

    fn put(&mut self, entries: impl Iterator<Item = Entry>) {
        entries.for_each(|entry| self.apply(decoded(&entry)));
    }

    fn apply(
        &mut self,
        Decoded {
            identity, record, ..
        }: Decoded,
    ) {
        self.cluster
            .apply(self.feeds[&identity.kind], &identity, record, self.now);
    }
}

fn decoded(entry: &Entry) -> Decoded {
    let resource = entry
        .key
        .split('/')
        .nth(2)
        .unwrap()
        .replace("minions", "nodes");
    let kind = Kind::watched()
        .find(|kind| kind.resource() == resource)
        .unwrap();
    decode(kind, Format::Json, entry.value.as_bytes(), None).unwrap()
}

fn decoding(criterion: &mut Criterion) {
    // Held throughout, as a pod's siblings would hold what it shares with them.
    let sibling = decode(Kind::Pod, Format::Json, POD_JSON, None).unwrap();
    for (format, bytes) in [(Format::Protobuf, POD_PROTOBUF), (Format::Json, POD_JSON)] {
        let run = || decode(Kind::Pod, format, std::hint::black_box(bytes), None).unwrap();
        assert_eq!(run(), sibling);
        criterion.bench_function(
            &format!("decode a replica of the previous pod from {format:?}"),
            |bencher| bencher.iter(run),
        );
        criterion.bench_function(&format!("decode another pod from {format:?}"), |bencher| {
            let stranger = || {
                decode(
                    Kind::Pod,
                    Format::Json,
                    br#"{"metadata": {"name": "a"}}"#,
                    None,
                )
                .unwrap()
            };
            bencher.iter_batched(stranger, |_| run(), BatchSize::PerIteration);
        });
    }
}

fn applying(criterion: &mut Criterion) {
    let population = Population::new(PODS);
    let mut stage = Stage::healthy(&population);
    let gaps = population.newcomer(0, "brief", objects::ago(0));
    let versions = [PodState::Starting, PodState::Running, PodState::Terminating]
        .map(|state| decoded(&Mould::pod(&objects::pod(state, false)).cast(&gaps)));
    criterion.bench_function("apply the four events of a pod's life", |bencher| {
        let live = |life: [Decoded; 3]| {
            life.into_iter().for_each(|version| stage.apply(version));
            stage.cluster.remove(&versions[0].identity, stage.now);
        };
        bencher.iter_batched(|| versions.clone(), live, BatchSize::SmallInput);
    });
}

fn judging(criterion: &mut Criterion) {
    let population = Population::new(PODS);
    let (mut stage, mut tracker) = (Stage::healthy(&population), Tracker::default());
    let mut measure = |day: &str, stage: &mut Stage, findings: usize| {
        for _ in 0..2 {
            stage.now = stage.now + stage.cluster.settings.confirm_for;
            tracker.update(&stage.cluster, stage.now);
        }
        assert_eq!(tracker.report().findings.len(), findings);
        criterion.bench_function(&format!("compute the findings of {day}"), |bencher| {
            bencher.iter(|| tracker.update(&stage.cluster, stage.now));
        });
    };
    measure("an ordinary day", &mut stage, 1);

    let (nodes, pods) = (
        || population.nodes_of_first_zone(),
        || population.pods_of_first_zone(),
    );
    stage.put(population.nodes_as(false, nodes()));
    stage.put(population.pods_as(PodState::Terminating, pods()));
    stage.put(population.unschedulable(500));
    measure(
        "a bad day",
        &mut stage,
        1 + nodes().count() + pods().count() + 500,
    );
}

criterion_group!(benches, decoding, applying, judging);
criterion_main!(benches);
