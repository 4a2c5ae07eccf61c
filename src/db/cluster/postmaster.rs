//! Reads `postmaster.pid`, where Postgres says what state it is in.

use std::fs;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use super::PORT;
use super::error::{AtPath, ClusterError};

const FILE_NAME: &str = "postmaster.pid";

struct PidFile {
    pgdata: PathBuf,
    socket: PathBuf,
    ready: bool,
}

impl PidFile {
    /// The file's contents. `None` if it is missing, or not yet written in full.
    fn read(pgdata: &Path) -> Option<Self> {
        let bytes = fs::read(pgdata.join(FILE_NAME)).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<_> = text.lines().collect();
        let [_, pgdata, _, port, socket_folder, _, _, status, ..] = lines[..] else {
            return None;
        };
        Some(Self {
            pgdata: pgdata.into(),
            socket: Path::new(socket_folder).join(format!(".s.PGSQL.{port}")),
            ready: status.trim() == "ready",
        })
    }

    fn answers(&self) -> bool {
        UnixStream::connect(&self.socket).is_ok()
    }
}

pub(super) fn is_ready(pgdata: &Path, socket_folder: &Path) -> bool {
    let socket = socket_folder.join(format!(".s.PGSQL.{PORT}"));
    PidFile::read(pgdata).is_some_and(|file| file.ready && file.socket == socket && file.answers())
}

/// Removes a pid file that a crash left, when no Postgres of ours is running. Postgres does so by itself
/// only if its pid is free, and after a reboot some other process may have that pid.
pub(super) fn remove_stale_pid_file(pgdata: &Path) -> Result<(), ClusterError> {
    let path = pgdata.join(FILE_NAME);
    let started_by_hand = PidFile::read(pgdata)
        .is_some_and(|file| file.pgdata.canonicalize().is_ok_and(|p| p == pgdata) && file.answers());
    if path.exists() && !started_by_hand {
        fs::remove_file(&path).at("remove", &path)?;
    }
    Ok(())
}
