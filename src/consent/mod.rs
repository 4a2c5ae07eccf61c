//! Consent forms, and each participant's decisions on them.

pub mod decisions;
pub mod forms;
pub mod receipt;
pub mod retention;
pub mod withdrawal;

use crate::word_enum::word_enum;

word_enum!(Scope { TakePart = "take_part", Release = "release", Quote = "quote" });

impl Scope {
    /// What the rater agrees to, in the words they are shown.
    pub fn statement(self) -> &'static str {
        match self {
            Self::TakePart => "The study team may read and analyse my answers, and publish aggregate figures.",
            Self::Release => "My ratings may be shared publicly under a pseudonym.",
            Self::Quote => "My written answers may be shared with those ratings too.",
        }
    }
}

word_enum!(
    /// The way a decision was given.
    Method { Login = "login", PrivateLink = "private_link", Import = "import", Admin = "admin" }
);

/// Scopes as they are stored: each once, in a fixed order.
pub fn scope_words(scopes: &[Scope]) -> Vec<String> {
    Scope::ALL.iter().filter(|scope| scopes.contains(scope)).map(Scope::to_string).collect()
}
