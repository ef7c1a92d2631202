//! TLS and the token on the listener.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Context;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, header::AUTHORIZATION};
use parking_lot::Mutex;
use rustls::ServerConfig;
use subtle::ConstantTimeEq;
use tokio_rustls::TlsAcceptor;

use crate::output::tls_files::{certificates, private_key, secret};

const RELOAD_INTERVAL: Duration = Duration::from_secs(2);

/// Read again when it is a few seconds old. If that fails, as it does halfway through a rotation, the old value stays.
struct Reloaded<T> {
    load: Box<dyn Fn() -> anyhow::Result<T> + Send + Sync>,
    value: Mutex<(T, Instant)>,
}

impl<T: Clone> Reloaded<T> {
    fn new(load: impl Fn() -> anyhow::Result<T> + Send + Sync + 'static) -> anyhow::Result<Self> {
        Ok(Self {
            value: Mutex::new((load()?, Instant::now())),
            load: Box::new(load),
        })
    }

    fn get(&self) -> T {
        let (value, loaded) = &mut *self.value.lock();
        if loaded.elapsed() >= RELOAD_INTERVAL {
            *loaded = Instant::now();
            match (self.load)() {
                Ok(fresh) => *value = fresh,
                Err(error) => tracing::warn!(
                    error = format!("{error:#}"),
                    "keeping the listener's earlier credentials"
                ),
            }
        }
        value.clone()
    }
}

pub struct Security {
    tls: Option<Reloaded<TlsAcceptor>>,
    token: Option<Reloaded<String>>,
}

impl Security {
    pub fn new(
        certificate_and_key: Option<(PathBuf, PathBuf)>,
        token: Option<PathBuf>,
    ) -> anyhow::Result<Self> {
        let tls = certificate_and_key.map(|(certificate, key)| {
            Reloaded::new(move || {
                let config = ServerConfig::builder_with_provider(crate::tls::provider())
                    .with_safe_default_protocol_versions()?
                    .with_no_client_auth()
                    .with_single_cert(certificates(&certificate)?, private_key(&key)?);
                Ok(Arc::new(config.with_context(|| {
                    format!(
                        "{} is not the key of {}",
                        key.display(),
                        certificate.display()
                    )
                })?)
                .into())
            })
        });
        Ok(Self {
            tls: tls.transpose()?,
            token: token
                .map(|path| Reloaded::new(move || secret(&path)))
                .transpose()?,
        })
    }

    pub fn scheme(&self) -> &'static str {
        if self.tls.is_some() { "https" } else { "http" }
    }

    pub(super) fn acceptor(&self) -> Option<TlsAcceptor> {
        self.tls.as_ref().map(Reloaded::get)
    }

    /// A browser can only send the token as a password, so that is accepted too, under any user name.
    pub(super) fn admits(&self, headers: &HeaderMap) -> bool {
        let Some(token) = &self.token else {
            return true;
        };
        let offered = headers
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '))
            .and_then(
                |(scheme, credentials)| match &*scheme.to_ascii_lowercase() {
                    "bearer" => Some(credentials.trim().to_owned()),
                    "basic" => Some(
                        String::from_utf8(BASE64_STANDARD.decode(credentials.trim()).ok()?)
                            .ok()?
                            .split_once(':')?
                            .1
                            .to_owned(),
                    ),
                    _ => None,
                },
            );
        offered.is_some_and(|offered| offered.as_bytes().ct_eq(token.get().as_bytes()).into())
    }
}
