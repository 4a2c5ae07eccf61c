//! What falls due with time. Any number of servers may do it at once.

use std::convert::Infallible;
use std::time::Duration;

use sqlx::PgPool;

use crate::accounts::logins;
use crate::base::error::Result;
use crate::import::uploads;
use crate::manage::retention;
use crate::people::pools::invitations;
use crate::queue::leases;

const EVERY: Duration = Duration::from_secs(60);

pub async fn run(db: &PgPool) -> Infallible {
    loop {
        if let Err(error) = once(db).await {
            tracing::warn!("housekeeping failed, and will be tried again: {error}");
        }
        tokio::time::sleep(EVERY).await;
    }
}

async fn once(db: &PgPool) -> Result<()> {
    retention::enforce(db).await?;
    for study in leases::studies_with_expired(db).await? {
        leases::reclaim_expired(db, study).await?;
    }
    uploads::sweep(db).await?;
    invitations::sweep(db).await?;
    logins::sweep(db).await
}
