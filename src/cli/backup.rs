//! `blindpair backup` and `blindpair restore`.

use std::fs::File;
use std::path::PathBuf;

use super::{open_database, say, unfinished};
use crate::base::config::Config;
use crate::base::error::{Error, Result};
use crate::db::backup::{Backup, Source};
use crate::manage::retention;

#[derive(clap::Args)]
pub struct BackupArgs {
    /// The zip file to write. It holds every dialogue, rating and account, unencrypted
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// A file that `blindpair backup` wrote
    file: PathBuf,
}

pub async fn backup(config: &Config, BackupArgs { out }: BackupArgs) -> Result<()> {
    let (file, unnamed) = unfinished::file_beside(&out)?;
    let source = Source::open(config).await?;
    // Text that is past its retention period must not live on in the file.
    if let Some(pool) = source.pool() {
        retention::enforce(&pool).await?;
    }
    let manifest = source.write(&file).await?;
    file.sync_all().map_err(|error| Error::file(&out, error))?;
    unnamed.persist(&out).map_err(|error| Error::file(&out, error.error))?;
    say(format_args!("Wrote {}, with {}.", out.display(), manifest.contents()))
}

pub async fn restore(config: &Config, RestoreArgs { file }: RestoreArgs) -> Result<()> {
    let backup = Backup::open(File::open(&file).map_err(|error| Error::file(&file, error))?)?;
    let manifest = backup.restore(config).await?;
    // A retention period may have ended since the backup was made.
    open_database(config).await?;
    say(format_args!("Restored {}, as they were at {}.", manifest.contents(), manifest.moment()))?;
    eprintln!("Repeat the erasures, withdrawals, purges, password resets and token revocations made since then.");
    Ok(())
}
