//! Records to rows, inside the import's transaction.

mod answers;
mod items;
mod known;
mod labels;
mod plan;
mod raters;
mod subjects;

pub use items::ItemStore;
pub use labels::LabelStore;

use crate::base::error::Error;

/// A trigger keeps imports out of a model run's name, and words its refusal for the user.
fn on_run_name(error: sqlx::Error) -> Error {
    let message = error.as_database_error().map(|error| error.message().to_owned());
    Error::on_constraint("name_belongs_to_a_run", message.unwrap_or_default())(error)
}
