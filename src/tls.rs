//! The cryptography behind every TLS connection.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but it is kube's default and far smaller than aws-lc"
)]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// For kube. Another crate in the build may enable a second provider, and rustls will not choose.
pub fn install_provider() {
    CryptoProvider::clone(&provider()).install_default().ok();
}
