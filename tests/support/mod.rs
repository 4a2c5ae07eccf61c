//! An installation to test against, and clients for it.

mod app;
mod client;
mod pilot;

pub use app::{App, PASSWORD};
pub use client::{Client, Page};
pub use pilot::{HIDDEN, RATE, check_item, dialogue, heart_answers, rows, unzip};
