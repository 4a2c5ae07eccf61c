//! Assignments: each is an item that was leased to a participant, with the reply that is shown first.

use serde::Deserialize;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};

use crate::base::error::Result;
use crate::base::word_enum::word_enum;
use crate::db::ids::{AssignmentId, ItemId, ParticipantId};
use crate::study::{Answers, Continuation, Criterion, ItemRole, Side, Turn};

word_enum!(AssignmentState { Leased = "leased", Rated = "rated", Skipped = "skipped", Expired = "expired" });

/// A row of the view `shown_item`. It holds what a participant must not see, so pages get a `BlindItem` instead.
#[derive(Debug, Deserialize)]
pub struct Assignment {
    pub id: AssignmentId,
    pub item_id: ItemId,
    pub state: AssignmentState,
    /// Until its lease ends.
    pub seconds_left: f64,
    pub shown_first: Side,
    pub role: ItemRole,
    /// Its item is retired.
    pub retired: bool,
    pub expected: Option<Answers>,
    pub turns: Vec<Turn>,
    pub checklist: Vec<Criterion>,
    /// The replies, in the order of the screen. A writer has none.
    pub first: Option<Continuation>,
    pub second: Option<Continuation>,
    /// What the participant has answered on this item, under this assignment or another.
    pub answers: Option<Answers>,
}

/// Which of a participant's assignments is wanted.
#[derive(Clone, Copy)]
pub enum Which {
    /// The one whose lease they hold.
    Leased,
    /// The one that a form names, whatever its state.
    Named(AssignmentId),
}

impl Which {
    /// As the database's function `assignment_of` takes it.
    pub fn named(self) -> Option<AssignmentId> {
        match self {
            Self::Leased => None,
            Self::Named(id) => Some(id),
        }
    }
}

pub async fn find(db: impl PgExecutor<'_>, participant: ParticipantId, which: Which) -> Result<Option<Assignment>> {
    let found = sqlx::query_scalar!(
        r#"select to_json(a) as "assignment!: Json<Assignment>" from assignment_of(rater => $1, named => $2) a"#,
        participant.0,
        which.named() as _
    );
    Ok(found.fetch_optional(db).await?.map(|assignment| assignment.0))
}

/// Gives the item back for good, and returns false if the participant has rated or skipped it already.
/// The caller has locked the participant, and settles the item's slots.
pub async fn mark_skipped(conn: &mut PgConnection, participant: ParticipantId, skipped: &Assignment) -> Result<bool> {
    let finished = sqlx::query_scalar!(
        "select 1 from assignment where participant_id = $1 and item_id = $2 and state in ('rated', 'skipped')",
        participant.0,
        skipped.item_id.0
    );
    if finished.fetch_optional(&mut *conn).await?.is_some() {
        return Ok(false);
    }
    // They may have been given the item again since this assignment ended.
    sqlx::query!(
        "update assignment set state = 'expired' where participant_id = $1 and item_id = $2 and state = 'leased'",
        participant.0,
        skipped.item_id.0
    )
    .execute(&mut *conn)
    .await?;
    let marked = sqlx::query!("update assignment set state = 'skipped' where id = $1", skipped.id.0);
    Ok(marked.execute(conn).await?.rows_affected() > 0)
}

/// Lets the participant meet the qualification items again.
pub async fn forget_qualification(conn: &mut PgConnection, participant: ParticipantId) -> Result<()> {
    sqlx::query!(
        "update assignment a set state = 'expired' where participant_id = $1 and state <> 'expired'
           and (select role from item where id = a.item_id) = 'qualification'",
        participant.0
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Deletes the expired assignments of these items, so that no late submit can name them.
pub async fn delete_expired(conn: &mut PgConnection, items: &[ItemId]) -> Result<()> {
    sqlx::query!("delete from assignment where item_id = any($1) and state = 'expired'", items as _)
        .execute(conn)
        .await?;
    Ok(())
}

/// Deletes a participant's assignments and their place in the queue. Returns the items, which the caller settles.
pub async fn erase(conn: &mut PgConnection, participant: ParticipantId) -> Result<Vec<ItemId>> {
    let items = sqlx::query_scalar!(
        r#"with place as (delete from queue_place where participant_id = $1)
           delete from assignment where participant_id = $1 returning item_id as "item_id: ItemId""#,
        participant.0
    );
    Ok(items.fetch_all(conn).await?)
}
