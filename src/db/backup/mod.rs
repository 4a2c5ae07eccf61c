//! A backup is a zip of one snapshot: a manifest, and each table in the text format of `COPY`.
//!
//! It holds no SQL. A restore builds the schema from this program's migrations, so neither end needs
//! `pg_dump`, a superuser or the same version of Postgres.

mod catalog;
mod restore;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use sqlx::{Connection, PgConnection, PgPool};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub use restore::Backup;

use super::schema::{self, Migration};
use super::{Connected, connect, pool_options};
use crate::base::config::Config;
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::count;
use catalog::CatalogTable;

const MANIFEST: &str = "backup.json";

/// Tables whose rows are meant to be gone within hours or days, and so must not live on in a file.
/// Without its jobs, a restored installation also makes no call to a model until someone asks for one.
const SHORT_LIVED: [&str; 6] = ["job", "login", "login_attempt", "setup_link", "upload", "upload_chunk"];

/// The session's settings for a backup or a restore.
/// Whatever the server's own are, values are written in one exact form, and no table is too large.
const SETTINGS: &str = "set datestyle = iso; set intervalstyle = postgres; set extra_float_digits = 3; \
                        set statement_timeout = 0; set idle_in_transaction_session_timeout = 0; set row_security = off";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    blindpair: String,
    made_at: DateTime<Utc>,
    migrations: Vec<Migration>,
    tables: BTreeMap<String, SavedTable>,
    sequences: BTreeMap<String, i64>,
}

#[derive(Serialize, Deserialize)]
struct SavedTable {
    columns: String,
    rows: u64,
}

impl Manifest {
    /// What the backup holds, such as "2 studies, 5 accounts and 310 ratings".
    pub fn contents(&self) -> String {
        let rows_of = |table: &str| count(self.tables.get(table).map_or(0, |saved| saved.rows), table);
        format!("{}, {} and {}", rows_of("study"), rows_of("account"), rows_of("rating"))
    }

    pub fn moment(&self) -> impl std::fmt::Display {
        self.made_at.format("%Y-%m-%d %H:%M:%S UTC")
    }
}

fn entry_name(table: &CatalogTable) -> String {
    format!("tables/{}.tsv", table.name)
}

/// A database that is about to be backed up.
/// It is not upgraded, so a new version of the program can save it before it upgrades.
pub struct Source {
    connected: Connected,
    has_current_schema: bool,
}

impl Source {
    pub async fn open(config: &Config) -> Result<Self> {
        let mut connected = connect(config).await?;
        sqlx::raw_sql(SETTINGS).execute(&mut connected.conn).await?;
        // An empty backup from a mistyped setting would go unnoticed until it was needed.
        let Some(last) = schema::applied(&mut connected.conn).await?.pop() else {
            invalid!("This database has never been used by blindpair. Check DATABASE_URL or BLINDPAIR_DATA_DIR.")
        };
        Ok(Self { connected, has_current_schema: last.version == schema::current() })
    }

    /// A pool for this program's own queries, unless the schema is too old for them.
    pub fn pool(&self) -> Option<PgPool> {
        self.has_current_schema.then(|| pool_options(1, SETTINGS).connect_lazy_with(self.connected.options.clone()))
    }

    pub async fn write(mut self, file: &File) -> Result<Manifest> {
        write_snapshot(&mut self.connected.conn, file).await
    }
}

async fn write_snapshot(conn: &mut PgConnection, file: &File) -> Result<Manifest> {
    let mut tx = conn.begin_with("begin isolation level repeatable read, read only").await?;
    let mut manifest = Manifest {
        blindpair: env!("CARGO_PKG_VERSION").into(),
        made_at: Utc::now(),
        migrations: schema::applied(&mut tx).await?,
        tables: BTreeMap::new(),
        // Sequences stand outside the snapshot. Read after it was taken, they are past every id in it.
        sequences: catalog::sequences(&mut tx).await?,
    };
    let tables = catalog::tables(&mut tx).await?;
    catalog::lock(&mut tx, &tables, "access share").await?;
    let mut zip = ZipWriter::new(BufWriter::new(file));
    let stored = SimpleFileOptions::default().large_file(true).unix_permissions(0o600);
    for table in tables {
        zip.start_file(entry_name(&table), stored).map_err(unwritable)?;
        let rows = copy_out(&mut tx, &table, &mut zip).await?;
        manifest.tables.insert(table.name, SavedTable { columns: table.columns, rows });
    }
    tx.commit().await?;
    zip.start_file(MANIFEST, stored).map_err(unwritable)?;
    serde_json::to_writer_pretty(&mut zip, &manifest).map_err(unwritable)?;
    zip.finish().map_err(unwritable)?.flush().map_err(unwritable)?;
    Ok(manifest)
}

/// Writes a table's rows, and returns how many there were.
async fn copy_out(conn: &mut PgConnection, table: &CatalogTable, output: impl Write) -> Result<u64> {
    let mut rows = conn.copy_out_raw(&format!("copy {} ({}) to stdout", table.name, table.columns)).await?;
    let mut output = BufWriter::with_capacity(1 << 16, output);
    let mut written = 0;
    // Postgres sends a row a message.
    while let Some(row) = rows.try_next().await? {
        output.write_all(&row).map_err(unwritable)?;
        written += 1;
    }
    output.flush().map_err(unwritable)?;
    Ok(written)
}

fn unwritable(error: impl std::fmt::Display) -> Error {
    Error::Internal(format!("The backup could not be written: {error}. Check that the disk has room."))
}
