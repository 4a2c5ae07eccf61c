//! Finds the installed Postgres programs. `scripts/lib.sh` searches the same places.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, iter};

use super::error::ClusterError;

const OLDEST_VERSION: u32 = 15;

/// A place where a package manager puts a folder for each version.
struct VersionedFolders {
    parent: &'static str,
    /// How those folders' names start.
    prefix: &'static str,
}

const VERSIONED_FOLDERS: [VersionedFolders; 5] = [
    VersionedFolders { parent: "/usr/lib/postgresql", prefix: "" },
    VersionedFolders { parent: "/usr", prefix: "pgsql-" },
    VersionedFolders { parent: "/opt/homebrew/opt", prefix: "postgresql" },
    VersionedFolders { parent: "/usr/local/opt", prefix: "postgresql" },
    VersionedFolders { parent: "/home/linuxbrew/.linuxbrew/opt", prefix: "postgresql" },
];

/// The folder that holds `initdb` and `postgres`.
pub(super) struct Programs(PathBuf);

impl Programs {
    /// Finds programs that can open data of `data_version`, or any supported ones for new data.
    pub fn find(data_version: Option<u32>) -> Result<Self, ClusterError> {
        let usable = |folder: &Path| {
            let programs = Self(folder.canonicalize().ok()?);
            let version = programs.version()?;
            let fits = data_version.map_or(version >= OLDEST_VERSION, |data| data == version);
            fits.then_some(programs)
        };
        let wanted = match data_version {
            Some(version) => format!("Postgres {version}, the version that wrote the data"),
            None => format!("Postgres {OLDEST_VERSION} or newer"),
        };

        if let Some(setting) = env::var_os("BLINDPAIR_PG_BIN").filter(|value| !value.is_empty()) {
            let folder = PathBuf::from(setting);
            return usable(&folder).ok_or(ClusterError::WrongPrograms { folder, wanted });
        }
        let path = env::var_os("PATH").unwrap_or_default();
        env::split_paths(&path)
            .chain(iter::once_with(pg_config_folder).flatten())
            .chain(VERSIONED_FOLDERS.into_iter().flat_map(newest_first))
            .find_map(|folder| usable(&folder))
            .ok_or_else(|| ClusterError::NotInstalled { wanted, install: install_line(data_version) })
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn initdb(&self) -> PathBuf {
        self.0.join("initdb")
    }

    pub fn postgres(&self) -> PathBuf {
        self.0.join("postgres")
    }

    fn version(&self) -> Option<u32> {
        if !self.initdb().is_file() {
            return None;
        }
        major_version(&output_of(&self.postgres(), "--version")?)
    }
}

/// Reads a line such as `postgres (PostgreSQL) 15.4 (Debian 15.4-1)`.
pub(super) fn major_version(line: &str) -> Option<u32> {
    let version = line.split_whitespace().nth(2)?;
    let major = version.split(|c: char| !c.is_ascii_digit()).next()?;
    major.parse().ok()
}

fn pg_config_folder() -> Option<PathBuf> {
    output_of(Path::new("pg_config"), "--bindir").map(PathBuf::from)
}

fn newest_first(VersionedFolders { parent, prefix }: VersionedFolders) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path().join("bin"))
        .collect();
    folders.sort_by(|a, b| b.cmp(a));
    folders
}

fn output_of(program: &Path, argument: &str) -> Option<String> {
    let output = Command::new(program).arg(argument).output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.trim().to_owned())
}

fn install_line(version: Option<u32>) -> String {
    let has = |program| Path::new("/usr/bin").join(program).exists();
    let package = |separator| match version {
        Some(version) => format!("postgresql{separator}{version}"),
        None => "postgresql".to_owned(),
    };
    if cfg!(target_os = "macos") {
        format!("brew install postgresql@{}", version.unwrap_or(17))
    } else if has("apt-get") {
        format!("sudo apt-get install {}", package("-"))
    } else if has("dnf") {
        format!("sudo dnf install {}-server", package(""))
    } else {
        "the package for this system at https://www.postgresql.org/download/".to_owned()
    }
}
