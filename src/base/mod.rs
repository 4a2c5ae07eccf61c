//! What every other module may use: errors, settings, logging, languages and ways to write text.

pub mod config;
pub mod error;
pub mod fields;
pub mod language;
pub mod logging;
pub mod machine;
pub mod markdown;
pub mod merge;
pub mod problems;
pub mod prose;
pub mod sheet;
pub mod tls;
pub mod token;
pub mod turns;
pub mod word_enum;
