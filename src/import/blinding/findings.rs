//! The stored findings: deciding on them, copying them, and those that are about a whole item.

use sqlx::{PgConnection, PgPool};

use super::Concern;
use crate::base::error::Result;
use crate::db::ids::{DialogueId, FindingId, ItemId, ReplyId, StudyId};
use crate::study::Study;

/// Records which of these items have the same text twice.
pub async fn note_identical(conn: &mut PgConnection, items: &[ItemId]) -> Result<()> {
    sqlx::query!(
        "insert into finding (study_id, dialogue_id, item_id, kind)
         select i.study_id, i.dialogue_id, i.id, 'identical'
         from item i, lateral (select chars, text from reply where id = i.reply_a offset 0) a,
                      lateral (select chars, text from reply where id = i.reply_b offset 0) b
         where i.id = any($1) and i.role = 'study'
           and case when abs(a.chars - b.chars) <= 4 and a.chars > 0
                    then bare(a.text) = bare(b.text) end
         on conflict do nothing",
        items as _
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Replaces the findings about these items, one of whose replies has been reworded.
pub async fn compare_replies_again(conn: &mut PgConnection, items: &[ItemId]) -> Result<()> {
    sqlx::query!("delete from finding where item_id = any($1)", items as _).execute(&mut *conn).await?;
    note_identical(conn, items).await
}

/// Gives a study's copy the findings about the texts that it took over, with what was decided on them.
pub async fn copy(conn: &mut PgConnection, original: &Study, copy: &Study) -> Result<()> {
    sqlx::query!(
        "insert into finding (study_id, dialogue_id, reply_id, item_id, kind, settled)
         select $2, d.id, r.id, i.id, f.kind, f.settled
         from finding f
         join dialogue d on d.study_id = $2 and d.name = (select name from dialogue where id = f.dialogue_id)
         left join reply r on r.dialogue_id = d.id and r.name = (select name from reply where id = f.reply_id)
         left join item i on i.study_id = $2 and i.name = (select name from item where id = f.item_id)
         where f.study_id = $1 and (r.id is null) = (f.reply_id is null) and (i.id is null) = (f.item_id is null)
         order by f.id",
        original.id.0,
        copy.id.0
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Marks `only` this open finding of the concern as decided, or else all of them. Returns those that were open.
pub async fn settle(
    conn: &mut PgConnection,
    study_id: StudyId,
    concern: Concern,
    only: Option<FindingId>,
) -> Result<Vec<FindingId>> {
    let settled = sqlx::query_scalar!(
        r#"update finding set settled = true
           where id in (select id from open_finding where study_id = $1 and kind = $2 and id = coalesce($3, id))
           returning id as "id: FindingId""#,
        study_id.0,
        concern.as_str(),
        only as _
    );
    Ok(settled.fetch_all(conn).await?)
}

/// How many findings were kept, and are about text that a rater may yet meet.
pub async fn kept(db: &PgPool, study: &Study) -> Result<u64> {
    let kept =
        sqlx::query_scalar!(r#"select count(*) as "n!" from live_finding where study_id = $1 and settled"#, study.id.0);
    Ok(kept.fetch_one(db).await?.unsigned_abs())
}

/// How many findings await a decision.
pub async fn undecided(db: &PgPool, study: &Study) -> Result<i64> {
    let open = sqlx::query_scalar!(r#"select count(*) as "n!" from open_finding where study_id = $1"#, study.id.0);
    Ok(open.fetch_one(db).await?)
}

/// Opens the kept findings again, and returns how many there were.
pub async fn reopen(conn: &mut PgConnection, study_id: StudyId) -> Result<u64> {
    let reopened = sqlx::query!(
        "update finding set settled = false where id in (select id from live_finding where study_id = $1 and settled)",
        study_id.0
    );
    Ok(reopened.execute(conn).await?.rows_affected())
}

/// Opens again what was decided on texts of these dialogues that raters cannot meet now. Call it before restoring any,
/// since a finding that was settled by retiring its text would otherwise pass for one that was kept.
pub async fn reopen_retired(conn: &mut PgConnection, dialogues: &[DialogueId]) -> Result<()> {
    sqlx::query!(
        "update finding f set settled = false
         where dialogue_id = any($1) and settled and not exists (select from live_finding where id = f.id)",
        dialogues as _
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Deletes the findings about a dialogue's turns, or about one reply. What was decided was about other words.
pub async fn forget(conn: &mut PgConnection, dialogue: DialogueId, reply: Option<ReplyId>) -> Result<()> {
    sqlx::query!(
        "delete from finding where dialogue_id = $1 and reply_id is not distinct from $2 and item_id is null",
        dialogue.0,
        reply as _
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// The open findings of a concern.
pub async fn open_of(conn: &mut PgConnection, study_id: StudyId, concern: Concern) -> Result<Vec<FindingId>> {
    let open = sqlx::query_scalar!(
        r#"select id as "id!: FindingId" from open_finding where study_id = $1 and kind = $2 order by id"#,
        study_id.0,
        concern.as_str()
    );
    Ok(open.fetch_all(conn).await?)
}

pub async fn dialogues_of(conn: &mut PgConnection, findings: &[FindingId]) -> Result<Vec<DialogueId>> {
    let dialogues = sqlx::query_scalar!(
        r#"select distinct dialogue_id as "id: DialogueId" from finding where id = any($1) order by 1"#,
        findings as _
    );
    Ok(dialogues.fetch_all(conn).await?)
}

/// The items that hold the text of any of these findings.
pub async fn items_of(conn: &mut PgConnection, findings: &[FindingId]) -> Result<Vec<ItemId>> {
    let items = sqlx::query_scalar!(
        r#"select distinct item_id as "id!: ItemId" from finding_item where finding_id = any($1) order by 1"#,
        findings as _
    );
    Ok(items.fetch_all(conn).await?)
}
