//! Consent forms, and each participant's decisions on them.

pub mod decisions;
pub mod receipt;

use crate::base::word_enum::word_enum;

word_enum!(Scope { TakePart = "take_part", Release = "release", Quote = "quote" });

word_enum!(
    /// The way a decision was given.
    Method { Login = "login", PrivateLink = "private_link", Import = "import", Admin = "admin" }
);

/// Scopes as they are stored: each once, in a fixed order.
pub fn scope_words(scopes: &[Scope]) -> Vec<String> {
    Scope::ALL.iter().filter(|scope| scopes.contains(scope)).map(Scope::to_string).collect()
}
