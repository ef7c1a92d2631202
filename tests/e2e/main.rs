//! The real binary on a real control plane. Run these with `tests/run`.

#[path = "../lab/mod.rs"]
mod lab;

mod causes;
mod counters;
mod dashboards;
mod faults;
mod founding;
mod helm;
mod incidents;
mod listener;
mod paging;
mod stand_ins;
