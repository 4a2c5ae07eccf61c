//! Creates a cluster in a side folder and renames it, so that a half-made one is never started.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::process::Command;

use super::account::SystemAccount;
use super::error::{AtPath, ClusterError};
use super::folder::DataFolder;
use super::programs::Programs;
use super::{DATABASE, ROLE};

pub(super) fn create_cluster(
    folder: &DataFolder,
    programs: &Programs,
    account: &SystemAccount,
    running_lock: &File,
) -> Result<(), ClusterError> {
    let side = folder.path().join("postgres.unfinished");
    if side.exists() {
        fs::remove_dir_all(&side).at("remove", &side)?;
    }
    let created = DirBuilder::new().mode(0o700).create(&side);
    created.at("create", &side)?;
    account.take_ownership(&side)?;

    // Trust is safe because the only way in is a socket in a private folder.
    let mut initdb = account.command(&programs.initdb());
    initdb
        .args(["--encoding=UTF8", "--locale=C", "--username", ROLE])
        .args(["--auth-local=trust", "--auth-host=reject", "--pgdata"])
        .arg(&side);
    run(initdb, folder, running_lock)?;

    let mut single_user = account.command(&programs.postgres());
    single_user
        .args(["--single", "-c", "exit_on_error=on", "-D"])
        .arg(&side)
        .arg("postgres")
        .stdin(input(&format!("CREATE DATABASE {DATABASE}\n")).at("set up", &side)?);
    run(single_user, folder, running_lock)?;

    fs::rename(&side, folder.pgdata()).at("rename", &side)?;
    // A rename lost to a power cut would have the data taken for an unfinished cluster.
    let synced = File::open(folder.path()).and_then(|parent| parent.sync_all());
    synced.at("sync", folder.path())
}

fn input(line: &str) -> io::Result<io::PipeReader> {
    let (reader, mut writer) = io::pipe()?;
    writer.write_all(line.as_bytes())?;
    Ok(reader)
}

/// Runs a program that holds the lock too. If we are killed, the next start waits for it to finish.
fn run(mut command: Command, folder: &DataFolder, running_lock: &File) -> Result<(), ClusterError> {
    let output = running_lock.try_clone().and_then(|lock| command.stdout(lock).output());
    let output = output.at("run", Path::new(command.get_program()))?;
    if output.status.success() {
        return Ok(());
    }
    Err(ClusterError::Init {
        folder: folder.path().to_owned(),
        said: String::from_utf8_lossy(&output.stderr).trim().to_owned(),
    })
}
