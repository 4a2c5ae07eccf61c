//! How a request waits: for a lock with no connection in hand, and for the database only while that answers.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::time::{Instant, sleep, timeout_at};

use super::App;
use super::interruptions::Interrupted;
use crate::base::turns::Turns;

const LONGEST_WAIT: Duration = Duration::from_secs(60);
const BETWEEN_TRIES: Duration = Duration::from_millis(100);

/// Of the requests that wait for one study's locks, only the first keeps trying.
static WAITING: Turns<()> = Turns::new();

/// Passes a request on, and gives it up if the database falls silent.
pub async fn once(app: &App, request: Request, next: Next) -> Response {
    app.pulse.unless_silent(next.run(request)).await.unwrap_or_else(IntoResponse::into_response)
}

/// The same, and again for as long as the request meets a lock. Every form may be sent twice, so that is safe.
pub async fn until_unlocked(app: &App, parts: Parts, body: Bytes, next: Next) -> Response {
    let attempt = || once(app, Request::from_parts(parts.clone(), Body::from(body.clone())), next.clone());
    let met_a_lock = |response: &Response| response.extensions().get() == Some(&Interrupted::Locked);
    let first = attempt().await;
    if !met_a_lock(&first) {
        return first;
    }
    let deadline = Instant::now() + LONGEST_WAIT;
    // Such as `/studies/pilot`.
    let study = parts.uri.path().split('/').take(3).collect::<Vec<_>>().join("/");
    let Ok(_turn) = timeout_at(deadline, WAITING.take(&study)).await else { return first };
    loop {
        let response = attempt().await;
        if !met_a_lock(&response) || Instant::now() >= deadline {
            return response;
        }
        sleep(BETWEEN_TRIES).await;
    }
}
