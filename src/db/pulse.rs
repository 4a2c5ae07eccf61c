//! Telling a database that is silent from one that is slow. A paused or unreachable Postgres gives no error at all.

use std::time::Duration;

use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::base::error::{Error, Result};

/// How long Postgres may take to answer a ping, or to accept a connection.
pub(super) const SILENT_AFTER: Duration = Duration::from_secs(15);
const BETWEEN_PINGS: Duration = Duration::from_secs(2);

/// Knows whether Postgres answers, from pings on a connection of its own. They end when the last clone is dropped.
#[derive(Clone)]
pub struct Pulse {
    silent: watch::Receiver<bool>,
}

impl Pulse {
    pub(super) fn start(options: PgConnectOptions) -> Self {
        let (sender, silent) = watch::channel(false);
        tokio::spawn(async move {
            let mut conn = None;
            while !sender.is_closed() {
                if !*sender.borrow() {
                    sleep(BETWEEN_PINGS).await;
                }
                let answer = timeout(SILENT_AFTER, ping(conn.take(), &options)).await;
                sender.send_replace(answer.is_err());
                // A refusal is no silence: whoever asks the database meets it too.
                conn = answer.ok().and_then(Result::ok);
            }
        });
        Self { silent }
    }

    /// Does the work, however long it takes, unless the database falls silent.
    pub async fn unless_silent<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let silence = async {
            // The database may have come back since the last ping.
            sleep(BETWEEN_PINGS).await;
            self.silent.clone().wait_for(|silent| *silent).await.is_ok()
        };
        tokio::select! {
            biased;
            outcome = work => Ok(outcome),
            true = silence => Err(Error::Silent),
        }
    }
}

async fn ping(conn: Option<PgConnection>, options: &PgConnectOptions) -> Result<PgConnection, sqlx::Error> {
    let mut conn = match conn {
        Some(conn) => conn,
        None => PgConnection::connect_with(options).await?,
    };
    conn.ping().await?;
    Ok(conn)
}
