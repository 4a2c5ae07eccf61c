//! The checks that load balancers and supervisors make.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;

use super::{App, Routes};
use crate::base::error::{Error, Result};
use crate::db::{self, schema};

const PATIENCE: Duration = Duration::from_secs(2);
/// How long room on the disk is taken for granted. The test writes, and anyone may ask for this page.
const ROOM_TRUSTED_FOR: Duration = Duration::from_secs(2);

static LAST_HAD_ROOM: Mutex<Option<Instant>> = Mutex::new(None);

pub fn routes() -> Routes {
    // Liveness does not ask the database, since restarting this process would not bring that back.
    Routes::default().get("/healthz", ready).get("/livez", async || "ok\n")
}

async fn ready(State(app): State<App>) -> (StatusCode, &'static str) {
    let lack = match tokio::time::timeout(PATIENCE, schema_if_writable(&app)).await {
        Ok(Ok(version)) if version == schema::current() => return (StatusCode::OK, "ok\n"),
        Ok(Ok(_)) => "another version of blindpair has changed the database's schema\n",
        Ok(Err(Error::DiskFull)) => "the database's disk is full\n",
        _ => "the database does not answer\n",
    };
    (StatusCode::SERVICE_UNAVAILABLE, lack)
}

async fn schema_if_writable(app: &App) -> Result<i64> {
    let is_trusted = LAST_HAD_ROOM.lock().is_ok_and(|last| last.is_some_and(|at| at.elapsed() < ROOM_TRUSTED_FOR));
    if !is_trusted {
        // Other refusals say nothing of the disk. The database's user may not be allowed temporary tables.
        if let Err(Error::DiskFull) = db::check_room(&app.rater_db).await {
            return Err(Error::DiskFull);
        }
        *LAST_HAD_ROOM.lock().map_err(Error::internal)? = Some(Instant::now());
    }
    schema::stored(&app.rater_db).await
}
