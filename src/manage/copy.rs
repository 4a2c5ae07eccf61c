//! Copying a study: its definition and items, but no rater, rating or verdict.

use sqlx::PgPool;

use super::edit;
use crate::base::error::Result;
use crate::db::audit::Actor;
use crate::queue::slots;
use crate::study::{self, Definition, Study};

/// Asking for the same copy again gives the one that was made.
pub async fn copy(
    db: &PgPool,
    actor: &Actor,
    original: &Study,
    slug: &str,
    title: &str,
    with_items: bool,
) -> Result<Study> {
    let mut tx = db.begin().await?;
    let original = study::lock(&mut tx, original.slug()).await?;
    let definition =
        Definition { slug: slug.trim().to_owned(), title: title.trim().to_owned(), ..original.definition.0.clone() };
    let made = sqlx::query_scalar!(
        "select 1 from study c, study o where o.id = $1 and c.id <> o.id and c.lineage = o.lineage and c.definition = $2",
        original.id,
        sqlx::types::Json(&definition) as _
    );
    if made.fetch_optional(&mut *tx).await?.is_some() {
        return study::find(&mut *tx, &definition.slug).await;
    }
    let study = edit::insert(&mut tx, actor, definition, Some(&original)).await?;
    if with_items {
        // Purged text is not copied, and neither are the items that had it.
        let items = sqlx::query_scalar!(
            "with dialogues as (
               insert into dialogue (study_id, name, turns, tags, checklist, source, licence, shareable, retired)
               select $2, name, turns, tags, checklist, source, licence, shareable, retired from dialogue
               where study_id = $1 and turns <> '[]' order by id returning id, name),
             same_dialogue as (
               select old.id as old, new.id as new from dialogues new join dialogue old on old.study_id = $1 and old.name = new.name),
             replies as (
               insert into reply (dialogue_id, name, system, text, retired, markdown)
               select d.new, name, system, text, retired, markdown from reply join same_dialogue d on d.old = dialogue_id
               where not purged order by id returning id, dialogue_id, name),
             same_reply as (
               select old.id as old, new.id as new, d.new as dialogue from replies new join same_dialogue d on d.new = new.dialogue_id
               join reply old on old.dialogue_id = d.old and old.name = new.name)
             insert into item (study_id, dialogue_id, name, reply_a, reply_b, role, expected, feedback, judges_only, retired_at)
             select $2, a.dialogue, name, a.new, b.new, role, expected, feedback, judges_only, retired_at
             from item join same_reply a on a.old = reply_a left join same_reply b on b.old = reply_b
             where study_id = $1 and not purged order by id returning id",
            original.id,
            study.id
        );
        let items = items.fetch_all(&mut *tx).await?;
        slots::open_for(&mut tx, study.id, &items, 0.0).await?;
        crate::import::blinding::copy_findings(&mut tx, &original, &study).await?;
    }
    tx.commit().await?;
    Ok(study)
}
