//! Postgres: connections, migrations, backups, the private cluster, row ids and the audit log.

pub mod audit;
pub mod backup;
pub mod cluster;
pub mod ids;
pub mod schema;

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgConnection, PgPool, Postgres, Transaction};

use crate::base::config::Config;
use crate::base::error::{Error, Result, invalid};
use cluster::Cluster;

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
        let settings =
            "set jit = off; set plan_cache_mode = force_custom_plan; set max_parallel_workers_per_gather = 0";
        let pool = pool(&options, 8, settings);
        Ok(Self { pool, options, _cluster: cluster })
    }

    /// A second pool for raters' requests, so that reports, imports and exports cannot use up
    /// their connections.
    ///
    /// Its queries all follow an index from one row to the next, and are planned once. Other kinds of
    /// plan are off, because one made while a table was still small would be kept as it grows.
    pub fn rater_pool(&self) -> PgPool {
        let settings = "set jit = off; set plan_cache_mode = force_generic_plan; set enable_seqscan = off;
                        set enable_bitmapscan = off; set enable_hashjoin = off; set enable_mergejoin = off";
        pool(&self.options, 12, settings)
    }
}

fn pool(options: &PgConnectOptions, size: u32, settings: &'static str) -> PgPool {
    PgPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(Duration::from_secs(10))
        .test_before_acquire(false)
        .before_acquire(|conn, pooled| {
            Box::pin(async move { Ok(pooled.idle_for < TRUSTED_FOR || conn.ping().await.is_ok()) })
        })
        .after_connect(move |conn, _| Box::pin(async move { sqlx::Executor::execute(conn, settings).await.map(drop) }))
        .connect_lazy_with(options.clone())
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
    let options = options.disable_statement_logging();
    let mut conn = PgConnection::connect_with(&options).await.map_err(|error| {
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

/// A read-only transaction in which every query sees the same moment.
pub async fn snapshot(pool: &PgPool) -> Result<Transaction<'static, Postgres>> {
    Ok(pool.begin_with("begin isolation level repeatable read, read only").await?)
}

/// One field of every row, as an array for `unnest`.
pub fn column<'a, R, T>(rows: &'a [R], field: impl Fn(&'a R) -> T) -> Vec<T> {
    rows.iter().map(field).collect()
}
