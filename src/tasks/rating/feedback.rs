//! The feedback that follows a practice item.

use sqlx::PgPool;

use super::form;
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::queue::assignments::{self, Which};
use crate::study::Answers;
use crate::tasks::not_their_item;
use crate::tasks::view::BlindItem;
use crate::tasks::visit::Visit;

/// What a rater is shown after a practice item, in places on the screen.
pub struct Feedback {
    pub given: Fields,
    pub expected: Fields,
    pub text: Option<String>,
}

/// The practice item whose feedback the rater has yet to see, with that feedback.
pub async fn due(db: &PgPool, visit: &Visit) -> Result<(BlindItem, Feedback)> {
    let id = visit.participant.feedback_due.ok_or_else(not_their_item)?;
    let assignment = assignments::find(db, visit.participant.id, Which::Named(id)).await?.ok_or_else(not_their_item)?;
    let text = sqlx::query_scalar!("select feedback from item where id = $1", assignment.item_id.0);
    let fields = |answers: &Answers| form::fields_of(&visit.study.definition, answers, form::screen_of(&assignment));
    let feedback = Feedback {
        given: fields(assignment.answers.as_ref().ok_or_else(not_their_item)?),
        expected: assignment.expected.as_ref().map(fields).unwrap_or_default(),
        text: text.fetch_one(db).await?,
    };
    Ok((BlindItem::of(&visit.study, &assignment), feedback))
}
