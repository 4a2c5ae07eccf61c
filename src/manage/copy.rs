//! Copying a study: its definition and items, but no rater, rating or verdict.

use sqlx::PgPool;

use super::edit;
use crate::base::error::Result;
use crate::db::audit::Actor;
use crate::import::blinding;
use crate::queue::slots;
use crate::study::{self, Definition, Study, copies};

/// Makes a copy, as a draft. Asking for the same copy again gives the one that was made.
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
        Definition { slug: slug.trim().to_owned(), title: title.trim().to_owned(), ..original.definition.clone() };
    let made = sqlx::query_scalar!(
        "select 1 from study c, study o where o.id = $1 and c.id <> o.id and c.lineage = o.lineage and c.definition = $2",
        original.id.0,
        sqlx::types::Json(&definition) as _
    );
    if made.fetch_optional(&mut *tx).await?.is_some() {
        return study::find(&mut *tx, &definition.slug).await;
    }
    let study = edit::insert(&mut tx, actor, definition, Some(&original)).await?;
    if with_items {
        let items = copies::copy_material(&mut tx, original.id, study.id).await?;
        slots::open_for(&mut tx, study.id, &items, 0.0).await?;
        blinding::findings::copy(&mut tx, &original, &study).await?;
    }
    tx.commit().await?;
    Ok(study)
}
