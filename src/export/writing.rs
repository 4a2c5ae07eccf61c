//! What bundles hold of written replies: a writing study's own table, and the writers behind a rating study's replies.

use std::collections::HashMap;

use serde_json::json;
use sqlx::PgConnection;

use super::Purpose;
use super::rows::{Emit, Included, time_for};
use crate::base::error::Result;
use crate::base::prose::count;
use crate::db::ids::{ParticipantId, RatingId};
use crate::study::Study;
use crate::tasks::writing::marks;

/// The writers whose words are in the bundle, be it of their own study or of one that rates them.
pub async fn writers(conn: &mut PgConnection, study: &Study, purpose: Purpose) -> Result<Vec<Included>> {
    let writers = sqlx::query_scalar!(
        r#"select participant_id as "id!: ParticipantId" from exportable_writing($1, $2)
           union
           select r.author_id from reply r join exportable_dialogue($1, $2, $3) d on d.id = r.dialogue_id
           where r.author_id is not null and r.id in (select id from exportable_reply(d.id, $2))"#,
        study.id.0,
        purpose == Purpose::Release,
        study.definition.shareable
    );
    let included = |id| Included { id, scopes: vec![purpose.scope().to_string()] };
    Ok(writers.fetch_all(conn).await?.into_iter().map(included).collect())
}

pub async fn replies(conn: &mut PgConnection, study: &Study, purpose: Purpose, emit: Emit<'_>) -> Result<()> {
    let marked = marks::all(conn, study).await?.into_iter();
    let marks: HashMap<RatingId, Vec<&str>> =
        marked.map(|each| (each.reply.id, each.marks.iter().map(|mark| mark.as_str()).collect())).collect();
    let rows = sqlx::query!(
        r#"select w.id as "id!: RatingId", w.dialogue, w.pseudonym, w.text, w.standing, w.seconds, w.pasted, w.unkeyed,
                  (select name from reply where id = w.reply_id) as reply, c.form_version, w.instructions_version,
                  w.created_at as "created_at!"
           from exportable_writing($1, $2) w join consent c on c.id = w.consent_id order by w.dialogue_id, w.pseudonym"#,
        study.id.0,
        purpose == Purpose::Release
    );
    for row in rows.fetch_all(conn).await? {
        emit(&json!({
            "dialogue": row.dialogue,
            "writer": row.pseudonym,
            "text": row.text,
            "standing": row.standing,
            "reply": row.reply,
            "marks": marks.get(&row.id).filter(|marks| !marks.is_empty()).map(|marks| marks.join(";")),
            "seconds": row.seconds.map(f64::round),
            "pasted": row.pasted,
            "unkeyed": row.unkeyed,
            "consent_version": row.form_version,
            "instructions_version": row.instructions_version,
            "written_at": time_for(purpose, row.created_at),
        }))?;
    }
    Ok(())
}

/// A line on the written replies that the bundle holds, and one on those that it does not, where there are any.
pub async fn in_words(conn: &mut PgConnection, study: &Study, purpose: Purpose) -> Result<[Option<String>; 2]> {
    let counts = sqlx::query!(
        r#"with held as (select participant_id from exportable_writing($1, $2)),
                rated as (select r.id, r.author_id from reply r join dialogue d on d.id = r.dialogue_id
                          where r.author_id is not null and d.study_id = $1 and not r.purged)
           select (select count(*) from held) as "held!", (select count(distinct participant_id) from held) as "writers!",
                  (select count(*) from written_reply where study_id = $1 and text <> '') as "written!",
                  (select count(*) from rated) as "rated!",
                  (select count(*) from rated where $2 and id in (select id from unreleased_reply)) as "unreleased!""#,
        study.id.0,
        purpose == Purpose::Release
    );
    let counts = counts.fetch_one(conn).await?;
    if study.definition.task().is_writing() {
        let held = format!("{} by {}", count(counts.held, "reply"), count(counts.writers, "writer"));
        let left = count(counts.written - counts.held, "reply");
        let why =
            "not accepted, retired, to a dialogue that is left out, or by a writer who did not agree to a release";
        return Ok([Some(held), (counts.written > counts.held).then(|| format!("{left}: {why}"))]);
    }
    let held = "For each reply from a writing study whose text is in it: its writer's pseudonym, and whether it is marked as \
                perhaps not their own";
    let left = count(counts.unreleased, "reply");
    let left = format!(
        "The text and the writer of {left} whose writer did not agree to a release, and all that others wrote about them"
    );
    Ok([(counts.rated > 0).then(|| held.into()), (counts.unreleased > 0).then_some(left)])
}
