//! The TLS provider for outgoing requests.

/// reqwest is built without a provider, so that it shares the one that sqlx brings.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a plain C compiler")]
pub fn install_provider() {
    // It is an error only if a provider is installed already.
    rustls::crypto::ring::default_provider().install_default().ok();
}
