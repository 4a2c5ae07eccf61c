//! Skipping an item.

use sqlx::PgPool;

use super::visit::Visit;
use super::{ending, flags, not_their_item};
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::people::{participants, work};
use crate::queue::{assignments, places, slots};

/// Gives the visit's item back, for good as far as this participant is concerned. `form` may flag it.
pub async fn skip(db: &PgPool, visit: &Visit, form: &Fields) -> Result<()> {
    let assignment = visit.assignment.as_ref().ok_or_else(not_their_item)?;
    let mut tx = db.begin().await?;
    let participant = participants::lock(&mut tx, visit.participant.id).await?;
    if !assignments::mark_skipped(&mut tx, participant.id, assignment).await? {
        return Ok(());
    }
    flags::raise(&mut tx, &participant, assignment.item_id, form).await?;
    work::note_skip(&mut tx, participant.id).await?;
    places::expect_one_fewer(&mut tx, participant.id).await?;
    slots::settle(&mut tx, &[assignment.item_id]).await?;
    ending::end_if_skipping(&mut tx, &participant).await?;
    Ok(tx.commit().await?)
}
