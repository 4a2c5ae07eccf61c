//! What can go wrong with the private cluster, each with its remedy.

use std::io;
use std::path::{Path, PathBuf};

use super::PATIENCE;

#[derive(Debug, thiserror::Error)]
pub enum ClusterError {
    #[error(
        "found no programs of {wanted}. Install them with:\n\n    {install}\n\n\
         Or set BLINDPAIR_PG_BIN to the folder that holds initdb and postgres, \
         or DATABASE_URL to a server."
    )]
    NotInstalled { wanted: String, install: String },

    #[error(
        "BLINDPAIR_PG_BIN is {folder}, which does not hold the initdb and postgres programs of \
         {wanted}. Correct it, or unset it to search the usual places."
    )]
    WrongPrograms { folder: PathBuf, wanted: String },

    #[error(
        "Postgres will not run as root, and this system has no `postgres` or `nobody` account. \
         Run blindpair as an ordinary user, or set DATABASE_URL to a server."
    )]
    NoAccount,

    #[error(
        "Postgres runs as `{account}`, who cannot reach {folder}. Use a folder that account can \
         reach (data can go in /var/lib/blindpair), run blindpair as an ordinary user, or allow \
         it with `chmod o+x {closed}`."
    )]
    Unreachable { account: String, folder: PathBuf, closed: PathBuf },

    #[error(
        "{pgdata} is not a Postgres cluster: its PG_VERSION file is missing or damaged. \
         Restore it from a backup, or move it away to start with an empty database."
    )]
    NotACluster { pgdata: PathBuf },

    #[error(
        "could not create a database in {folder}. Check that its disk has room, then try again. \
         Postgres said:\n{said}"
    )]
    Init { folder: PathBuf, said: String },

    #[error("Postgres stops as soon as it starts. Put right what {log} ends with:\n{said}")]
    WillNotStart { log: PathBuf, said: String },

    #[error(
        "the Postgres in {pgdata} could not be reached within {seconds} s. {log} may say why. \
         If it is recovering, try again later. Otherwise stop it with `pg_ctl stop -D {pgdata}` \
         and try again.",
        seconds = PATIENCE.as_secs()
    )]
    NotReady { pgdata: PathBuf, log: PathBuf },

    #[error(
        "could not {action} {path}: {cause}. Check its owner and permissions, \
         or set BLINDPAIR_DATA_DIR to another folder."
    )]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
}

/// Says what was being done, and to which file, when an I/O call fails.
pub(super) trait AtPath<T> {
    fn at(self, action: &'static str, path: &Path) -> Result<T, ClusterError>;
}

impl<T, E: Into<io::Error>> AtPath<T> for Result<T, E> {
    fn at(self, action: &'static str, path: &Path) -> Result<T, ClusterError> {
        self.map_err(|cause| ClusterError::Io { action, path: path.to_owned(), cause: cause.into() })
    }
}
