//! `blindpair judge run` and `blindpair replies run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use futures_util::future::LocalBoxFuture;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use sqlx::PgPool;

use super::{read_text, say};
use crate::base::error::Result;
use crate::base::prose::{count, number};
use crate::db::audit::Actor;
use crate::jobs::reply_run;
use crate::models::{self, Finished, Run, Watcher, judge_run};
use crate::study;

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
    /// Reads the model file and the study, does the run that `work` does, and prints what it says.
    async fn run(
        &self,
        db: &PgPool,
        limit: Option<NonZeroUsize>,
        work: impl AsyncFnOnce(Run<'_>) -> Result<Finished>,
    ) -> Result<()> {
        let models = models::read_models(&self.file.display().to_string(), &read_text(&self.file)?)?;
        let study = study::find(db, &self.slug).await?;
        let terminal = Terminal::new();
        let run = Run {
            actor: &Actor::command_line(),
            study: &study,
            models: &models,
            limit: limit.map(NonZeroUsize::get),
            dry_run: self.dry_run,
            watcher: &terminal,
        };
        let finished = work(run).await;
        terminal.bar.finish_and_clear();
        tell(finished?)
    }
}

pub async fn judge(db: &PgPool, JudgeCommand::Run { args, limit }: JudgeCommand) -> Result<()> {
    args.run(db, limit, async |run| judge_run::run(db, run).await).await
}

pub async fn replies(db: &PgPool, RepliesCommand::Run { args, limit, pair_cut_off }: RepliesCommand) -> Result<()> {
    args.run(db, limit, async |run| reply_run::run(db, run, pair_cut_off).await).await
}

fn tell(finished: Finished) -> Result<()> {
    say(finished.lines.join("\n"))?;
    for warning in finished.warnings {
        eprintln!("warning: {warning}");
    }
    finished.ended
}

/// Shows a run on standard error, and stops it at Ctrl-C. A terminal gets a bar, and a log a line for each tenth.
struct Terminal {
    bar: ProgressBar,
}

impl Terminal {
    fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} calls, {eta} left");
        Self { bar: ProgressBar::hidden().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())) }
    }
}

impl Watcher for Terminal {
    fn announce(&self, line: &str) {
        self.bar.suspend(|| eprintln!("{line}"));
    }

    fn warn(&self, warning: &str) {
        self.announce(&format!("warning: {warning}"));
    }

    fn begin(&self, calls: usize) {
        self.bar.set_length(calls as u64);
        self.bar.reset();
        self.bar.set_draw_target(ProgressDrawTarget::stderr());
    }

    fn advance(&self) {
        self.bar.inc(1);
        let calls = self.bar.length().unwrap_or_default();
        let done = self.bar.position();
        let tenth = |done: u64| done * 10 / calls.max(1);
        if self.bar.is_hidden() && tenth(done) > tenth(done - 1) {
            eprintln!("{} of {}", number(done), count(calls, "call"));
        }
    }

    fn stop_requested(&self) -> LocalBoxFuture<'_, ()> {
        Box::pin(async {
            // If Ctrl-C cannot be caught, it ends the process as usual.
            if tokio::signal::ctrl_c().await.is_err() {
                std::future::pending().await
            }
        })
    }
}
