//! Postgres: connections, migrations, backups, the private cluster, row ids and the audit log.

pub mod audit;
pub mod backup;
pub mod cluster;
pub mod ids;
mod pulse;
pub mod schema;

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgConnection, PgPool, Postgres, Transaction};
use tokio::time::timeout;

use crate::base::config::Config;
use crate::base::error::{Error, Result, invalid};
use cluster::Cluster;
pub use pulse::Pulse;

/// How long a query may go on after its caller has left, before its connection is closed.
const ABANDONED_AFTER: Duration = Duration::from_secs(1);

/// How long an idle connection is used without a test. Each is also tested when it goes back to its pool.
const TRUSTED_FOR: Duration = Duration::from_millis(100);

pub struct Database {
    pub pool: PgPool,
    options: PgConnectOptions,
    /// Keeps the private cluster running.
    _cluster: Option<Cluster>,
}

impl Database {
    /// Connects, starting the private cluster if need be, and brings the schema up to date.
    pub async fn open(config: &Config) -> Result<Self> {
        let Connected { mut conn, options, cluster } = connect(config).await?;
        schema::upgrade(&mut conn).await?;
        conn.close().await?;
        // Studies differ in size by orders of magnitude, so no plan is kept.
        // A long query keeps to one core, and leaves the others to raters.
        // Postgres ends a query whose connection has closed, except on Windows, where it cannot tell.
        let settings = "set jit = off; set plan_cache_mode = force_custom_plan; set max_parallel_workers_per_gather = 0;
                        set statement_timeout = '30min';
                        select set_config('client_connection_check_interval', '1s', false) where version() !~ 'Visual C|mingw'";
        let pool = pool_options(8, settings)
            .after_release(|conn, _| Box::pin(async move { Ok(timeout(ABANDONED_AFTER, conn.ping()).await.is_ok()) }))
            .connect_lazy_with(options.clone());
        Ok(Self { pool, options, _cluster: cluster })
    }

    pub fn pulse(&self) -> Pulse {
        Pulse::start(self.options.clone())
    }

    /// A second pool for raters' requests, so that reports, imports and exports cannot use up
    /// their connections.
    ///
    /// Its queries all follow an index from one row to the next, and are planned once. Other kinds of
    /// plan are off, because one made while a table was still small would be kept as it grows.
    ///
    /// A query that meets a lock gives up at once, with [`Error::Busy`], and its request is tried again later. So
    /// however many wait for one study, they leave the connections to the others.
    pub fn rater_pool(&self) -> PgPool {
        let settings = "set jit = off; set plan_cache_mode = force_generic_plan; set enable_seqscan = off;
                        set enable_bitmapscan = off; set enable_hashjoin = off; set enable_mergejoin = off;
                        set lock_timeout = '40ms'; set statement_timeout = '30s'";
        pool_options(12, settings).connect_lazy_with(self.options.clone())
    }
}

fn pool_options(size: u32, settings: &'static str) -> PgPoolOptions {
    PgPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(Duration::from_secs(10))
        .test_before_acquire(false)
        .before_acquire(|conn, pooled| {
            Box::pin(async move { Ok(pooled.idle_for < TRUSTED_FOR || conn.ping().await.is_ok()) })
        })
        .after_connect(move |conn, _| {
            Box::pin(async move {
                sqlx::Executor::execute(&mut *conn, "set extra_float_digits = 3").await?;
                sqlx::Executor::execute(conn, settings).await.map(drop)
            })
        })
}

/// A first connection, to a database whose schema may be of any version.
struct Connected {
    conn: PgConnection,
    options: PgConnectOptions,
    cluster: Option<Cluster>,
}

async fn connect(config: &Config) -> Result<Connected> {
    let (options, cluster) = match &config.database_url {
        Some(url) => match url.parse::<PgConnectOptions>() {
            Ok(options) => (options, None),
            Err(error) => {
                invalid!("DATABASE_URL cannot be read ({error}). Write it as postgres://USER:PASSWORD@HOST/DATABASE.")
            }
        },
        None => {
            let folder = config.data_dir.clone();
            let started = tokio::task::spawn_blocking(move || Cluster::start(&folder)).await?;
            let cluster = started.map_err(Error::internal)?;
            (cluster.connect_options(), Some(cluster))
        }
    };
    // PgBouncer refuses a connection that starts with `extra_float_digits`, so it is set afterwards.
    let options = options.disable_statement_logging().extra_float_digits(None);
    let connected = timeout(pulse::SILENT_AFTER, PgConnection::connect_with(&options)).await;
    let mut conn = connected.map_err(|_| Error::Silent)?.map_err(|error| {
        Error::Internal(format!(
            "The database cannot be reached: {error}. Check DATABASE_URL and that Postgres is \
             running, or unset it to use a private cluster."
        ))
    })?;
    if let Some(version) = conn.server_version_num().filter(|&v| v < 150_000) {
        invalid!("The database is Postgres {}. Use Postgres 15 or newer.", version / 10_000);
    }
    let encoding = sqlx::query_scalar!(r#"select current_setting('server_encoding') as "encoding!""#);
    let encoding = encoding.fetch_one(&mut conn).await?;
    if encoding != "UTF8" {
        invalid!(
            "The database's encoding is {encoding}. Make one with `createdb --encoding UTF8 --template template0`."
        );
    }
    Ok(Connected { conn, options, cluster })
}

/// Has foreign keys planned once more, for the tables as they have grown, and not once a row.
/// A transaction that fills tables calls it before each of its batches.
pub async fn replan(conn: &mut PgConnection) -> Result<()> {
    sqlx::Executor::execute(conn, "set local plan_cache_mode = force_generic_plan; discard plans").await?;
    Ok(())
}

/// What a transaction has filled.
#[derive(Clone, Copy)]
pub enum BulkWrite {
    Material,
    Verdicts,
    Ratings,
}

/// Tells the planner of rows that were just committed. Until autovacuum does, it can choose plans that take minutes.
/// Columns of text are left out, as they are slow to analyse and no plan depends on them.
pub async fn analyse(db: &PgPool, written: BulkWrite) {
    let material =
        "analyze (skip_locked) dialogue (id, study_id), reply (id, dialogue_id), slots (item_id, study_id, open),
                    item (id, study_id, dialogue_id, reply_a, reply_b, role, retired_at)";
    let answers = match written {
        BulkWrite::Material => None,
        BulkWrite::Verdicts => Some("analyze (skip_locked) verdict (study_id, item_id, judge)"),
        BulkWrite::Ratings => Some(
            "analyze (skip_locked) rating (study_id, item_id, participant_id, consent_id, superseded, surplus, after_end),
             participant (id, study_id, consent_id, exclusion), consent (id, participant_id)",
        ),
    };
    for statement in [material].into_iter().chain(answers) {
        if let Err(error) = sqlx::Executor::execute(db, statement).await {
            tracing::warn!("the new rows are stored, but were not analysed: {}", Error::from(error));
        }
    }
}

/// Lets the rest of the transaction's statements take as long as a slow download does, since their rows are streamed.
pub async fn allow_long_statements(conn: &mut PgConnection) -> Result<()> {
    sqlx::Executor::execute(conn, "set local statement_timeout = '12h'").await?;
    Ok(())
}

/// Gives [`Error::DiskFull`] if the database cannot add a page to a table.
pub async fn check_room(db: &PgPool) -> Result<()> {
    let mut tx = db.begin().await?;
    sqlx::Executor::execute(&mut *tx, "create temporary table room as select 1").await?;
    Ok(tx.rollback().await?)
}

/// A read-only transaction in which every query sees the same moment.
pub async fn snapshot(pool: &PgPool) -> Result<Transaction<'static, Postgres>> {
    Ok(pool.begin_with("begin isolation level repeatable read, read only").await?)
}

/// One field of every row, as an array for `unnest`.
pub fn column<'a, R, T>(rows: &'a [R], field: impl Fn(&'a R) -> T) -> Vec<T> {
    rows.iter().map(field).collect()
}
