//! Records to rows, inside the import's transaction.

mod answers;
mod items;
mod known;
mod labels;
mod merge;
mod plan;
mod subjects;
mod write;

pub use items::ItemStore;
pub use labels::LabelStore;
