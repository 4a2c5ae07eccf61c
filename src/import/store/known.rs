//! What is stored already of the dialogues that an import names.

use std::collections::HashMap;

use sqlx::PgConnection;
use sqlx::types::Json;

use super::plan::{PlannedDialogue, PlannedItem, PlannedReply};
use crate::base::error::Result;
use crate::db::ids::{DialogueId, ReplyId, StudyId};
use crate::study::{Answers, Candidate, Continuation, Criterion, ItemRole, Sequel, Tags, Turn};

pub async fn dialogues(conn: &mut PgConnection, study_id: StudyId, names: &[String]) -> Result<Vec<PlannedDialogue>> {
    let rows = sqlx::query!(
        r#"select d.id as "id: DialogueId", d.name, variant_of, turns as "turns: Json<Vec<Turn>>", tags as "tags: Json<Tags>",
                  checklist as "checklist: Json<Vec<Criterion>>", source, licence, shareable, retired,
                  script as "script: Json<Vec<String>>", persona
           from (select distinct unnest($2::text[])) as wanted (name),
                lateral (select * from dialogue where study_id = $1 and name = wanted.name offset 0) d
           order by d.id"#,
        study_id.0,
        names
    );
    let mut dialogues = Vec::new();
    for row in rows.fetch_all(&mut *conn).await? {
        dialogues.push(PlannedDialogue {
            id: Some(row.id),
            name: row.name,
            variant_of: row.variant_of,
            turns: row.turns.0,
            later_turns: Vec::new(),
            sequel: Sequel { script: row.script.0, persona: row.persona },
            tags: row.tags.0,
            checklist: row.checklist.0,
            source: row.source,
            licence: row.licence,
            shareable: row.shareable,
            retired: row.retired,
            replies: Vec::new(),
            items: Vec::new(),
        });
    }
    if !dialogues.is_empty() {
        add_replies_and_items(conn, &mut dialogues).await?;
    }
    Ok(dialogues)
}

async fn add_replies_and_items(conn: &mut PgConnection, dialogues: &mut [PlannedDialogue]) -> Result<()> {
    let ids: Vec<DialogueId> = dialogues.iter().filter_map(|dialogue| dialogue.id).collect();
    let index: HashMap<DialogueId, usize> = ids.iter().enumerate().map(|(n, &id)| (id, n)).collect();
    let mut reply_index = HashMap::new();
    let replies = sqlx::query!(
        r#"select id as "id: ReplyId", dialogue_id as "dialogue_id: DialogueId", name, system, is_next_turn,
                  continuation(reply) as "continuation!: Json<Continuation>", seeker,
                  writer, author_id is not null as "has_author!", marked, withheld,
                  retired or purged as "retired!"
           from reply where dialogue_id = any($1) order by id"#,
        &ids as _
    );
    for row in replies.fetch_all(&mut *conn).await? {
        let replies = &mut dialogues[index[&row.dialogue_id]].replies;
        reply_index.insert(row.id, replies.len());
        replies.push(PlannedReply {
            id: Some(row.id),
            name: row.name,
            system: row.system,
            continuation: row.continuation.0,
            seeker: row.seeker,
            is_next_turn: row.is_next_turn,
            writer: row.writer,
            has_author: row.has_author,
            marked: row.marked,
            withheld: row.withheld,
            retired: row.retired,
        });
    }
    let items = sqlx::query!(
        r#"select dialogue_id as "dialogue_id: DialogueId", name, reply_a as "reply_a: ReplyId", reply_b as "reply_b: ReplyId",
                  role as "role: ItemRole", expected as "expected: Json<Answers>",
                  feedback, judges_only, retired_alone, batch, chance, retired_at is not null as "retired!"
           from item where dialogue_id = any($1) order by id"#,
        &ids as _
    );
    for row in items.fetch_all(conn).await? {
        dialogues[index[&row.dialogue_id]].items.push(PlannedItem {
            place: None,
            name: row.name,
            replies: row.reply_a.map(|a| Candidate { a: reply_index[&a], b: row.reply_b.map(|b| reply_index[&b]) }),
            role: row.role,
            expected: row.expected.map(|answers| answers.0),
            feedback: row.feedback,
            judges_only: row.judges_only,
            retired_alone: row.retired_alone,
            batch: row.batch,
            chance: row.chance,
            rated_once: None,
            retired: row.retired,
        });
    }
    Ok(())
}
