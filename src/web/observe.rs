//! Gives each request an id, a line in the log and a place in the metrics.
//!
//! They name the route's pattern, such as `/my-data/{link}`, and never the path, which may hold a secret.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;

use super::metrics::{Metrics, Route};

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// nginx's code for a client that left before the answer.
const ABANDONED: u16 = 499;
/// The routes that are logged only at `debug` while they succeed.
const ROUTINE: [&str; 3] = ["/healthz", "/livez", "/static/{file}"];

#[derive(Clone)]
pub struct RequestId(pub String);

pub async fn request(State(metrics): State<Arc<Metrics>>, mut request: Request, next: Next) -> Response {
    let id = id_of(&request);
    request.extensions_mut().insert(RequestId(id.clone()));
    let route = Route {
        method: ["GET", "POST", "PUT", "HEAD"].into_iter().find(|known| request.method() == known).unwrap_or("OTHER"),
        route: request.extensions().get::<MatchedPath>().map_or("unknown", MatchedPath::as_str).to_owned(),
    };
    // At the highest level, so that an error has its request's id under any filter.
    let span = tracing::error_span!("request", id, method = route.method, route = route.route);
    let answer = async {
        let mut watch = Watch::start(&metrics, route);
        let response = next.run(request).await;
        watch.status = response.status().as_u16();
        response
    };
    let mut response = answer.instrument(span).await;
    response.headers_mut().extend(HeaderValue::try_from(id).ok().map(|id| (REQUEST_ID, id)));
    response
}

/// The trusted proxy's id, so that its log and this one can be joined, or else a new one.
fn id_of(request: &Request) -> String {
    let plain = |id: &&str| (1..=64).contains(&id.len()) && id.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(plain);
    given.map_or_else(|| format!("{:016x}", rand::random::<u64>()), String::from)
}

/// A request under way. It is logged and counted when this is dropped, which also happens if the client leaves.
struct Watch<'a> {
    metrics: &'a Metrics,
    route: Route,
    began: Instant,
    status: u16,
}

impl<'a> Watch<'a> {
    fn start(metrics: &'a Metrics, route: Route) -> Self {
        metrics.begin();
        Self { metrics, route, began: Instant::now(), status: ABANDONED }
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let status = self.status;
        let took = self.began.elapsed();
        let ms = took.as_micros() as f64 / 1000.0;
        if status < 400 && ROUTINE.contains(&self.route.route.as_str()) {
            tracing::debug!(status, ms, "answered");
        } else {
            tracing::info!(status, ms, "answered");
        }
        self.metrics.end(std::mem::take(&mut self.route), status, took);
    }
}
