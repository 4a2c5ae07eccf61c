//! An item as a participant sees it.

use sqlx::PgPool;
use sqlx::types::Json;
use uuid::Uuid;

use super::form;
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::db::ids::AssignmentId;
use crate::queue::assignments::Assignment;
use crate::study::{Continuation, Criterion, ItemRole, Speaker, Study, Task, Turn};
use crate::tasks::skip;

/// All that a rater's page may show of an item. It has no field for a system, a tag, a persona, an imported
/// id or the order, so no template can leak one.
pub struct BlindItem {
    pub assignment: AssignmentId,
    pub turns: Vec<Turn>,
    /// In the order of the screen.
    pub replies: Vec<Continuation>,
    /// The checklist's wording, without ids, weights or capabilities.
    pub criteria: Vec<String>,
    pub role: ShownRole,
    /// A skip of it counts towards a Prolific rater's limit.
    pub skip_counts: bool,
}

/// What a rater is told of an item's role. A gold item is an ordinary one.
pub enum ShownRole {
    Ordinary,
    Practice,
    Qualification,
    /// With the answers that the rater is told to give, as the form's fields.
    Attention(Fields),
}

impl BlindItem {
    /// Whether the other reply goes on for more turns than this one.
    pub fn ends_early(&self, reply: &Continuation) -> bool {
        self.replies.iter().any(|other| other.shown_turns().len() > reply.shown_turns().len())
    }

    pub fn has_threads(&self) -> bool {
        self.replies.iter().any(|reply| reply.thread().is_some())
    }

    pub fn of(study: &Study, assignment: &Assignment) -> Self {
        let role = match (assignment.role, &assignment.expected) {
            (ItemRole::Practice, _) => ShownRole::Practice,
            (ItemRole::Qualification, _) => ShownRole::Qualification,
            (ItemRole::Attention, Some(expected)) => {
                ShownRole::Attention(form::fields_of(&study.definition, assignment, expected))
            }
            (ItemRole::Attention, None) | (ItemRole::Study | ItemRole::Gold, _) => ShownRole::Ordinary,
        };
        Self {
            assignment: assignment.id,
            turns: assignment.turns.clone(),
            replies: assignment.first.iter().chain(&assignment.second).cloned().collect(),
            criteria: assignment.checklist.iter().map(|criterion| criterion.text.clone()).collect(),
            role,
            skip_counts: skip::counts(assignment),
        }
    }
}

/// A random item in a random order, for a coordinator's preview. Nothing is leased.
pub async fn sample(db: &PgPool, study: &Study) -> Result<BlindItem> {
    let row = sqlx::query!(
        r#"select d.turns as "turns: Json<Vec<Turn>>", d.checklist as "checklist: Json<Vec<Criterion>>",
                  to_jsonb(array(select continuation(reply) from reply where id in (i.reply_a, i.reply_b) order by random()))
                    as "replies!: Json<Vec<Continuation>>"
           from (select * from item where study_id = $1 and role = 'study' and retired_at is null and not judges_only
                 order by random() limit 1) i
           join dialogue d on d.id = i.dialogue_id"#,
        study.id.0
    );
    let Some(row) = row.fetch_optional(db).await? else { return Ok(stand_in(study)) };
    Ok(BlindItem {
        assignment: AssignmentId(Uuid::new_v4()),
        turns: row.turns.0,
        replies: row.replies.0,
        criteria: row.checklist.0.into_iter().map(|criterion| criterion.text).collect(),
        role: ShownRole::Ordinary,
        skip_counts: false,
    })
}

/// A made-up item, which lets the questions be previewed before there are any items.
fn stand_in(study: &Study) -> BlindItem {
    let turn =
        Turn { role: Speaker::Seeker, text: "The study has no items yet. A conversation will stand here.".into() };
    BlindItem {
        assignment: AssignmentId(Uuid::new_v4()),
        turns: vec![turn],
        replies: match study.definition.task() {
            Task::Rate(shape) => vec![Continuation::Text("A reply will stand here.".into()); shape.reply_count()],
            Task::Write(_) => Vec::new(),
        },
        criteria: vec!["A criterion from the dialogue's checklist will stand here.".into()],
        role: ShownRole::Ordinary,
        skip_counts: false,
    }
}
