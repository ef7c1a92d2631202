//! kubesnag finds the Kubernetes failures that never heal by themselves, and names their cause.
//! It is a program: [`run`] is its whole Rust interface.
//!
//! ```text
//! Deployment ─ ReplicaSet ─┐         ┌─ Claim ─ Volume ─ VolumeAttachment ─┐
//! CronJob ─ Job ───────────┼─ Pod ───┼─────────────────────────────────────┴─ Node ─ CSINode
//! DaemonSet, others ───────┘   │     └─ Event
//!            Budget, Namespace ┘
//! ```

mod cli;
mod clock;
mod demo;
mod detect;
mod fit;
mod hub;
mod incident;
mod model;
mod output;
mod preflight;
mod settings;
mod source;
mod state;
mod tls;
mod words;

pub use cli::run;

#[cfg(test)]
mod tests;
