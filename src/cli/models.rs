//! `blindpair judge run`, and what it shares with `blindpair replies run`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use futures_util::future::LocalBoxFuture;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use sqlx::PgPool;

use super::{read_text, say};
use crate::base::error::Result;
use crate::base::prose::{count, number};
use crate::db::audit::Actor;
use crate::models::{self, Finished, Model, ModelRole, Run, Watcher, forecast, judge_run};
use crate::study;

#[derive(clap::Subcommand)]
pub enum JudgeCommand {
    /// Ask each judge in a model file for the verdicts that it has yet to give
    Run {
        #[command(flatten)]
        args: Args,
        /// Ask each judge about no more than this many items
        #[arg(long, value_name = "ITEMS")]
        limit: Option<NonZeroUsize>,
    },
}

#[derive(clap::Args)]
pub struct Args {
    slug: String,
    #[arg(value_name = "FILE.toml")]
    file: PathBuf,
    /// Print each model's prompt and the expected calls, tokens and cost, but send nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn read_file(path: &Path) -> Result<Vec<Model>> {
    models::read_models(&path.display().to_string(), &read_text(path)?)
}

impl Args {
    /// Reads the model file and the study, does the run that `work` does, and prints what it says.
    pub async fn run(
        &self,
        db: &PgPool,
        role: ModelRole,
        limit: Option<NonZeroUsize>,
        work: impl AsyncFnOnce(Run<'_>) -> Result<Finished>,
    ) -> Result<()> {
        let models = read_file(&self.file)?;
        let study = study::find(db, &self.slug).await?;
        let terminal = Terminal::new();
        let run = Run {
            actor: &Actor::command_line(),
            study: &study,
            models: &models,
            limit: limit.map(NonZeroUsize::get),
            watcher: &terminal,
        };
        let finished = if self.dry_run { forecast::dry_run(db, run, role).await } else { work(run).await };
        terminal.bar.finish_and_clear();
        tell(finished?)
    }
}

pub async fn judge(db: &PgPool, JudgeCommand::Run { args, limit }: JudgeCommand) -> Result<()> {
    args.run(db, ModelRole::Judge, limit, async |run| judge_run::run(db, run).await).await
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

    fn how_to_resume(&self) -> &'static str {
        "Run this again"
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
