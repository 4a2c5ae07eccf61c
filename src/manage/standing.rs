//! Pausing, removing and resuming an enrolled account.

use sqlx::PgPool;

use crate::base::error::Result;
use crate::db::audit::{Actor, Event, Topic};
use crate::people::enrolment::{self, Standing};
use crate::queue::leases;
use crate::study::{self, Study};

/// Sets whether the account gets more items, and takes back the one that it holds.
pub async fn set(db: &PgPool, actor: &Actor, study: &Study, name: &str, standing: Standing) -> Result<()> {
    let (mut tx, study) = study::begin(db, study).await?;
    if let Some(participant) = enrolment::set_standing(&mut tx, &study, name, standing).await? {
        leases::release(&mut tx, participant.id).await?;
        let event = Event::new(Topic::Study, format!("Made the rater {standing}"));
        event.study(study.slug()).rater(&participant.pseudonym).record(&mut tx, actor).await?;
    }
    Ok(tx.commit().await?)
}
