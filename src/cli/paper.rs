//! `blindpair paper`.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use sqlx::PgPool;

use super::report::SelectionArgs;
use super::say;
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::count;
use crate::export::paper::{self, Paper};
use crate::report::Compare;
use crate::study;

/// Lists the files that were written, so that a later run can tell them from the user's own.
const CHECKSUMS: &str = "SHA256SUMS";

#[derive(clap::Args)]
pub struct Args {
    slug: String,
    /// The folder to write to. Files of an earlier run are replaced, unless they were edited
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    #[command(flatten)]
    selection: SelectionArgs,
    /// Set this tag's values side by side
    #[arg(long, value_name = "TAG")]
    compare: Option<String>,
}

pub async fn run(db: &PgPool, args: Args) -> Result<()> {
    let selection = args.selection.selection(args.compare.map(Compare::Tag))?;
    let paper = paper::make(db, &study::find(db, &args.slug).await?, selection).await?;
    write(&paper, &args.out)?;
    if let Some(warning) = &paper.warning {
        eprintln!("warning: {warning}");
    }
    say(format_args!(
        "Wrote {} to {}. Its README.md says what they are.",
        count(paper.files.len(), "file"),
        args.out.display()
    ))
}

fn checksum_line(path: &str, content: &[u8]) -> String {
    format!("{}  {path}", hex::encode(Sha256::digest(content)))
}

fn write(paper: &Paper, folder: &Path) -> Result<()> {
    let earlier = fs::read_to_string(folder.join(CHECKSUMS)).unwrap_or_default();
    let is_ours = |path: &str| {
        fs::read(folder.join(path))
            .is_ok_and(|content| earlier.lines().any(|line| line == checksum_line(path, &content)))
    };
    if let Some((path, _)) = paper.files.iter().find(|(path, _)| folder.join(path).exists() && !is_ours(path)) {
        invalid!(
            "{} has been edited, or is not from this command. Move it away, or choose another folder.",
            folder.join(path).display()
        );
    }
    // A table that the report no longer has must not pass for a current one.
    let listed = earlier
        .lines()
        .filter_map(|line| Some(line.split_once("  ")?.1))
        .filter(|path| !path.contains("..") && !path.starts_with('/'));
    for path in listed.filter(|path| is_ours(path)).map(|path| folder.join(path)) {
        fs::remove_file(&path).map_err(|error| Error::file(&path, error))?;
    }
    let checksums: String = paper.files.iter().map(|(path, content)| checksum_line(path, content) + "\n").collect();
    for (path, content) in [(CHECKSUMS.to_owned(), checksums.into_bytes())].iter().chain(&paper.files) {
        let path = folder.join(path);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, content));
        written.map_err(|error| Error::file(&path, error))?;
    }
    Ok(())
}
