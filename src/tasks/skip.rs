//! Skipping an item.

use sqlx::PgPool;

use super::visit::Visit;
use super::{ending, flags, not_their_item};
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::people::participants::{self, Ending};
use crate::people::work;
use crate::queue::assignments::{self, Assignment, AssignmentState};
use crate::queue::{places, slots};
use crate::study::ItemRole;

/// The field by which a page sends the flag of a draft that is dropped. The item is not skipped.
const FLAG_ONLY: &str = "flag_only";

/// Whether a skip of this item counts towards a Prolific rater's limit, unless they flag it as distressing.
/// The qualification has its own rule for skips.
pub fn counts(assignment: &Assignment) -> bool {
    assignment.state == AssignmentState::Leased
        && !matches!(assignment.role, ItemRole::Practice | ItemRole::Qualification)
}

/// Gives the visit's item back, for good as far as this participant is concerned. `form` may flag it, even if
/// they have rated or skipped it before. One skip too many ends a Prolific rater's part.
pub async fn skip(db: &PgPool, visit: &Visit, form: &Fields) -> Result<()> {
    let assignment = visit.assignment.as_ref().ok_or_else(not_their_item)?;
    let mut tx = db.begin().await?;
    let participant = participants::lock(&mut tx, visit.participant.id).await?;
    flags::raise(&mut tx, &participant, assignment.item_id, form).await?;
    if form.ticked(FLAG_ONLY) || !assignments::mark_skipped(&mut tx, participant.id, assignment).await? {
        return Ok(tx.commit().await?);
    }
    let counts = counts(assignment) && !flags::is_distressing(form);
    work::note_skip(&mut tx, participant.id, counts).await?;
    places::expect_one_fewer(&mut tx, participant.id).await?;
    slots::settle(&mut tx, &[assignment.item_id]).await?;
    if counts && participant.skips_left.is_some_and(|left| left <= 0) {
        ending::end(&mut tx, participant.id, Ending::Returned).await?;
    }
    Ok(tx.commit().await?)
}
