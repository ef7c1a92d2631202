//! The real binary on a real control plane. Run these with `tests/run`.

#[path = "../lab/mod.rs"]
mod lab;

mod stand_ins;
