//! Models: asking judges for verdicts and systems for replies, and what is stored of both.

mod answer;
mod client;
mod completion;
mod fault;
mod file;
pub mod judge_run;
mod prompt;
pub mod replies;
mod run;
mod setup;
pub mod verdicts;
mod watcher;

pub use file::{Model, read_models};
pub use run::{Finished, Run};
pub use watcher::Watcher;
