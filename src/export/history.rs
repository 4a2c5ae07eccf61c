//! The record of exports, and of whose ratings and which texts were in each.

use chrono::{DateTime, Utc};
use sqlx::{PgConnection, PgExecutor, PgPool};

use super::Purpose;
use super::rows::Included;
use crate::base::error::Result;
use crate::base::prose::count;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::column;
use crate::db::ids::{DialogueId, ExportId, ReplyId};
use crate::study::Study;

#[derive(serde::Serialize, utoipa::ToSchema)]
#[schema(as = Export)]
pub struct ExportRecord {
    #[schema(value_type = i64)]
    pub id: ExportId,
    pub purpose: Purpose,
    pub made_by: String,
    pub made_at: DateTime<Utc>,
    pub sha256: Option<String>,
    pub raters: i64,
    /// The pseudonyms of those who have since erased their data, or taken back a scope that it relied on.
    pub outdated_for: Vec<String>,
    /// The ids of the dialogues of which it holds text that has since been purged.
    pub purged_dialogues: Vec<String>,
}

/// The ids of the dialogues and replies whose text a bundle holds, each set spelled as a multirange.
pub(super) struct HeldTexts {
    dialogues: String,
    replies: String,
}

impl HeldTexts {
    pub async fn of(conn: &mut PgConnection, study: &Study, purpose: Purpose) -> Result<Self> {
        let held = sqlx::query_as!(
            Self,
            r#"with held as materialized (select id from exportable_dialogue($1, $2, $3))
               select (select coalesce(range_agg(int8range(id, id + 1)), '{}')::text from held) as "dialogues!",
                      (select coalesce(range_agg(int8range(r.id, r.id + 1)), '{}')::text
                       from held, exportable_reply(held.id, $2) r) as "replies!""#,
            study.id.0,
            purpose == Purpose::Release,
            study.definition.shareable
        );
        Ok(held.fetch_one(conn).await?)
    }
}

/// Records an export before its first byte is written, as an export that breaks off has still let data out.
/// `writers` are those of another study whose replies it holds.
pub(super) async fn begin(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    purpose: Purpose,
    participants: &[Included],
    writers: &[Included],
    texts: &HeldTexts,
) -> Result<ExportId> {
    let held: Vec<&Included> = participants.iter().chain(writers).collect();
    let mut tx = db.begin().await?;
    let id = sqlx::query_scalar!(
        r#"with made as (insert into export (study_id, purpose, made_by, dialogues, replies)
                         values ($1, $2, $3, $6::text::int8multirange, $7::text::int8multirange) returning id),
           held as (insert into export_participant
                    select made.id, r.id, string_to_array(r.scopes, ',') from made, unnest($4::bigint[], $5::text[]) r (id, scopes))
           select id as "id!: ExportId" from made"#,
        study.id.0,
        purpose.as_str(),
        actor.name,
        column(&held, |rater| rater.id) as _,
        column(&held, |rater| rater.scopes.join(",")) as _,
        texts.dialogues,
        texts.replies
    );
    let id = id.fetch_one(&mut *tx).await?;
    let detail =
        format!("Export {id}, for {purpose}, with {}", count(participants.len(), study.definition.task().person()));
    Event::new(Topic::Export, detail).study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(id)
}

pub(super) async fn finish(db: &PgPool, id: ExportId, sha256: &str) -> Result<()> {
    sqlx::query!("update export set sha256 = $2 where id = $1", id.0, sha256).execute(db).await?;
    Ok(())
}

/// The study's exports, newest first.
pub async fn of(db: impl PgExecutor<'_>, study: &Study) -> Result<Vec<ExportRecord>> {
    let records = sqlx::query_as!(
        ExportRecord,
        r#"select id as "id: ExportId", purpose as "purpose: Purpose", made_by, made_at, sha256,
                  (select count(*) from export_participant join participant p on p.id = participant_id
                   where export_id = e.id and p.study_id = $1) as "raters!",
                  array(select pseudonym from outdated_export where export_id = e.id order by 1) as "outdated_for!",
                  array(select dialogue from export_with_purged_text where export_id = e.id order by dialogue_id) as "purged_dialogues!"
           from export e where study_id = $1 order by id desc"#,
        study.id.0
    );
    Ok(records.fetch_all(db).await?)
}

/// The exports that hold this dialogue's turns, or any of these replies. Of a writing study, those are the exports that have
/// had the reply's writer since they wrote it.
pub async fn holding(
    conn: &mut PgConnection,
    dialogue: Option<DialogueId>,
    replies: &[ReplyId],
) -> Result<Vec<ExportId>> {
    let ids = sqlx::query_scalar!(
        r#"select id as "id: ExportId" from export e
           where dialogues @> $1::bigint or replies @> any($2::bigint[]) or exists (
             select from export_participant held join written_reply w using (participant_id)
             where export_id = e.id and w.study_id = e.study_id and w.reply_id = any($2) and w.created_at <= e.made_at)
           order by id"#,
        dialogue as _,
        replies as _
    );
    Ok(ids.fetch_all(conn).await?)
}
