//! Cuts off a body that stalls or trickles. A large upload may take as long as it keeps moving.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::{TryStreamExt, stream};
use tokio::time::Instant;

const SLOWEST_BYTES_A_SECOND: f64 = 500.0;

pub async fn limit(State(timeout): State<Duration>, request: Request, next: Next) -> Response {
    if request.body().is_end_stream() {
        return next.run(request).await;
    }
    let cut_off = Arc::new(AtomicBool::new(false));
    let request = request.map(|body| {
        let paced = Paced { chunks: body.into_data_stream(), timeout, left: timeout, cut_off: cut_off.clone() };
        Body::from_stream(stream::try_unfold(paced, Paced::next))
    });
    let response = next.run(request).await;
    if cut_off.load(Ordering::Relaxed) { StatusCode::REQUEST_TIMEOUT.into_response() } else { response }
}

struct Paced {
    chunks: BodyDataStream,
    timeout: Duration,
    /// Waiting for the client uses this up, and each byte earns some back, up to `timeout`.
    left: Duration,
    cut_off: Arc<AtomicBool>,
}

impl Paced {
    async fn next(mut self) -> Result<Option<(Bytes, Self)>, axum::Error> {
        let began = Instant::now();
        let Ok(chunk) = tokio::time::timeout_at(began + self.left, self.chunks.try_next()).await else {
            self.cut_off.store(true, Ordering::Relaxed);
            return Err(axum::Error::new(io::Error::from(io::ErrorKind::TimedOut)));
        };
        let Some(chunk) = chunk? else { return Ok(None) };
        let earned = Duration::from_secs_f64(chunk.len() as f64 / SLOWEST_BYTES_A_SECOND);
        self.left = (self.left.saturating_sub(began.elapsed()) + earned).min(self.timeout);
        Ok(Some((chunk, self)))
    }
}
