//! Bytes to records. Nothing here knows of the database.

mod items;
mod labels;
mod lines;

pub use items::dialogues;
pub use labels::{Columns, labels};
