//! One dialogue with all that belongs to it, as a coordinator reads and changes it.

use serde::Deserialize;
use sqlx::PgExecutor;
use sqlx::types::Json;

use super::cuts::Cut;
use super::{Answers, Continuation, Criterion, ItemRole, Sequel, Study, Tags, Turn};
use crate::base::error::{Error, Result};
use crate::db::ids::{DialogueId, ItemId, ReplyId};

#[derive(Deserialize)]
pub struct WholeDialogue {
    pub id: DialogueId,
    pub name: String,
    /// Empty if the text is purged or withheld.
    pub turns: Vec<Turn>,
    pub later_turns: Vec<Turn>,
    pub sequel: Sequel,
    pub tags: Tags,
    pub checklist: Vec<Criterion>,
    pub source: Option<String>,
    pub licence: Option<String>,
    pub shareable: Option<bool>,
    pub retired: bool,
    pub original: Option<Relative>,
    pub variants: Vec<Relative>,
    pub replies: Vec<WholeReply>,
    pub items: Vec<WholeItem>,
}

#[derive(Deserialize)]
pub struct Relative {
    pub id: DialogueId,
    pub name: String,
}

#[derive(Deserialize)]
pub struct WholeReply {
    pub id: ReplyId,
    pub name: String,
    pub system: String,
    pub continuation: Continuation,
    /// The simulated seeker that it met.
    pub seeker: Option<String>,
    pub retired: bool,
    pub purged: bool,
    pub is_next_turn: bool,
}

#[derive(Deserialize)]
pub struct WholeItem {
    pub id: ItemId,
    pub name: String,
    pub reply_a: Option<ReplyId>,
    pub reply_b: Option<ReplyId>,
    pub role: ItemRole,
    pub expected: Option<Answers>,
    pub feedback: Option<String>,
    pub judges_only: bool,
    pub retired: bool,
    /// Its dialogue, or one of its replies or their systems, is retired or purged.
    pub has_retired_text: bool,
    /// Whether they count or not.
    pub ratings: i64,
    pub verdicts: i64,
    /// A rater has it open.
    pub is_leased: bool,
}

pub fn gone() -> Error {
    Error::NotFound(
        "The study has no such dialogue. Its import may have been undone. Look for it under Dialogues.".into(),
    )
}

pub async fn find(db: impl PgExecutor<'_>, study: &Study, id: DialogueId) -> Result<WholeDialogue> {
    let found = sqlx::query_scalar!(
        r#"select to_json(whole) as "whole!: Json<WholeDialogue>" from (
             select d.*, sequel(d),
               (select json_build_object('id', id, 'name', name) from dialogue where study_id = $1 and name = d.variant_of) as original,
               array(select json_build_object('id', id, 'name', name) from dialogue
                     where study_id = $1 and variant_of = d.name order by id) as variants,
               array(select to_json(own) from (
                 select id, name, system, continuation(r), seeker, retired, purged, is_next_turn
                 from reply r where dialogue_id = d.id order by id) own) as replies,
               array(select to_json(own) from (
                 select i.*, retired_at is not null as retired, retired_at is not null and has_retired_text(i) as has_retired_text,
                        (select count(*) from rating where item_id = i.id and not superseded) as ratings,
                        (select count(*) from verdict where item_id = i.id) as verdicts,
                        exists (select from assignment where item_id = i.id and state = 'leased') as is_leased
                 from item i where dialogue_id = d.id order by id) own) as items
             from dialogue d where study_id = $1 and id = $2) whole"#,
        study.id.0,
        id.0
    );
    Ok(found.fetch_optional(db).await?.ok_or_else(gone)?.0)
}

impl WholeDialogue {
    /// The reply that is what the supporter really said next.
    pub fn next_turn(&self) -> Option<&WholeReply> {
        self.replies.iter().find(|reply| reply.is_next_turn)
    }

    /// The conversation as it was before the cut.
    pub fn conversation(&self) -> Vec<Turn> {
        let reply = self.next_turn().map(|reply| reply.continuation.text().into_owned());
        Cut { turns: self.turns.clone(), reply, later_turns: self.later_turns.clone() }.whole()
    }

    /// An item's reply `a`, and then its `b` if it has one.
    pub fn replies_of(&self, item: &WholeItem) -> Vec<&WholeReply> {
        let find = |id: ReplyId| self.replies.iter().find(|reply| reply.id == id);
        [item.reply_a, item.reply_b].into_iter().flatten().filter_map(find).collect()
    }

    pub fn item(&self, id: ItemId) -> Result<&WholeItem> {
        let gone = || Error::NotFound("The dialogue no longer has that item. Open the dialogue again.".into());
        self.items.iter().find(|item| item.id == id).ok_or_else(gone)
    }

    pub fn item_ids(&self) -> Vec<ItemId> {
        self.items.iter().map(|item| item.id).collect()
    }

    /// Why its texts cannot change, if they cannot.
    pub fn why_fixed(&self) -> Option<&'static str> {
        if self.turns.is_empty() {
            Some("The dialogue's text is purged or withheld, so there is nothing to change.")
        } else if self.items.iter().any(|item| item.ratings + item.verdicts > 0) {
            Some(
                "The dialogue has a rating or a verdict, so its texts are fixed. Write a variant of it, and retire this one.",
            )
        } else if self.items.iter().any(|item| item.is_leased) {
            Some(
                "A rater has this dialogue open, so its texts cannot change now. Pause the study, and wait for the lease to end.",
            )
        } else {
            None
        }
    }
}
