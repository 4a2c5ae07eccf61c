//! Models: asking judges for verdicts and systems for replies, and what is stored of both.

mod answer;
pub mod caps;
mod client;
mod completion;
mod endpoints;
mod fault;
mod file;
pub mod forecast;
pub mod judge_run;
mod message;
mod plan;
mod prompt;
pub mod record;
pub mod replies;
mod run;
pub mod saved;
mod seeker;
mod setup;
mod threads;
pub mod trial;
mod truncation;
mod unanswered;
pub mod verdicts;
mod watcher;

pub use answer::reasoning;
pub use completion::CallOutcome;
pub use endpoints::Endpoints;
pub use file::{Model, Price, read_models};
pub use message::Message;
pub use prompt::{ABOUT_THREADS, SHORT_REPLY_PROMPT, SHORT_REPLY_WORDS, usual_prompt};
pub use run::{Finished, Run, cap_reached};
pub use seeker::USUAL_TURNS;
pub use setup::ModelRole;
pub use watcher::Watcher;
