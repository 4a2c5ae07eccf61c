//! `blindpair export`.

use std::path::PathBuf;

use sqlx::PgPool;

use super::{say, unfinished_file};
use crate::base::error::{Error, Result};
use crate::db::audit::Actor;
use crate::export::{self, Purpose, contents};
use crate::study;

#[derive(clap::Args)]
pub struct Args {
    slug: String,
    /// analysis, for the study team, or release, for the public
    #[arg(long)]
    purpose: Purpose,
    /// The zip file to write
    #[arg(long, value_name = "FILE", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    /// Only say what the bundle would hold and leave out
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(db: &PgPool, args: Args) -> Result<()> {
    let study = study::find(db, &args.slug).await?;
    let contents = contents::of(&mut *db.acquire().await?, &study, args.purpose).await?;
    say(format_args!(
        "In the bundle:\n  {}\nLeft out:\n  {}",
        contents.included.join("\n  "),
        contents.left_out.join("\n  ")
    ))?;
    let Some(path) = args.out.filter(|_| !args.dry_run) else { return Ok(()) };
    let (file, unnamed) = unfinished_file(&path)?;
    let sha256 = export::write(db, &Actor::command_line(), &study, args.purpose, file).await?;
    unnamed.persist(&path).map_err(|error| Error::file(&path, error.error))?;
    say(format_args!("Wrote {}, with SHA-256 {sha256}.", path.display()))
}
