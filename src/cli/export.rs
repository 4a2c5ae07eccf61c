//! `blindpair export`.

use std::path::{Path, PathBuf};

use sqlx::PgPool;

use super::{say, unfinished};
use crate::base::error::{Error, Result};
use crate::db::audit::Actor;
use crate::export::{self, BundleOptions, Purpose, WorkbookChoice, contents, personal_data};
use crate::study::{self, Study};

#[derive(clap::Args)]
pub struct Args {
    slug: String,
    /// analysis, for the study team, or release, for the public
    #[arg(long)]
    purpose: Purpose,
    /// The zip file to write
    #[arg(long, value_name = "FILE", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    /// Leave out tables.xlsx, which repeats the CSV files
    #[arg(long)]
    no_workbook: bool,
    /// Only say what the bundle would hold and leave out
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(db: &PgPool, args: Args) -> Result<()> {
    let study = study::find(db, &args.slug).await?;
    let workbook = if args.no_workbook { WorkbookChoice::LeftOut } else { WorkbookChoice::Included };
    let options = BundleOptions { purpose: args.purpose, workbook };
    let contents = contents::of(&mut *db.acquire().await?, &study, options).await?;
    say(format_args!("In the bundle:\n  {}", contents.included.join("\n  ")))?;
    say(format_args!("Left out:\n  {}", contents.left_out.join("\n  ")))?;
    if options.purpose == Purpose::Release {
        for concern in personal_data::unhandled(&mut *db.acquire().await?, &study).await? {
            eprintln!("warning: {} Decide on the study's {} page.", concern.sentence, concern.page_name);
        }
    }
    match args.out {
        Some(path) if !args.dry_run => write_file(db, &study, options, &path).await,
        _ => Ok(()),
    }
}

/// Writes the bundle, which gets its name only when it is whole.
async fn write_file(db: &PgPool, study: &Study, options: BundleOptions, path: &Path) -> Result<()> {
    let (file, temporary_path) = unfinished::file_beside(path)?;
    let sha256 = export::write(db, &Actor::command_line(), study, options, file).await?;
    temporary_path.persist(path).map_err(|error| Error::file(path, error.error))?;
    say(format_args!("Wrote {}, with SHA-256 {sha256}.", path.display()))
}
