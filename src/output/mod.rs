//! The ways in which findings leave: metrics, HTTP, the terminal and Alertmanager. Nothing here knows a wire type.

pub mod alertmanager;
pub mod http;
mod metrics;
mod outline;
mod page;
pub mod terminal;
mod tls_files;
mod watches;
