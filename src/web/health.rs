//! The checks that load balancers and supervisors make.

use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;

use super::{App, Routes};
use crate::db::schema;

const PATIENCE: Duration = Duration::from_secs(2);

pub fn routes() -> Routes {
    // Liveness does not ask the database, since restarting this process would not bring that back.
    Routes::default().get("/healthz", ready).get("/livez", async || "ok\n")
}

async fn ready(State(app): State<App>) -> (StatusCode, &'static str) {
    let lack = match tokio::time::timeout(PATIENCE, schema::stored(&app.rater_db)).await {
        Ok(Ok(version)) if version == schema::current() => return (StatusCode::OK, "ok\n"),
        Ok(Ok(_)) => "another version of blindpair has changed the database's schema\n",
        _ => "the database does not answer\n",
    };
    (StatusCode::SERVICE_UNAVAILABLE, lack)
}
