//! `blindpair import`.

use std::path::PathBuf;

use sqlx::PgPool;

use super::say;
use crate::audit::Actor;
use crate::consent::Scope;
use crate::consent::decisions::Basis;
use crate::error::Result;
use crate::import::{self, Source, What};
use crate::prose::count;
use crate::studies;

const WARNINGS_SHOWN: usize = 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Dialogues with their replies
    Items(Files),
    /// Judges' answers on the study's items
    Verdicts(Files),
    /// People's answers, collected elsewhere
    Ratings {
        #[command(flatten)]
        files: Files,
        /// How these raters agreed to this use. It becomes their consent record
        #[arg(long, value_name = "TEXT")]
        consent_basis: String,
        /// What they agreed to besides take_part: release, quote
        #[arg(long, value_name = "LIST", value_delimiter = ',')]
        scopes: Vec<Scope>,
    },
}

#[derive(clap::Args)]
pub struct Files {
    slug: String,
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Check the files and say what they would add, but store nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(db: &PgPool, command: Command) -> Result<()> {
    let actor = Actor::command_line();
    let (what, args) = match command {
        Command::Items(files) => (What::Items, files),
        Command::Verdicts(files) => (What::Verdicts, files),
        Command::Ratings { files, consent_basis, scopes } => {
            (What::Ratings(Basis::new(&actor, &consent_basis, &scopes)?), files)
        }
    };
    let study = studies::find(db, &args.slug).await?;
    let sources = args.files.iter().map(|path| Source::open(path)).collect::<Result<_>>()?;
    let summary = import::run(db, &actor, &study, what, sources, args.dry_run).await?;
    for warning in summary.warnings.listed.iter().take(WARNINGS_SHOWN) {
        eprintln!("warning: {warning}");
    }
    if summary.warnings.total > WARNINGS_SHOWN {
        eprintln!("and {}.", count(summary.warnings.total - WARNINGS_SHOWN, "more warning"));
    }
    say(summary.sentences().join("\n"))
}
