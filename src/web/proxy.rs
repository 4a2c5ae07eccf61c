//! Allows for a proxy in front, so that the rest of the service can act as if there were none.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, header};
use axum::response::Response;
use ipnet::IpNet;
use tower::ServiceExt;

use super::observe::REQUEST_ID;
use super::{cookies, sub_path};
use crate::base::config::Config;

const FORWARDED_HOST: HeaderName = HeaderName::from_static("x-forwarded-host");
const FORWARDED_PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");

#[derive(Clone)]
pub struct Proxy {
    router: Router,
    settings: Arc<Settings>,
}

#[derive(Default)]
struct Settings {
    trusted: Vec<IpNet>,
    sub_path: String,
    always_https: bool,
}

impl Proxy {
    pub fn new(router: Router, config: &Config) -> Self {
        let url = config.public_url.as_ref();
        let settings = Settings {
            trusted: config.trusted_proxies.clone(),
            sub_path: url.map(|url| url.path.clone()).unwrap_or_default(),
            always_https: url.is_some_and(|url| url.origin.starts_with("https:")),
        };
        Self { router, settings: Arc::new(settings) }
    }

    /// No proxy, for a router that is reached directly.
    pub fn none(router: Router) -> Self {
        Self { router, settings: Arc::default() }
    }

    pub fn trusts(&self, peer: IpAddr) -> bool {
        // A socket that listens on both families gives IPv4 peers in IPv6's form.
        self.settings.trusted.iter().any(|network| network.contains(&peer.to_canonical()))
    }

    /// Hands a request to the router. Its forwarded headers get past here only from a trusted peer.
    /// The client's address is never read.
    pub async fn pass(self, mut request: Request, trusted: bool) -> Result<Response, Infallible> {
        let (Settings { sub_path, always_https, .. }, headers) = (&*self.settings, request.headers_mut());
        if !trusted {
            for name in [FORWARDED_HOST, FORWARDED_PROTO, REQUEST_ID] {
                headers.remove(name);
            }
        } else if let Some(host) = forwarded(headers, &FORWARDED_HOST).and_then(|host| host.parse().ok()) {
            headers.insert(header::HOST, host);
        }
        let https = *always_https || is_https(headers);
        let mut response = if sub_path.is_empty() {
            self.router.oneshot(request).await?
        } else {
            sub_path::add(sub_path, self.router.oneshot(sub_path::strip(sub_path, request)).await?).await
        };
        if https {
            cookies::change_all(response.headers_mut(), |cookie| cookie.set_secure(true));
        }
        Ok(response)
    }
}

/// The scheme and host that the browser used.
pub fn origin(request: &HeaderMap) -> String {
    let host = request.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or("localhost");
    format!("{}://{host}", if is_https(request) { "https" } else { "http" })
}

fn is_https(request: &HeaderMap) -> bool {
    forwarded(request, &FORWARDED_PROTO) == Some("https")
}

/// The last value, which is the trusted proxy's own. Earlier ones may be the client's.
fn forwarded<'a>(request: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    request.get_all(name).iter().next_back()?.to_str().ok()?.rsplit(',').next().map(str::trim)
}
