//! Whose answers a set of scores comes from.

use serde::{Serialize, Serializer};

const HUMANS: &str = "humans";
pub const ENSEMBLE: &str = "ensemble";

#[derive(Clone, Debug, PartialEq)]
pub enum AnswerSource {
    Humans,
    Ensemble,
    Judge(String),
}

impl AnswerSource {
    /// The source that has this [`name`](Self::name).
    pub fn named(name: &str) -> Self {
        match name {
            HUMANS => Self::Humans,
            ENSEMBLE => Self::Ensemble,
            judge => Self::Judge(judge.to_owned()),
        }
    }

    /// Its key in JSON and in addresses.
    pub fn name(&self) -> &str {
        match self {
            Self::Humans => HUMANS,
            Self::Ensemble => ENSEMBLE,
            Self::Judge(name) => name,
        }
    }

    /// What it is called within a sentence.
    pub fn in_words(&self) -> &str {
        match self {
            Self::Humans => "the raters",
            Self::Ensemble => "the ensemble",
            Self::Judge(name) => name,
        }
    }

    /// What it is called at the head of a column.
    pub fn column_title(&self) -> &str {
        match self {
            Self::Humans => "Raters",
            Self::Ensemble | Self::Judge(_) => self.name(),
        }
    }
}

impl Serialize for AnswerSource {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
