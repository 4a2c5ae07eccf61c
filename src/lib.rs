//! Blinded human rating of dialogue replies.
//!
//! The stable interfaces are the commands, files and pages described under `docs/`.
//! `docs/architecture.md` says what each module is for, and which others it may use.

mod accounts;
mod base;
mod cli;
mod db;
mod demo;
mod export;
mod import;
mod jobs;
mod manage;
mod models;
mod people;
mod plan;
mod quality;
mod queue;
mod reasons;
mod report;
mod stats;
mod study;
mod tasks;
mod web;

pub use cli::run;

/// For this crate's own tests and benchmarks. Not a stable interface.
#[doc(hidden)]
pub mod testing {
    pub use crate::base::tls::install_provider;
    pub use crate::db::cluster::Cluster;
    pub use crate::web::route_table;
}
