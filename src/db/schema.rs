//! The migrations, and how a database's schema stands to this program's.

use serde::{Deserialize, Serialize};
use sqlx::migrate::{Migrate, MigrateError, Migrator};
use sqlx::{PgConnection, PgExecutor};

use crate::base::error::{Error, Result};

pub(super) const LEDGER: &str = "_sqlx_migrations";

static MIGRATOR: Migrator = sqlx::migrate!();

#[derive(Serialize, Deserialize)]
pub(super) struct Migration {
    pub version: i64,
    checksum: String,
}

/// The schema that this program works with.
pub fn current() -> i64 {
    MIGRATOR.iter().map(|migration| migration.version).max().unwrap_or_default()
}

/// The database's schema, which a newer server may have changed since this one started.
pub async fn stored(db: impl PgExecutor<'_>) -> Result<i64> {
    // The ledger is not made by a migration, so queries on it cannot be checked at compile time.
    Ok(sqlx::query_scalar("select max(version) from _sqlx_migrations").fetch_one(db).await?)
}

/// The migrations that the database has had. One that blindpair has never used has none.
pub(super) async fn applied(conn: &mut PgConnection) -> Result<Vec<Migration>> {
    if !sqlx::query_scalar!(r#"select to_regclass($1) is not null as "used!""#, LEDGER).fetch_one(&mut *conn).await? {
        return Ok(Vec::new());
    }
    let applied = conn.list_applied_migrations(LEDGER).await.map_err(failed)?;
    Ok(applied.iter().map(|m| Migration { version: m.version, checksum: hex::encode(&m.checksum) }).collect())
}

/// Refuses a `subject`, such as "This database", that has had a migration which this program lacks.
pub(super) fn check(subject: &str, applied: &[Migration]) -> Result<()> {
    let program = concat!("blindpair ", env!("CARGO_PKG_VERSION"));
    if let Some(newest) = applied.last().filter(|newest| newest.version > current()) {
        return Err(Error::Invalid(format!(
            "{subject} is newer than this program: it has schema {}, and {program} knows only up to {}. \
             Nothing was changed. Install the newer blindpair that wrote it.",
            newest.version,
            current()
        )));
    }
    let known =
        |m: &&Migration| MIGRATOR.iter().any(|k| k.version == m.version && hex::encode(&k.checksum) == m.checksum);
    match applied.iter().find(|m| !known(m)) {
        None => Ok(()),
        Some(other) => Err(Error::Invalid(format!(
            "{subject} comes from a build whose migration {} differs from that of {program}. \
             Nothing was changed. Use the build that wrote it.",
            other.version
        ))),
    }
}

/// Keeps every other process from migrating, and so from starting, until this connection closes.
pub(super) async fn lock(conn: &mut PgConnection) -> Result<()> {
    conn.lock().await.map_err(failed)
}

/// Brings the schema up to date. Of several processes that start at once, one migrates and the others wait for it.
pub(super) async fn upgrade(conn: &mut PgConnection) -> Result<()> {
    lock(conn).await?;
    let applied = applied(conn).await?;
    check("This database", &applied)?;
    migrate_to(conn, current()).await?;
    if let Some(old) = applied.last().filter(|old| old.version < current()) {
        tracing::info!(from = old.version, to = current(), "upgraded the database's schema");
    }
    Ok(())
}

pub(super) async fn migrate_to(conn: &mut PgConnection, version: i64) -> Result<()> {
    MIGRATOR.run_to(version, conn).await.map_err(failed)
}

fn failed(error: MigrateError) -> Error {
    let cause = match &error {
        MigrateError::ExecuteMigration(cause, _) | MigrateError::Execute(cause) => {
            crate::base::error::without_values(cause)
        }
        other => other.to_string(),
    };
    Error::Internal(format!(
        "The database could not be set up or upgraded: {cause}. Check that DATABASE_URL's user owns it."
    ))
}
