//! Seeded fuzzing of the parsers that are kubesnag's own.
//! For a longer hunt: `PROPTEST_CASES=100000 PROPTEST_RNG_SEED=7 cargo test --lib fuzz`.

mod dumps;
mod frames;
mod json_stream;
mod objects;
mod values;

use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::Value;

fn config() -> ProptestConfig {
    let given = ProptestConfig::default();
    ProptestConfig {
        rng_seed: match given.rng_seed {
            RngSeed::Random => RngSeed::Fixed(1),
            seed => seed,
        },
        failure_persistence: None,
        ..given
    }
}

/// Words that mean something to JSON, YAML or the reader.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "items", "kind", "apiVersion", "metadata", "type", "object", "List", "Pod", "PodList", "ADDED", "null", "true", "~",
    "007", "-1", "1e3", "\"", "\\", "{", "}", "[", "]", ",", ":", ": ", "- ", "? ", "#", "'", "|", ">", "<<", "&a ", "*a",
    "!!str ", " ", "\n", "\r\n", "\t", "---", "...", "==== START logs", "==== END logs", "é", "\u{feff}",
];

fn text() -> impl Strategy<Value = String> {
    prop_oneof![
        3 => vec(prop::sample::select(WORDS), 0..4).prop_map(|words| words.concat()),
        1 => vec(any::<char>(), 0..6).prop_map(String::from_iter),
    ]
}

/// It has no fractions, which no field that is read can hold.
fn json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// Overwrites, inserts and deletes a few bytes.
fn damaged(whole: impl Strategy<Value = Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let patch = prop_oneof![text().prop_map(String::into_bytes), vec(any::<u8>(), 0..3)];
    (whole, vec((any::<Index>(), 0..4_usize, patch), 0..4)).prop_map(|(mut bytes, edits)| {
        for (at, removed, patch) in edits {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + removed), patch);
        }
        bytes
    })
}

/// The lengths of successive reads, which repeat.
fn chunking() -> impl Strategy<Value = Vec<usize>> {
    vec(1..24_usize, 1..5)
}

const AT_ONCE: &[usize] = &[usize::MAX];

fn chunks<'a>(mut bytes: &'a [u8], lengths: &'a [usize]) -> impl Iterator<Item = &'a [u8]> {
    lengths.iter().cycle().map_while(move |length| {
        let chunk = bytes.split_off(..bytes.len().min(*length));
        chunk.filter(|chunk| !chunk.is_empty())
    })
}
