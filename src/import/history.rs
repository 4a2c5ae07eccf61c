//! A study's past imports, and undoing them.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use sqlx::{PgConnection, PgPool};

use super::options::CutRule;
use super::{ImportKind, Options, blinding};
use crate::base::error::{Result, invalid};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, ImportId, ItemId, ParticipantId};
use crate::models::verdicts;
use crate::people::imported;
use crate::queue::{places, slots};
use crate::study::{self, Excluding, Study, dialogues};
use crate::tasks::records;
use crate::tasks::writing::{follow, replies};

#[derive(serde::Serialize, utoipa::ToSchema)]
#[schema(as = Import)]
pub struct PastImport {
    #[schema(value_type = i64)]
    pub id: ImportId,
    pub kind: ImportKind,
    pub made_by: String,
    pub made_at: DateTime<Utc>,
    pub headline: String,
}

pub(super) async fn begin(conn: &mut PgConnection, actor: &Actor, study: &Study, kind: ImportKind) -> Result<ImportId> {
    let added = sqlx::query_scalar!(
        r#"insert into import_run (study_id, kind, made_by) values ($1, $2, $3) returning id as "id: ImportId""#,
        study.id.0,
        kind.as_str(),
        actor.name
    );
    Ok(added.fetch_one(conn).await?)
}

/// Records what the import did, and how it drew and cut its conversations.
pub(super) async fn finish(
    conn: &mut PgConnection,
    id: ImportId,
    headline: &str,
    options: &Options,
    drawn_from: Option<u64>,
) -> Result<()> {
    sqlx::query!(
        "update import_run set headline = $2, drawn_from = $3, drawn = least($3::bigint, $4::bigint), cut = $5,
                               random_sample = $6 where id = $1",
        id.0,
        headline,
        drawn_from.map(u64::cast_signed),
        options.sample.map(|size| size as i64),
        options.cut_rule().map(CutRule::in_words),
        options.random_sample
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Takes out the record of an import that added nothing, and so leaves nothing to undo.
pub(super) async fn forget(conn: &mut PgConnection, id: ImportId) -> Result<()> {
    sqlx::query!("delete from import_run where id = $1", id.0).execute(conn).await?;
    Ok(())
}

/// The study's imports, newest first.
pub async fn list(db: &PgPool, study: &Study, most: i64) -> Result<Vec<PastImport>> {
    let past = sqlx::query_as!(
        PastImport,
        r#"select id as "id: ImportId", kind as "kind: ImportKind", made_by, made_at, headline from import_run
           where study_id = $1 order by id desc limit $2"#,
        study.id.0,
        most
    );
    Ok(past.fetch_all(db).await?)
}

/// Takes back all that the import added, unless something else now rests on it. Returns what to tell the user.
pub async fn undo(db: &PgPool, actor: &Actor, study: &Study, id: ImportId) -> Result<String> {
    let (mut tx, _) = study::begin_excluding(db, study, Excluding::ChangesAndImports).await?;
    let found = sqlx::query!(
        r#"delete from import_run where study_id = $1 and id = $2 returning kind as "kind: ImportKind", headline"#,
        study.id.0,
        id.0
    );
    let Some(import) = found.fetch_optional(&mut *tx).await? else {
        invalid!("The study has no import {id}. It may be undone already: check the list of its imports.");
    };
    // Waits for the leases and submits under way, so that the checks below see them.
    places::rewind_all(&mut tx, study.id).await?;
    if import.kind == ImportKind::Items {
        undo_items(&mut tx, study, id).await?;
    } else {
        undo_labels(&mut tx, study, id).await?;
    }
    let detail = format!("Undid import {id}, which had {}", import.headline.replacen("Added", "added", 1));
    Event::new(Topic::Import, &detail).study(study.slug()).record(&mut tx, actor).await?;
    follow::commit(tx, study).await?;
    Ok(detail)
}

async fn undo_items(conn: &mut PgConnection, study: &Study, id: ImportId) -> Result<()> {
    let uses = sqlx::query!(
        r#"with own as (select id, purged from item where study_id = $1 and import_id = $2),
                replies as (select r.id, r.dialogue_id, r.import_id, r.system, r.purged, r.author_id, d.import_id as dialogue_import
                            from reply r join dialogue d on d.id = r.dialogue_id where d.study_id = $1)
           select exists (select from rating where item_id in (select id from own)) as "rated!",
                  exists (select from verdict where item_id in (select id from own)) as "judged!",
                  exists (select from assignment where item_id in (select id from own) and state = 'leased') as "held!",
                  exists (select from replies where purged and import_id = $2) as "purged!",
                  exists (select from replies where author_id is not null and import_id = $2) as "written!",
                  array(select id from dialogue where study_id = $1 and import_id = $2) as "dialogues!: Vec<DialogueId>",
                  exists (select from replies r join used_setup s on s.name = r.system
                          where s.study_id = $1 and s.role = 'system' and r.import_id = $2) as "collected!",
                  exists (select from replies where dialogue_import = $2 and import_id is distinct from $2)
                    or exists (select from item i join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
                               where i.study_id = $1 and i.import_id is distinct from $2
                                 and $2 in (a.import_id, b.import_id))
                    or exists (select from dialogue v join dialogue d on d.study_id = $1 and d.name = v.variant_of
                               where v.study_id = $1 and v.import_id > $2 and d.import_id = $2) as "built_on!""#,
        study.id.0,
        id.0
    );
    let uses = uses.fetch_one(&mut *conn).await?;
    let obstacles = [
        (
            uses.rated,
            "its items have ratings. Undo those if they were imported, or else retire the items under Dialogues",
        ),
        (
            uses.judged,
            "its items have verdicts. Undo those if they were imported, or else retire the items under Dialogues",
        ),
        (uses.held, "a rater has one of its items open. Pause the study, and try again once the lease has run out"),
        (uses.purged, "some of its text was purged, and could then be imported again. Retire its items instead"),
        (
            uses.collected,
            "a model's run collected its replies, and has no other copy of them. Retire its items instead",
        ),
        (uses.written, "its replies were accepted from writers. Retire them under Dialogues instead"),
        (uses.built_on, "later replies, items or variants belong to its dialogues. Undo the later import first"),
    ];
    if let Some((_, why)) = obstacles.into_iter().find(|(applies, _)| *applies) {
        invalid!("Import {id} cannot be undone: {why}.");
    }
    replies::check_unwritten(conn, &uses.dialogues).await?;
    dialogues::undo_import(conn, study.id, id).await?;
    blinding::twins::compare_again(conn, study).await
}

async fn undo_labels(conn: &mut PgConnection, study: &Study, id: ImportId) -> Result<()> {
    let built_on = sqlx::query_scalar!(
        r#"select exists (select from verdict where study_id = $1 and import_id = $2 and added_later <> '{}')
               or exists (select from rating where study_id = $1 and import_id = $2 and added_later <> '{}') as "any!""#,
        study.id.0,
        id.0
    );
    if built_on.fetch_one(&mut *conn).await? {
        invalid!("Import {id} cannot be undone: a later import added to its answers. Undo the later import first.");
    }
    verdicts::undo_import(conn, study.id, id).await?;
    let undone = records::undo_import(conn, study.id, id).await?;
    let raters: BTreeSet<ParticipantId> = undone.iter().map(|rating| rating.participant_id).collect();
    imported::forget_unused(conn, &Vec::from_iter(raters)).await?;
    let items: BTreeSet<ItemId> = undone.iter().map(|rating| rating.item_id).collect();
    for batch in Vec::from_iter(items).chunks(10_000) {
        slots::settle(conn, batch).await?;
    }
    Ok(())
}
