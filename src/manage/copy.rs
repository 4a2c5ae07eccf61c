//! Copying a study: its definition and items, but no rater, rating or verdict.

use sqlx::PgPool;

use super::edit;
use crate::base::error::Result;
use crate::db::audit::Actor;
use crate::db::{self, BulkWrite};
use crate::import::blinding;
use crate::models::replies;
use crate::queue::slots;
use crate::reasons::codebook;
use crate::study::{self, Definition, Study, copies, records};

pub enum Copied {
    Now(Study),
    /// A copy with this slug and definition was there already, as it is when a form is sent twice.
    Before(Study),
}

/// Makes a copy, as a draft.
pub async fn copy(
    db: &PgPool,
    actor: &Actor,
    original: &Study,
    slug: &str,
    title: &str,
    with_items: bool,
) -> Result<Copied> {
    original.check_rates()?;
    let (mut tx, original) = study::begin(db, original).await?;
    let definition =
        Definition { slug: slug.trim().to_owned(), title: title.trim().to_owned(), ..original.definition.clone() };
    let made = sqlx::query_scalar!(
        "select 1 from study c, study o where o.id = $1 and c.id <> o.id and c.lineage = o.lineage and c.definition = $2",
        original.id.0,
        sqlx::types::Json(&definition) as _
    );
    if made.fetch_optional(&mut *tx).await?.is_some() {
        return study::find(&mut *tx, &definition.slug).await.map(Copied::Before);
    }
    let study = edit::insert(&mut tx, actor, definition, Some(&original)).await?;
    codebook::copy(&mut tx, original.id, study.id).await?;
    if with_items {
        records::set_retired_systems(&mut tx, study.id, &original.retired_systems).await?;
        let items = copies::copy_material(&mut tx, original.id, study.id).await?;
        replies::copy_calls(&mut tx, original.id, study.id).await?;
        slots::open_for(&mut tx, study.id, &items, 0.0).await?;
        blinding::findings::copy(&mut tx, &original, &study).await?;
    }
    tx.commit().await?;
    if with_items {
        db::analyse(db, BulkWrite::Material).await;
    }
    Ok(Copied::Now(study))
}

/// A slug for a copy, such as `pilot-2`, that no study has.
pub async fn free_slug(db: &PgPool, original: &Study) -> Result<String> {
    let free = sqlx::query_scalar!(
        r#"select free as "free!" from generate_series(2, (select count(*) + 2 from study)) n, concat(left($1, 58), '-', n) free
           where not exists (select from study where slug = free) order by n limit 1"#,
        original.slug()
    );
    Ok(free.fetch_one(db).await?)
}
