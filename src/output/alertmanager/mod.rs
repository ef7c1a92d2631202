//! Pushes the same alerts as the rules, with no Prometheus. Each Alertmanager has a task of its own, so a dead one delays no other.

mod alerts;
mod client;
mod sender;

use std::{
    path::PathBuf,
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

pub use alerts::alert_names;
use client::Client;
use sender::Sender;

use crate::{hub::Hub, model::Seconds};

#[derive(Clone, Debug)]
pub struct Push {
    pub urls: Vec<String>,
    pub labels: Vec<(String, String)>,
    pub credentials: Credentials,
    pub resend: Duration,
    pub stale_after: Seconds,
    pub replica: String,
    pub heartbeat: bool,
    pub disabled: Vec<String>,
    pub runbook_base_url: String,
    pub external_url: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Credentials {
    pub ca: Option<PathBuf>,
    pub certificate_and_key: Option<(PathBuf, PathBuf)>,
    pub token: Option<PathBuf>,
    pub basic_auth: Option<PathBuf>,
}

/// How pushing to one Alertmanager has gone.
#[derive(Debug, Default)]
pub struct Delivery {
    pub url: String,
    pub sent: AtomicU64,
    pub errors: AtomicU64,
    pub last_success: AtomicU64,
}

/// Fails at once on credentials that cannot be read. Each future runs for good.
pub fn senders(
    push: Push,
    hub: &Arc<Hub>,
) -> anyhow::Result<Vec<(Arc<Delivery>, impl Future<Output = ()> + use<>)>> {
    let push = Arc::new(push);
    let sender = |url: &String| {
        let client = Client::new(url, push.credentials.clone())?;
        let delivery = Arc::new(Delivery {
            url: url.clone(),
            ..Delivery::default()
        });
        Ok((
            delivery.clone(),
            Sender::new(push.clone(), hub.clone(), client, delivery).run(),
        ))
    };
    push.urls.iter().map(sender).collect()
}
