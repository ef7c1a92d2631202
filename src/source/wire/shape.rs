//! What a pod shares with its replicas. A list is sorted by name, so most pods can take it from the one before.

use std::{
    cell::RefCell,
    hash::{Hash, Hasher},
};

use super::{
    map::Map,
    meta::{Meta, OwnerReference},
    pod_spec::PodSpec,
    text::Text,
};
use crate::model::{Ignored, Name, Shape, Shared};

/// All that a shape is made from.
#[derive(Hash)]
struct Recipe<'a> {
    namespace: &'a Text<'a>,
    generate_name: &'a Text<'a>,
    owner: Option<&'a OwnerReference<'a>>,
    labels: &'a Map<'a, Text<'a>>,
    claims: Box<[Name]>,
    spec: &'a PodSpec<'a>,
    ignored: Ignored,
    mirror: bool,
    do_not_disrupt: bool,
}

/// Keeps what it is given to hash, so two recipes compare exactly although the first one's text is gone.
#[derive(Default, PartialEq)]
struct Transcript(Vec<u8>);

thread_local! {
    static LATEST: RefCell<(Transcript, Shared<Shape>)> = RefCell::default();
}

pub fn shape(meta: &Meta, spec: &PodSpec) -> Shared<Shape> {
    let recipe = Recipe::of(meta, spec);
    LATEST.with_borrow_mut(|(previous, shape)| {
        let mut transcript = Transcript(Vec::with_capacity(previous.0.len()));
        recipe.hash(&mut transcript);
        if transcript != *previous {
            (*previous, *shape) = (transcript, Shared::new(recipe.follow()));
        }
        shape.clone()
    })
}

impl<'a> Recipe<'a> {
    fn of(meta: &'a Meta, spec: &'a PodSpec) -> Self {
        let mirror = meta
            .annotations
            .get("kubernetes.io/config.mirror")
            .is_some();
        Self {
            namespace: &meta.namespace,
            generate_name: &meta.generate_name,
            owner: meta.owner().filter(|_| !mirror),
            labels: &meta.labels,
            claims: spec.claims(Some(&meta.name)),
            spec,
            ignored: meta.ignored(),
            mirror,
            do_not_disrupt: ["karpenter.sh/do-not-disrupt", "karpenter.sh/do-not-evict"]
                .iter()
                .any(|key| meta.annotation(key) == "true"),
        }
    }

    fn follow(self) -> Shape {
        let mut spec = self.spec.reduce();
        if self.claims.is_empty() {
            // Only pods with claims are ever placed, and a DaemonSet gives each pod an affinity of its own.
            spec.affinity = None;
        }
        Shape {
            namespace: self.namespace.into(),
            name_prefix: match self.owner {
                None => self.generate_name.into(),
                Some(_) => Name::default(),
            },
            owner: self.owner.map(OwnerReference::reduce),
            labels: self.labels.iter().collect(),
            claims: self.claims,
            spec: Shared::new(spec),
            ignored: self.ignored,
            mirror: self.mirror,
            do_not_disrupt: self.do_not_disrupt,
        }
    }
}

impl Hasher for Transcript {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0)
    }
}
