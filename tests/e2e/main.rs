//! The real binary on a real control plane. Run these with `tests/run`.

#[path = "../lab/mod.rs"]
mod lab;

mod causes;
mod counters;
mod founding;
mod incidents;
mod stand_ins;
