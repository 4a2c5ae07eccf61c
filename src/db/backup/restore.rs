//! Loading a backup, in one transaction.

use std::fs::File;
use std::io::{BufReader, Read};

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use zip::ZipArchive;

use super::catalog::{self, CatalogTable};
use super::{MANIFEST, Manifest, SETTINGS, entry_name};
use crate::base::config::Config;
use crate::base::error::{Error, Result, invalid};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::{Connected, Database, connect, schema};

const USE_ANOTHER_DATABASE: &str =
    "Nothing was changed. Point DATABASE_URL at a new database, or BLINDPAIR_DATA_DIR at a new folder.";

pub struct Backup {
    zip: ZipArchive<BufReader<File>>,
    manifest: Manifest,
    version: i64,
}

impl Backup {
    pub fn open(file: File) -> Result<Self> {
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let Ok(entry) = zip.by_name(MANIFEST) else {
            invalid!("The file is no backup, as it has no {MANIFEST}. An export is loaded with `blindpair import`.");
        };
        let manifest: Manifest = serde_json::from_reader(entry).map_err(damaged)?;
        schema::check("The backup", &manifest.migrations)?;
        let version = manifest.migrations.last().ok_or_else(|| damaged("it names no schema"))?.version;
        Ok(Self { zip, manifest, version })
    }

    /// Loads all of it or nothing, and then upgrades the database as a start would.
    pub async fn restore(mut self, config: &Config) -> Result<Manifest> {
        let Connected { mut conn, cluster: _running, .. } = connect(config).await?;
        sqlx::raw_sql(SETTINGS).execute(&mut conn).await?;
        schema::lock(&mut conn).await?;
        let mut tx = conn.begin().await?;
        let tables = self.prepare_empty_tables(&mut tx).await?;
        let rules = catalog::rules(&mut tx).await?;
        run_statements(&mut tx, rules.iter().map(|rule| rule.lift.clone())).await?;
        for table in &tables {
            self.load(&mut tx, table).await?;
        }
        run_statements(&mut tx, rules.into_iter().map(|rule| rule.restore)).await?;
        for (name, last) in &self.manifest.sequences {
            sqlx::query_scalar!("select setval(to_regclass(quote_ident($1)), $2)", name, last)
                .fetch_one(&mut *tx)
                .await?;
        }
        run_statements(&mut tx, tables.iter().map(|table| format!("analyze {}", table.name))).await?;
        tx.commit().await?;
        conn.close().await?;

        let database = Database::open(config).await?;
        let event = Event::new(Topic::Import, format!("Restored the backup of {}", self.manifest.moment()));
        event.record(&mut *database.pool.acquire().await?, &Actor::command_line()).await?;
        Ok(self.manifest)
    }

    /// Brings the schema to the backup's version, and returns its tables, locked and empty.
    async fn prepare_empty_tables(&self, conn: &mut PgConnection) -> Result<Vec<CatalogTable>> {
        let applied = schema::applied(conn).await?;
        if let Some(newer) = applied.last().filter(|last| last.version > self.version) {
            invalid!(
                "The database has schema {}, and the backup the older {}. {USE_ANOTHER_DATABASE}",
                newer.version,
                self.version
            );
        }
        schema::check("This database", &applied)?;
        schema::migrate_to(conn, self.version).await?;
        let tables = catalog::tables(conn).await?;
        catalog::lock(conn, &tables, "access exclusive").await?;
        for CatalogTable { name, .. } in &tables {
            let any_row = sqlx::query(AssertSqlSafe(format!("select from {name} limit 1")));
            if any_row.fetch_optional(&mut *conn).await?.is_some() {
                invalid!("The database is in use: its table {name} has rows. {USE_ANOTHER_DATABASE}");
            }
        }
        for foreign in self.manifest.tables.keys().filter(|&name| tables.iter().all(|table| table.name != *name)) {
            tracing::warn!("the backup's table {foreign} is not one of blindpair's, and is left out");
        }
        Ok(tables)
    }

    async fn load(&mut self, conn: &mut PgConnection, table: &CatalogTable) -> Result<()> {
        let CatalogTable { name, columns } = table;
        let Some(saved) = self.manifest.tables.get(name).filter(|saved| saved.columns == *columns) else {
            invalid!(
                "The database's table {name} is not in the backup, or has other columns there. {USE_ANOTHER_DATABASE}"
            );
        };
        // The zip's checksum is compared at the entry's end. Going there first tells damage from a refusal.
        std::io::copy(&mut self.zip.by_name(&entry_name(table)).map_err(damaged)?, &mut std::io::sink())
            .map_err(damaged)?;
        let mut entry = self.zip.by_name(&entry_name(table)).map_err(damaged)?;
        let mut copy = conn.copy_in_raw(&format!("copy {name} ({columns}) from stdin")).await?;
        let mut chunk = vec![0; 1 << 16];
        while let length @ 1.. = entry.read(&mut chunk).map_err(damaged)? {
            copy.send(&chunk[..length]).await?;
        }
        match copy.finish().await? {
            rows if rows == saved.rows => Ok(()),
            rows => Err(damaged(format!("{name} has {rows} rows of {}", saved.rows))),
        }
    }
}

async fn run_statements(conn: &mut PgConnection, statements: impl Iterator<Item = String>) -> Result<()> {
    sqlx::raw_sql(AssertSqlSafe(statements.collect::<Vec<_>>().join(";"))).execute(conn).await?;
    Ok(())
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("The backup is damaged, or is no backup: {why}. Nothing was changed. Use another copy."))
}
