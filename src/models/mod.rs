//! Model runs: asking judges for verdicts, and systems for replies.

mod answer;
mod client;
mod completion;
mod fault;
mod file;
mod progress;
mod prompt;
pub mod replies;
mod run;
mod setup;
pub mod verdicts;

pub use file::{Model, read_models};
pub use run::{Finished, Options};
