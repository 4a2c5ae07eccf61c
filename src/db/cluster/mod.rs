//! A private Postgres cluster, run from the installed programs when no `DATABASE_URL` is given.
//!
//! Any number of processes may use one data folder. The first starts a watchdog, which runs
//! Postgres until the last of them has gone.

mod account;
mod error;
mod folder;
mod init;
mod postmaster;
mod programs;
#[cfg(test)]
mod tests;
mod watchdog;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, thread};

use nix::unistd::Uid;
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use account::SystemAccount;
use error::AtPath;
pub use error::ClusterError;
use folder::DataFolder;
use programs::Programs;
use watchdog::{Attachment, Lifetime};

const DATABASE: &str = "blindpair";
const ROLE: &str = "blindpair";
/// The port, which is only a part of the socket's name: the cluster does not listen on TCP.
const PORT: u16 = 5432;

/// How long a start waits: enough for an earlier Postgres to stop and for this one to recover from a crash.
const PATIENCE: Duration = Duration::from_secs(90);
const POLL: Duration = Duration::from_millis(5);
const START_ATTEMPTS: u64 = 3;

/// A running cluster. It stays up for as long as any process holds one of these for its folder.
#[derive(Debug)]
pub struct Cluster {
    attachment: Attachment,
}

impl Cluster {
    /// Starts the cluster in `data_dir`, creating it if need be, or attaches to the running one.
    pub fn start(data_dir: &Path) -> Result<Self, ClusterError> {
        Self::open(&DataFolder::create(data_dir)?, Lifetime::Lasting)
    }

    /// Starts an empty cluster for tests. Its files are removed once this process has gone.
    pub fn throwaway() -> Result<Self, ClusterError> {
        // Root's own temporary folder may be closed to the account that runs Postgres.
        let parent = if Uid::effective().is_root() { PathBuf::from("/tmp") } else { env::temp_dir() };
        let temporary = SystemAccount::for_new_data()?.private_folder(&parent, "blindpair-test-")?;
        let cluster = Self::open(&DataFolder::create(temporary.path())?, Lifetime::Throwaway)?;
        let _removed_by_watchdog = temporary.keep();
        Ok(cluster)
    }

    /// Options for the `blindpair` database, whatever server the `PG*` variables point at.
    pub fn connect_options(&self) -> PgConnectOptions {
        PgConnectOptions::new_without_pgpass()
            .host("localhost")
            .socket(self.attachment.socket_folder())
            .port(PORT)
            .username(ROLE)
            .database(DATABASE)
            .ssl_mode(PgSslMode::Disable)
    }

    /// A URL for `database` that both sqlx and psql accept.
    pub fn url(&self, database: &str) -> String {
        let host = percent_encode(&self.attachment.socket_folder().to_string_lossy());
        let database = percent_encode(database);
        format!("postgres://{ROLE}@{host}:{PORT}/{database}?sslmode=disable")
    }

    fn open(folder: &DataFolder, lifetime: Lifetime) -> Result<Self, ClusterError> {
        let _turn = folder.wait_for_turn()?;
        let deadline = Instant::now() + PATIENCE;
        let attachment = loop {
            if let Some(running_lock) = folder.claim_if_stopped()? {
                break launch(folder, running_lock, lifetime)?;
            }
            if let Some(attachment) = watchdog::join(folder)? {
                break attachment;
            }
            pause(folder, deadline)?;
        };

        let earlier_exits = attachment.postgres_exits();
        while !postmaster::is_ready(&folder.pgdata(), attachment.socket_folder()) {
            if attachment.postgres_exits() >= earlier_exits + START_ATTEMPTS {
                return Err(ClusterError::WillNotStart { log: folder.log(), said: folder.end_of_log() });
            }
            pause(folder, deadline)?;
        }
        Ok(Self { attachment })
    }
}

fn launch(folder: &DataFolder, running_lock: File, lifetime: Lifetime) -> Result<Attachment, ClusterError> {
    let pgdata = folder.pgdata();
    let version = folder.postgres_version()?;
    let programs = Programs::find(version)?;
    let account = match version {
        Some(_) => SystemAccount::for_data_owned_by(pgdata.metadata().at("read", &pgdata)?)?,
        None => SystemAccount::for_new_data()?,
    };
    account.check_can_reach(folder.path())?;
    account.check_can_reach(programs.folder())?;

    if version.is_none() {
        init::create_cluster(folder, &programs, &account, &running_lock)?;
    }
    postmaster::remove_stale_pid_file(&pgdata)?;
    tracing::debug!(folder = %folder.path().display(), "starting the private Postgres cluster");
    watchdog::spawn(folder, &programs, &account, running_lock, lifetime)
}

fn pause(folder: &DataFolder, deadline: Instant) -> Result<(), ClusterError> {
    if Instant::now() > deadline {
        return Err(ClusterError::NotReady { pgdata: folder.pgdata(), log: folder.log() });
    }
    thread::sleep(POLL);
    Ok(())
}

fn percent_encode(text: &str) -> String {
    text.bytes()
        .map(|byte| match byte {
            b'-' | b'_' => char::from(byte).to_string(),
            _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        })
        .collect()
}
