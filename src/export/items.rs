//! `items.jsonl`, in the form that the import reads.

use std::io::{BufWriter, Write};

use futures_util::TryStreamExt;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::Purpose;
use super::archive::broken;
use crate::base::error::Result;
use crate::import::records::{DialogueRecord, PairRecord, ReplyRecord};
use crate::study::{Answers, Continuation, Criterion, Study, Tags, Turn};

pub async fn write(conn: &mut PgConnection, study: &Study, purpose: Purpose, output: impl Write) -> Result<()> {
    let mut output = BufWriter::new(output);
    let mut rows = sqlx::query!(
        r#"with imported as materialized (
             select lower(writer) as name, 'imported-' || row_number() over (order by min(r.id)) as alias
             from reply r join dialogue d on d.id = r.dialogue_id where d.study_id = $1 and writer is not null group by 1)
           select d.name, d.variant_of, d.tags as "tags: Json<Tags>", d.source, d.licence, d.shareable, d.turns as "turns: Json<Vec<Turn>>",
                  d.checklist as "checklist: Json<Vec<Criterion>>", held.id is null as "withheld!",
                  d.script as "script: Json<Vec<String>>", d.persona,
                  (select coalesce(json_agg(json_build_object(
                            'id', name, 'system', system, 'marked', marked,
                            'text', case when thread is null then text end, 'turns', thread, 'seeker', seeker,
                            'writer', case when author_id is not null then (select pseudonym from participant where id = author_id)
                                           when writer is not null then (select alias from imported where name = lower(writer)) end,
                            'withheld', id not in (select id from exportable_reply(d.id, $2))) order by id), '[]')
                   from reply where dialogue_id = d.id) as "replies!: Json<Vec<ReplyRecord>>",
                  (select coalesce(json_agg(json_build_array(json_build_object(
                            'id', i.name, 'a', a.name, 'b', b.name, 'role', nullif(i.role, 'study'), 'feedback', i.feedback,
                            'judges_only', i.judges_only, 'retired', i.retired_at is not null,
                            'batch', i.batch, 'chance', i.chance, 'rated_once', i.rated_once), i.expected) order by i.id), '[]')
                   from item i left join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
                   where i.dialogue_id = d.id) as "pairs!: Json<Vec<(PairRecord, Option<Answers>)>>"
           from dialogue d left join exportable_dialogue($1, $2, $3) held on held.id = d.id
           where d.study_id = $1 order by d.id"#,
        study.id.0,
        purpose == Purpose::Release,
        study.definition.shareable
    )
    .fetch(conn);
    while let Some(row) = rows.try_next().await? {
        let pairs = row.pairs.0.into_iter().map(|(pair, expected)| with_expected_answers(pair, expected));
        let mut record = DialogueRecord {
            id: row.name,
            variant_of: row.variant_of,
            tags: row.tags.0,
            source: row.source,
            licence: row.licence,
            shareable: row.shareable,
            withheld: row.withheld,
            turns: row.turns.0,
            script: row.script.0,
            persona: row.persona,
            checklist: row.checklist.0,
            replies: row.replies.0,
            pairs: Some(pairs.collect()),
        };
        withhold(&mut record, purpose);
        serde_json::to_writer(&mut output, &record).map_err(broken)?;
        output.write_all(b"\n").map_err(broken)?;
    }
    output.flush().map_err(broken)
}

/// Adds a check item's expected answers, spelled as they are in a file.
fn with_expected_answers(pair: PairRecord, expected: Option<Answers>) -> PairRecord {
    let spelled = |answers: Answers| answers.into_iter().map(|(id, answer)| (id, answer.cell().into())).collect();
    PairRecord { expected: expected.map(spelled), ..pair }
}

/// Takes out the texts that the record marks as withheld, and leaves the ids and systems that the ratings refer to.
fn withhold(record: &mut DialogueRecord, purpose: Purpose) {
    let whole = record.withheld;
    if whole {
        record.turns.clear();
        record.script.clear();
        record.persona = None;
        record.checklist.iter_mut().for_each(|criterion| criterion.text.clear());
    }
    for reply in record.replies.iter_mut().filter(|reply| whole || reply.withheld) {
        *reply = std::mem::take(reply).saying(Continuation::Text(String::new()));
        reply.writer = None;
        reply.marked = false;
        // The dialogue's own mark covers its replies.
        reply.withheld = !whole;
    }
    let is_withheld = |name: &str| record.replies.iter().any(|reply| reply.withheld && reply.name() == name);
    let lacks_text =
        |pair: &PairRecord| whole || pair.retired || pair.a.iter().chain(&pair.b).any(|name| is_withheld(name));
    for pair in record.pairs.iter_mut().flatten().filter(|pair| purpose == Purpose::Release && lacks_text(pair)) {
        pair.feedback = None;
        pair.expected = None;
    }
}
