//! Verdicts that come from files, and destroying a verdict's words. A run stores its own, each with its call.

use sqlx::PgConnection;
use sqlx::types::Json;

use crate::base::error::Result;
use crate::db::column;
use crate::db::ids::{ImportId, ItemId, StudyId};
use crate::study::{Answers, Side};

/// All that is known of one judge's answers on one item in one order, with what earlier imports gave.
pub struct ImportedVerdict<'a> {
    pub item_id: ItemId,
    pub judge: &'a str,
    pub shown_first: Option<Side>,
    pub answers: &'a Answers,
}

/// Stores the verdicts, and notes what this import adds to those of earlier ones.
pub async fn import(
    conn: &mut PgConnection,
    study_id: StudyId,
    import_id: ImportId,
    verdicts: &[ImportedVerdict<'_>],
) -> Result<()> {
    sqlx::query!(
        "insert into verdict (study_id, import_id, item_id, judge, shown_first, answers)
         select $1, $2, * from unnest($3::bigint[], $4::text[], $5::text[], $6::jsonb[])
         on conflict on constraint one_verdict_an_order do update set answers = excluded.answers,
           added_later = case when verdict.import_id is distinct from $2
             then noting_additions(verdict.added_later, verdict.answers, excluded.answers, $2) end",
        study_id.0,
        import_id.0,
        column(verdicts, |verdict| verdict.item_id) as _,
        column(verdicts, |verdict| verdict.judge) as _,
        column(verdicts, |verdict| verdict.shown_first.map(Side::as_str)) as _,
        column(verdicts, |verdict| Json(verdict.answers)) as _
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Takes back the verdicts that one import stored, and the answers that it added to others.
pub async fn undo_import(conn: &mut PgConnection, study_id: StudyId, import_id: ImportId) -> Result<()> {
    sqlx::query!(
        "with deleted as (delete from verdict where study_id = $1 and import_id = $2)
         update verdict set answers = answers - added_by(added_later, $2), added_later = added_later - added_by(added_later, $2)
         where study_id = $1 and added_later is not null and added_by(added_later, $2) <> '{}'",
        study_id.0,
        import_id.0
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Destroys the written answers and the reasoning on these items.
pub async fn purge_words(conn: &mut PgConnection, items: &[ItemId]) -> Result<()> {
    sqlx::query!(
        "with wordless as (update verdict set answers = without_words(answers) where item_id = any($1) returning id)
         update verdict_call set raw = null where verdict_id in (select id from wordless)",
        items as _
    )
    .execute(conn)
    .await?;
    Ok(())
}
