//! Alertmanager's API v2.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Context, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::{HeaderValue, Method, Request, StatusCode, header};
use http_body_util::{BodyExt, Full, Limited};
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::{client::legacy, rt::TokioExecutor};
use rustls::{ClientConfig, RootCertStore};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::timeout;

use super::{Credentials, alerts::LabelSet};
use crate::output::tls_files::{certificates, private_key, secret};

const PATIENCE: Duration = Duration::from_secs(10);
const LARGEST_ANSWER: usize = 16 << 20;

pub struct Client {
    endpoint: String,
    credentials: Credentials,
}

pub struct Refusal {
    pub reason: String,
    pub worth_retrying: bool,
}

impl Client {
    pub fn new(url: &str, credentials: Credentials) -> anyhow::Result<Self> {
        let client = Self {
            endpoint: format!("{}/api/v2/alerts", url.trim_end_matches('/')),
            credentials,
        };
        client.tls()?;
        client.authorization()?;
        Ok(client)
    }

    pub async fn post(&self, alerts: &Value) -> Result<(), Refusal> {
        match self.request(Method::POST, "", alerts.to_string()).await {
            Ok((status, _)) if status.is_success() => Ok(()),
            Ok((status, body)) => Err(Refusal {
                reason: format!("{status}: {:.200}", String::from_utf8_lossy(&body).trim()),
                // These two mean that it has stored what was valid, and never will store the rest.
                worth_retrying: !matches!(
                    status,
                    StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY
                ),
            }),
            Err(error) => Err(Refusal {
                reason: format!("{error:#}"),
                worth_retrying: true,
            }),
        }
    }

    /// The label sets of kubesnag's alerts that it holds as firing.
    pub async fn active(&self) -> Option<BTreeSet<LabelSet>> {
        #[derive(Deserialize)]
        struct Held {
            labels: LabelSet,
        }
        let query = form_urlencoded::Serializer::new(String::new())
            .append_pair("filter", r#"alertname=~"Kubesnag.*""#)
            .finish();
        let (_, body) = self
            .request(Method::GET, &format!("?{query}"), String::new())
            .await
            .ok()
            .filter(|(status, _)| status.is_success())?;
        Some(
            serde_json::from_slice::<Vec<Held>>(&body)
                .ok()?
                .into_iter()
                .map(|held| held.labels)
                .collect(),
        )
    }

    async fn request(
        &self,
        method: Method,
        query: &str,
        body: String,
    ) -> anyhow::Result<(StatusCode, Bytes)> {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{query}", self.endpoint))
            .header(header::CONTENT_TYPE, "application/json");
        if let Some(authorization) = self.authorization()? {
            request = request.header(header::AUTHORIZATION, authorization);
        }
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(self.tls()?)
            .https_or_http()
            .enable_http1()
            .build();
        let client = legacy::Client::builder(TokioExecutor::new()).build(connector);
        let exchange = async {
            let (head, body) = client
                .request(request.body(Full::<Bytes>::from(body))?)
                .await?
                .into_parts();
            Ok((
                head.status,
                Limited::new(body, LARGEST_ANSWER)
                    .collect()
                    .await
                    .map_err(|error| anyhow!(error))?
                    .to_bytes(),
            ))
        };
        timeout(PATIENCE, exchange)
            .await
            .context("no answer in time")?
    }

    fn tls(&self) -> anyhow::Result<ClientConfig> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.credentials.ca {
            Some(path) => certificates(path)?,
            None if self.endpoint.starts_with("https:") => {
                rustls_native_certs::load_native_certs().certs
            }
            None => Vec::new(),
        });
        let config = ClientConfig::builder_with_provider(crate::tls::provider())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots);
        Ok(match &self.credentials.certificate_and_key {
            Some((certificate, key)) => config
                .with_client_auth_cert(certificates(certificate)?, private_key(key)?)
                .context("the Alertmanager client key does not suit its certificate")?,
            None => config.with_no_client_auth(),
        })
    }

    fn authorization(&self) -> anyhow::Result<Option<HeaderValue>> {
        let (value, path) = match (&self.credentials.token, &self.credentials.basic_auth) {
            (Some(path), _) => (format!("Bearer {}", secret(path)?), path),
            (_, Some(path)) => (
                format!("Basic {}", BASE64_STANDARD.encode(secret(path)?)),
                path,
            ),
            (None, None) => return Ok(None),
        };
        Ok(Some(value.parse().with_context(|| {
            format!("{} must hold one line", path.display())
        })?))
    }
}
