//! Going back to an item whose lease ended before its answers were sent. The browser has kept them.

use sqlx::PgPool;

use super::view::BlindItem;
use crate::base::error::Result;
use crate::db::ids::AssignmentId;
use crate::people::obstacles::{Act, Obstacle};
use crate::queue::assignments::{self, AssignmentState, Which};
use crate::tasks::visit::Visit;

pub enum Unsent {
    /// It can be submitted, late.
    Open(BlindItem),
    /// They have rated or skipped it since.
    Finished,
    /// It is not theirs, or is no longer to be shown to them.
    Gone,
}

pub async fn find(db: &PgPool, visit: &Visit, id: AssignmentId) -> Result<Unsent> {
    let participant = &visit.participant;
    let Some(assignment) = assignments::find(db, participant.id, Which::Named(id)).await? else {
        return Ok(Unsent::Gone);
    };
    if assignment.answers.is_some() || assignment.state == AssignmentState::Skipped {
        return Ok(Unsent::Finished);
    }
    let refused = sqlx::query_scalar!(
        "select 1 from item i join dialogue d on d.id = i.dialogue_id where i.id = $1 and d.tags @> any($2)",
        assignment.item_id.0,
        &participant.opt_outs
    );
    let is_refused = refused.fetch_optional(db).await?.is_some();
    if is_refused || assignment.retired || !participant.may(Act::BeCredited) || participant.faces(Obstacle::AtLimit) {
        return Ok(Unsent::Gone);
    }
    Ok(Unsent::Open(BlindItem::of(&visit.study, &assignment)))
}
