//! Written reasons: reading them, and the team's coding of them.

pub mod codebook;
pub mod coded;
pub mod coding;
pub mod search;
pub mod shown;

use crate::base::word_enum::word_enum;
use crate::study::Study;

word_enum!(
    /// Whose reasons are meant.
    Authors { Raters = "raters", Judges = "judges" }
);

/// Which written answer of which rating or verdict a reason is.
#[derive(Clone, Debug, PartialEq)]
pub struct ReasonKey {
    /// A rating's id, or a verdict's negated.
    pub source_id: i64,
    pub question: String,
}

/// The id of the question that says which reply won. It is empty in a study that has none.
fn deciding_question(study: &Study) -> &str {
    study.definition.deciding_question().map_or("", |place| &study.definition.questions[place].id)
}
