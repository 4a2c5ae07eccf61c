//! Each participant's decisions on the study's consent form.

pub mod decisions;
pub mod receipt;

use crate::base::word_enum::word_enum;

word_enum!(
    /// A use of their work that a participant can agree to.
    Scope { TakePart = "take_part", Release = "release", Quote = "quote" }
);

word_enum!(
    /// The way a decision was given.
    Method { Login = "login", PrivateLink = "private_link", Import = "import", Admin = "admin" }
);

/// `take_part` and these scopes as they are stored: each once, in a fixed order.
fn with_take_part(scopes: &[Scope]) -> Vec<Scope> {
    Scope::ALL.iter().copied().filter(|scope| *scope == Scope::TakePart || scopes.contains(scope)).collect()
}
