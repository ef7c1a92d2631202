//! Small records: the few fields of each kind that a finding needs.

mod annotations;
mod budget;
mod cause;
mod event;
mod kind;
mod labels;
mod name;
mod node;
mod pod;
mod record;
mod resources;
mod signal;
mod storage;
mod taint;
mod time;
mod version;
mod workload;

pub use annotations::*;
pub use budget::*;
pub use cause::*;
pub use event::*;
pub use kind::*;
pub use labels::*;
pub use name::*;
pub use node::*;
pub use pod::*;
pub use record::*;
pub use resources::*;
pub use signal::*;
pub use storage::*;
pub use taint::*;
pub use time::*;
pub use version::*;
pub use workload::*;
