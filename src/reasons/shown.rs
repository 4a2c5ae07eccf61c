//! A reason beside the texts that it is about, in the order in which its author saw them.

use sqlx::PgConnection;
use sqlx::types::Json;

use super::coded::Codings;
use super::{ReasonKey, deciding_question};
use crate::base::error::Result;
use crate::db::column;
use crate::db::ids::DialogueId;
use crate::study::{Choice, Continuation, Side, Study, Tags, Turn};

/// All that a coder may see. It has no field for a system, a tag or an author.
pub struct BlindReason {
    pub text: String,
    pub turns: Vec<Turn>,
    /// In the order of the author's screen, if that is known.
    pub replies: Vec<Continuation>,
    pub is_order_known: bool,
    /// The place of the reply that the author chose.
    pub chosen: Option<usize>,
    pub is_tie: bool,
}

impl BlindReason {
    /// What a reply is called: as its author's screen had it, or else by a letter.
    pub fn label(&self, place: usize) -> String {
        match (self.replies.len(), self.is_order_known) {
            (1, _) => "Reply".into(),
            (_, true) => format!("Reply {}", place + 1),
            (_, false) => format!("Reply {}", if place == 0 { 'X' } else { 'Y' }),
        }
    }
}

pub struct Reason {
    pub key: ReasonKey,
    pub blind: BlindReason,
    /// The replies' systems, in the same order.
    pub systems: Vec<String>,
    pub author: String,
    pub item: String,
    pub dialogue_id: DialogueId,
    pub tags: Tags,
    pub codings: Codings,
}

/// Those of these reasons that still count, in the order given.
pub async fn read(conn: &mut PgConnection, study: &Study, keys: &[ReasonKey]) -> Result<Vec<Reason>> {
    let rows = sqlx::query!(
        r#"select w.source_id as "source_id!", w.question as "question!", w.text as "text!", w.name as "author!", i.name as item,
                  w.shown_first as "shown_first: Side", w.answers #>> array[$4, 'preference', '0'] as "choice: Choice",
                  d.id as "dialogue_id: DialogueId", d.turns as "turns: Json<Vec<Turn>>", d.tags as "tags: Json<Tags>",
                  to_jsonb(array(select continuation(reply) from reply where id in (i.reply_a, i.reply_b) order by id <> i.reply_a))
                    as "replies!: Json<Vec<Continuation>>",
                  array(select system from reply where id in (i.reply_a, i.reply_b) order by id <> i.reply_a) as "systems!",
                  (select json_agg(c order by coder) from coding c
                   where (c.source_id, c.question) = (w.source_id, w.question)) as "codings: Json<Codings>"
           from unnest($2::bigint[], $3::text[]) with ordinality wanted (source_id, question, place)
           join reason w on (w.source_id, w.question) = (wanted.source_id, wanted.question) and w.study_id = $1
             and w.item_id = any (array(select item_id from rating where id = any ($2) union all
                                        select item_id from verdict where id = any (array(select -n from unnest($2) n))))
           join item i on i.id = w.item_id join dialogue d on d.id = i.dialogue_id order by place"#,
        study.id.0,
        column(keys, |key| key.source_id) as _,
        column(keys, |key| key.question.as_str()) as _,
        deciding_question(study)
    );
    let reasons = rows.fetch_all(conn).await?.into_iter().map(|mut row| {
        // A file's order often follows the systems, so where the author's is not known, the texts decide.
        let is_turned =
            row.shown_first.map_or(!row.replies.is_sorted_by_key(|reply| reply.text()), |side| side == Side::B);
        if is_turned {
            row.replies.reverse();
            row.systems.reverse();
        }
        let chosen = row
            .choice
            .filter(|choice| *choice != Choice::Tie)
            .map(|choice| usize::from((choice == Choice::B) != is_turned));
        Reason {
            key: ReasonKey { source_id: row.source_id, question: row.question },
            blind: BlindReason {
                text: row.text,
                turns: row.turns.0,
                replies: row.replies.0,
                is_order_known: row.shown_first.is_some(),
                chosen,
                is_tie: row.choice == Some(Choice::Tie),
            },
            systems: row.systems,
            author: row.author,
            item: row.item,
            dialogue_id: row.dialogue_id,
            tags: row.tags.0,
            codings: row.codings.map(|codings| codings.0).unwrap_or_default(),
        }
    });
    Ok(reasons.collect())
}
