//! Blinded human rating of dialogue replies.
//!
//! The stable interfaces are the commands, files and pages described under `docs/`.

mod accounts;
mod audit;
mod cli;
mod config;
mod consent;
mod corpus;
mod db;
mod demo;
mod error;
mod export;
mod fields;
mod housekeeping;
mod import;
mod judges;
mod language;
mod logging;
mod machine;
mod markdown;
mod pools;
mod prolific;
mod prose;
mod quality;
mod rating;
mod report;
mod sheet;
mod stats;
mod studies;
mod tls;
mod token;
mod web;
mod word_enum;

pub use cli::run;

/// For this crate's own tests and benchmarks. Not a stable interface.
#[doc(hidden)]
pub mod testing {
    pub use crate::db::cluster::Cluster;
    pub use crate::tls::install_provider;
    pub use crate::web::route_table;
}
