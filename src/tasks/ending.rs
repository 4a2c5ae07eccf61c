//! Ending a participant's part for good, and the limits that end a Prolific rater's. For others, a person decides.

use sqlx::PgConnection;

use crate::base::error::Result;
use crate::db::ids::ParticipantId;
use crate::people::participants::{Ending, Participant};
use crate::people::{prolific, work};
use crate::queue::leases;

/// Ends their part, unless it has ended already, and takes back their lease.
pub async fn end(conn: &mut PgConnection, participant: ParticipantId, ending: Ending) -> Result<()> {
    work::note_ending(conn, participant, ending).await?;
    leases::release(conn, participant).await
}

/// Returns whether their part has ended.
pub async fn end_if_inattentive(conn: &mut PgConnection, participant: &Participant) -> Result<bool> {
    let ends = participant.is_from_prolific() && prolific::is_inattentive(conn, participant).await?;
    if ends {
        end(conn, participant.id, Ending::FailedAttention).await?;
    }
    Ok(ends)
}
