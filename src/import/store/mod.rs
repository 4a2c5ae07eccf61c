//! Records to rows, inside the import's transaction.

mod items;
mod labels;
mod plan;
mod raters;

pub use items::ItemStore;
pub use labels::LabelStore;
