//! Giving a participant their next item, and what follows when they have failed the qualification.

use sqlx::PgConnection;

use super::records;
use crate::base::error::Result;
use crate::people::participants::{Ending, Participant};
use crate::people::work;
use crate::queue::assignments;
use crate::queue::leases::{self, Leased};
use crate::study::Study;

/// Returns whether they were given an item. They hold none, and the transaction has locked them.
pub async fn next_item(conn: &mut PgConnection, study: &Study, participant: &Participant) -> Result<bool> {
    match leases::lease_next(conn, study, participant).await? {
        Leased::AnItem => return Ok(true),
        Leased::Nothing => {}
        // Prolific requires two chances at a check of comprehension.
        Leased::NotQualified if participant.is_from_prolific() && !participant.on_second_try => {
            assignments::forget_qualification(conn, participant.id).await?;
            records::supersede_qualification(conn, participant.id).await?;
            work::begin_second_try(conn, participant.id).await?;
        }
        Leased::NotQualified => work::note_ending(conn, participant.id, Ending::FailedQualification).await?,
    }
    Ok(false)
}
