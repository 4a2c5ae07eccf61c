//! The command line. Results go to standard output, and everything else to standard error.

mod audit;
mod backup;
mod confirm;
mod export;
mod import;
mod models;
mod paper;
mod plan;
mod replies;
mod report;
mod serve;
mod study;
mod token;
mod unfinished;
mod user;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use sqlx::PgPool;

use crate::base::config::Config;
use crate::base::error::{Error, Result};
use crate::base::logging::{self, Audience};
use crate::db::Database;
use crate::manage::retention;

/// Blinded human rating of dialogue replies.
///
/// Commands use the Postgres server in DATABASE_URL, or else a private cluster in
/// BLINDPAIR_DATA_DIR. They act as an admin, with or without a running server.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the web service
    Serve(serve::Args),
    /// Run the service on loopback with a synthetic study, in a data folder of its own
    Demo(serve::Args),
    /// Add, reset and delete accounts
    #[command(subcommand)]
    User(user::Command),
    /// Make, list and revoke tokens for the API
    #[command(subcommand)]
    Token(token::Command),
    /// Create and run studies
    #[command(subcommand)]
    Study(study::Command),
    /// Import items, judges' verdicts or earlier ratings
    #[command(subcommand)]
    Import(import::Command),
    /// Print a study's agreement figures, judge comparison and scores
    Report(report::Args),
    /// Say whether a candidate is worse than a baseline by more than a margin. Exits 0 if not, 3 if so, and 4 if undecided
    Compare(report::CompareArgs),
    /// Write the report's tables, charts and methods as files for a paper
    Paper(paper::Args),
    /// Write the consented bundle of a study
    Export(export::Args),
    /// Print the audit log, newest first
    Audit(audit::Args),
    /// Ask LLM judges for their verdicts
    #[command(subcommand)]
    Judge(models::JudgeCommand),
    /// Have models write replies, or review those that people wrote
    #[command(subcommand)]
    Replies(replies::Command),
    /// Write the whole database to one file, while the service runs or not
    Backup(backup::BackupArgs),
    /// Load a backup into an empty database
    Restore(backup::RestoreArgs),
}

/// Runs the `blindpair` command with this process's arguments.
pub fn run() -> ExitCode {
    crate::base::machine::return_large_blocks();
    match start(Cli::parse().command) {
        Ok(code) => code,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn start(command: Command) -> Result<ExitCode> {
    let audience = if matches!(command, Command::Serve(_)) { Audience::Server } else { Audience::Person };
    let _log = logging::start(audience, std::io::stderr)?;
    crate::base::tls::install_provider();
    let runtime = tokio::runtime::Runtime::new().map_err(Error::internal)?;
    let outcome = runtime.block_on(dispatch(command));
    if matches!(outcome, Err(Error::Silent)) {
        // A thread may still be waiting for the database, and dropping the runtime would wait for that thread.
        std::mem::forget(runtime);
    }
    outcome
}

async fn dispatch(command: Command) -> Result<ExitCode> {
    let config = Config::from_env()?;
    let done = match command {
        Command::Compare(args) => return on_database(&config, async |db| report::compare(db, args).await).await,
        Command::Serve(args) => serve::serve(&config, args).await,
        Command::Demo(args) => serve::demo(&config, args).await,
        Command::Backup(args) => backup::backup(&config, args).await,
        Command::Restore(args) => backup::restore(&config, args).await,
        Command::Token(command) => on_database(&config, async |db| token::run(db, command).await).await,
        Command::User(command) => on_database(&config, async |db| user::run(db, command).await).await,
        Command::Study(command) => on_database(&config, async |db| study::run(db, command).await).await,
        Command::Export(args) => on_database(&config, async |db| export::run(db, args).await).await,
        Command::Judge(command) => on_database(&config, async |db| models::judge(db, command).await).await,
        Command::Replies(command) => on_database(&config, async |db| replies::run(db, command).await).await,
        Command::Audit(args) => on_database(&config, async |db| audit::run(db, args).await).await,
        Command::Report(args) => on_database(&config, async |db| report::run(db, args).await).await,
        Command::Paper(args) => on_database(&config, async |db| paper::run(db, args).await).await,
        Command::Import(command) => on_database(&config, async |db| import::run(db, command).await).await,
    };
    done.and(Ok(ExitCode::SUCCESS))
}

/// Runs a command, and gives it up if the database stops answering.
async fn on_database<T>(config: &Config, command: impl AsyncFnOnce(&PgPool) -> Result<T>) -> Result<T> {
    let database = open_database(config).await?;
    database.pulse().unless_silent(command(&database.pool)).await?
}

/// Opens the database and catches up on retention, since no server may have been running when a period ended.
async fn open_database(config: &Config) -> Result<Database> {
    let database = Database::open(config).await?;
    retention::enforce(&database.pool).await?;
    Ok(database)
}

/// Writes a result. A reader that has had enough, such as `head`, is no error.
fn say(text: impl std::fmt::Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::internal(error)),
        _ => Ok(()),
    }
}

fn read_text(path: &std::path::Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|error| Error::file(path, error))?;
    String::from_utf8(bytes)
        .map_err(|_| Error::Invalid(format!("{} is not UTF-8 text. Save it as UTF-8.", path.display())))
}
