//! `blindpair judge run` and `blindpair replies run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use sqlx::PgPool;

use super::{read_text, say};
use crate::base::error::Result;
use crate::db::audit::Actor;
use crate::models::{self, Finished, Model, Options};
use crate::study::{self, Study};

#[derive(clap::Subcommand)]
pub enum JudgeCommand {
    /// Ask each judge in a model file for the verdicts that it has yet to give
    Run {
        #[command(flatten)]
        args: Args,
        /// Ask each judge about no more than this many items, a pair in both orders
        #[arg(long, value_name = "ITEMS")]
        limit: Option<NonZeroUsize>,
    },
}

#[derive(clap::Subcommand)]
pub enum RepliesCommand {
    /// Have each model in a model file reply to the dialogues that lack its reply
    Run {
        #[command(flatten)]
        args: Args,
        /// Ask about no more than this many dialogues
        #[arg(long, value_name = "DIALOGUES")]
        limit: Option<NonZeroUsize>,
        /// Pair the replies that were cut off, as they are
        #[arg(long)]
        pair_cut_off: bool,
    },
}

#[derive(clap::Args)]
pub struct Args {
    slug: String,
    #[arg(value_name = "FILE.toml")]
    file: PathBuf,
    /// Print one prompt and the expected calls and tokens, but send nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    async fn open(&self, db: &PgPool, limit: Option<NonZeroUsize>) -> Result<(Study, Vec<Model>, Options)> {
        let models = models::read_models(&self.file.display().to_string(), &read_text(&self.file)?)?;
        let options = Options { limit: limit.map(NonZeroUsize::get), dry_run: self.dry_run };
        Ok((study::find(db, &self.slug).await?, models, options))
    }
}

pub async fn judge(db: &PgPool, JudgeCommand::Run { args, limit }: JudgeCommand) -> Result<()> {
    let (study, models, options) = args.open(db, limit).await?;
    tell(models::verdicts::run(db, &Actor::command_line(), &study, &models, options).await?)
}

pub async fn replies(db: &PgPool, RepliesCommand::Run { args, limit, pair_cut_off }: RepliesCommand) -> Result<()> {
    let (study, models, options) = args.open(db, limit).await?;
    tell(models::replies::run(db, &Actor::command_line(), &study, &models, options, pair_cut_off).await?)
}

fn tell(finished: Finished) -> Result<()> {
    say(finished.lines.join("\n"))?;
    for warning in finished.warnings {
        eprintln!("warning: {warning}");
    }
    finished.ended
}
