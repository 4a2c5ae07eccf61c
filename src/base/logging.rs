//! The log. No setting makes it hold a dialogue, an answer, a password or a token.

use std::io::{IsTerminal, Stderr};

use tracing_appender::non_blocking::{ErrorCounter, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{EnvFilter, fmt};

use super::config::variable;
use super::error::{Error, Result, invalid};
use super::prose::quoted;

const LINES_HELD: usize = 8192;

static DROPPED: std::sync::OnceLock<ErrorCounter> = std::sync::OnceLock::new();

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    /// A collector, or someone who watches a server.
    Server,
    /// Someone who ran a command or the demo, whose output a line for each request would bury.
    Person,
}

/// Starts logging to `output`. The last lines are written when the result is dropped.
pub fn start(audience: Audience, output: fn() -> Stderr) -> Result<Option<WorkerGuard>> {
    let serving = audience == Audience::Server;
    let terminal = output().is_terminal();
    let json = match variable("BLINDPAIR_LOG_FORMAT").as_deref() {
        None => serving && !terminal,
        Some("json") => true,
        Some("text") => false,
        Some(other) => invalid!("BLINDPAIR_LOG_FORMAT is {}. Use `json` or `text`.", quoted(other)),
    };
    let level = variable("BLINDPAIR_LOG").unwrap_or_else(|| if serving { "info" } else { "warn" }.into());
    let level = EnvFilter::try_new(level)
        .map_err(|error| Error::Invalid(format!("BLINDPAIR_LOG: {error}. Use `error`, `warn`, `info` or `debug`.")))?;
    let (writer, guard) = if serving {
        // If whatever reads the log stalls, lines are dropped and raters go on.
        let (writer, guard) = NonBlockingBuilder::default().buffered_lines_limit(LINES_HELD).finish(output());
        DROPPED.get_or_init(|| writer.error_counter());
        (BoxMakeWriter::new(writer), Some(guard))
    } else {
        (BoxMakeWriter::new(output), None)
    };
    let lines = fmt::layer().with_writer(writer).with_target(false).log_internal_errors(false);
    let lines = if json {
        lines.json().flatten_event(true).with_span_list(false).boxed()
    } else {
        lines.with_ansi(terminal).boxed()
    };
    // Libraries log whole paths, bodies and statements at their finer levels.
    let ours = filter_fn(|line| line.target().starts_with("blindpair"));
    tracing_subscriber::registry().with(lines).with(level).with(ours).init();
    // A panic's message can quote the text that was being handled.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(tracing::field::display), "a panic, which is a bug in blindpair");
    }));
    Ok(guard)
}

pub fn lines_dropped() -> usize {
    DROPPED.get().map_or(0, ErrorCounter::dropped_lines)
}
