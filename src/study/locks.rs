//! The locks by which changes to a study take turns. Participants never wait for them.

use std::time::Duration;

use sqlx::{PgConnection, PgPool, PgTransaction};

use super::{Study, find, not_found};
use crate::base::error::Result;

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

/// What a transaction keeps waiting.
#[derive(Clone, Copy)]
pub enum Excluding {
    /// Other changes to the study, imports among them. A rating study and its writing studies change as one.
    Changes,
    /// Imports and their previews. A preview writes rows that it rolls back, and those would clash with an import's.
    Imports,
    ChangesAndImports,
    /// Changes to the study, to its original and to all of their copies.
    ChangesToLineage,
}

/// Begins a transaction that changes the study, and reads the study afresh.
pub async fn begin(db: &PgPool, study: &Study) -> Result<(PgTransaction<'static>, Study)> {
    begin_excluding(db, study, Excluding::Changes).await
}

/// Waits for its turn with no connection in hand, as an import may take minutes and other studies need the pool.
pub async fn begin_excluding(
    db: &PgPool,
    study: &Study,
    excluding: Excluding,
) -> Result<(PgTransaction<'static>, Study)> {
    let mut pause = FIRST_PAUSE;
    loop {
        let mut tx = db.begin().await?;
        if try_to_lock(&mut tx, study, excluding).await? {
            let now = find(&mut *tx, study.slug()).await?;
            // It may have been deleted meanwhile, and its slug given to another.
            return if now.id == study.id { Ok((tx, now)) } else { Err(not_found(study.slug())) };
        }
        tx.rollback().await?;
        tokio::time::sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

/// Takes the lock of [`Excluding::ChangesToLineage`] in a transaction that has begun, and so waits with its connection.
pub async fn lock_lineage(conn: &mut PgConnection, study: &Study) -> Result<()> {
    sqlx::query!(
        "select from study where lineage = (select lineage from study where id = $1) order by id for no key update",
        study.id.0
    )
    .execute(conn)
    .await?;
    Ok(())
}

async fn try_to_lock(conn: &mut PgConnection, study: &Study, excluding: Excluding) -> Result<bool> {
    Ok(match excluding {
        Excluding::Changes => try_rows(conn, study, false).await?,
        Excluding::Imports => try_imports(conn, study).await?,
        Excluding::ChangesAndImports => try_imports(conn, study).await? && try_rows(conn, study, false).await?,
        Excluding::ChangesToLineage => try_rows(conn, study, true).await?,
    })
}

async fn try_rows(conn: &mut PgConnection, study: &Study, whole_lineage: bool) -> Result<bool> {
    let locked = sqlx::query_scalar!(
        r#"with wanted as (select s.id from study own join study s using (lineage)
                           where own.id = $1 and ($2 or coalesce(s.writes_for, s.id) = coalesce(own.writes_for, own.id))),
                held as (select from study where id in (select id from wanted) for no key update skip locked)
           select (select count(*) from held) = (select count(*) from wanted) as "all!""#,
        study.id.0,
        whole_lineage
    );
    Ok(locked.fetch_one(conn).await?)
}

async fn try_imports(conn: &mut PgConnection, study: &Study) -> Result<bool> {
    let locked = sqlx::query_scalar!(r#"select pg_try_advisory_xact_lock($1) as "locked!""#, study.id.0);
    Ok(locked.fetch_one(conn).await?)
}
