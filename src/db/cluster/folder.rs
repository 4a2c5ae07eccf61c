//! The data folder: its layout, and the two locks that let processes share it.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::unistd::Uid;

use super::error::{AtPath, ClusterError};

const LOG_LIMIT_BYTES: u64 = 4 << 20;
const LOG_LINES_SHOWN: usize = 6;

pub(super) struct DataFolder(PathBuf);

impl DataFolder {
    pub fn create(path: &Path) -> Result<Self, ClusterError> {
        // Under root, the account that runs Postgres has to pass through, whatever the umask.
        let is_root = Uid::effective().is_root();
        let mode = if is_root { 0o711 } else { 0o700 };
        let path = std::path::absolute(path).at("find", path)?;
        let missing: Vec<_> = path.ancestors().take_while(|p| !p.exists()).collect();
        let created = DirBuilder::new().recursive(true).mode(mode).create(&path);
        created.at("create", &path)?;
        for folder in missing {
            fs::set_permissions(folder, Permissions::from_mode(mode)).at("create", folder)?;
        }
        Ok(Self(path.canonicalize().at("find", &path)?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Postgres's own files. The folder exists only once it is complete.
    pub fn pgdata(&self) -> PathBuf {
        self.0.join("postgres")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("postgres.log")
    }

    /// The file that holds the socket folder's path. It means nothing once the cluster has stopped.
    pub fn socket_note(&self) -> PathBuf {
        self.0.join("socket-folder")
    }

    /// Lets one process at a time start or join the cluster, until the file is dropped.
    pub fn wait_for_turn(&self) -> Result<File, ClusterError> {
        let path = self.0.join("start.lock");
        let file = open_private(&path)?;
        file.lock().at("lock", &path)?;
        Ok(file)
    }

    /// Takes the lock that the watchdog and every Postgres process inherit.
    /// It is free exactly when all of them have gone, which no pid file can promise.
    pub fn claim_if_stopped(&self) -> Result<Option<File>, ClusterError> {
        let path = self.0.join("running.lock");
        let file = open_private(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause).at("lock", &path),
        }
    }

    /// The major version that wrote the data, or `None` if there is no data yet.
    pub fn postgres_version(&self) -> Result<Option<u32>, ClusterError> {
        let pgdata = self.pgdata();
        if !pgdata.try_exists().at("read", &pgdata)? {
            return Ok(None);
        }
        let path = pgdata.join("PG_VERSION");
        let text = match fs::read_to_string(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
            read => read.at("read", &path)?,
        };
        let version = text.trim().parse().map(Some);
        version.map_err(|_| ClusterError::NotACluster { pgdata })
    }

    /// Opens the log for appending, and empties it first if it has grown large.
    pub fn open_log(&self) -> Result<File, ClusterError> {
        let path = self.log();
        let file = open_private(&path)?;
        if file.metadata().at("read", &path)?.len() > LOG_LIMIT_BYTES {
            file.set_len(0).at("empty", &path)?;
        }
        Ok(file)
    }

    pub fn end_of_log(&self) -> String {
        let bytes = fs::read(self.log()).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<_> = text.lines().collect();
        lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n")
    }
}

fn open_private(path: &Path) -> Result<File, ClusterError> {
    let mut options = File::options();
    options.create(true).append(true).mode(0o600);
    options.open(path).at("open", path)
}
