//! What a participant does. This level has what every task shares, and each task has a folder.

pub mod admission;
pub mod choices;
pub mod correction;
mod ending;
pub mod flags;
pub mod form;
mod leasing;
pub mod rating;
pub mod records;
pub mod skip;
pub mod step;
pub mod submit;
pub mod unsent;
pub mod view;
pub mod visit;
pub mod writing;

use crate::base::error::{Error, Refusal};

/// The refusal of a form that names an assignment which is not the participant's.
fn not_their_item() -> Error {
    Refusal::NotFound.saying("not-your-item")
}
