//! The kinds of question, and all that differs between them but the report's figures and the forms' templates.
//!
//! Every choice by kind is a `match` that names each kind, so the compiler lists what a new kind needs.
#![deny(clippy::wildcard_enum_match_arm)]

mod answer;
mod category;
mod cell;
mod entry;
pub mod form;
pub mod judge;
pub mod options;
mod wording;

pub use answer::{Answer, Answers, Choice, ScreenChoice, Side};
pub use cell::{Meaning, Spelling};
pub use options::AnswerOption;
pub use wording::KeyHint;

use super::ItemShape;
use crate::base::word_enum::word_enum;

/// A question's kind, with that kind's settings.
#[derive(Clone, Debug, PartialEq)]
pub enum QuestionKind {
    /// A choice between two replies. With `strength`, a decisive answer also has a level from 1 to that number.
    Preference {
        ties: bool,
        strength: Option<u8>,
    },
    /// A whole number. `anchors` is empty, or describes each point from `min` to `max`.
    Scale {
        min: i32,
        max: i32,
        anchors: Vec<String>,
    },
    YesNo,
    Checklist,
    /// One of the options, or with `multiple` any number of them.
    Choice {
        multiple: bool,
        options: Vec<AnswerOption>,
    },
    Text,
}

word_enum!(KindName {
    Preference = "preference",
    Scale = "scale",
    YesNo = "yes_no",
    Checklist = "checklist",
    Choice = "choice",
    Text = "text",
});

impl QuestionKind {
    pub fn name(&self) -> KindName {
        match self {
            Self::Preference { .. } => KindName::Preference,
            Self::Scale { .. } => KindName::Scale,
            Self::YesNo => KindName::YesNo,
            Self::Checklist => KindName::Checklist,
            Self::Choice { .. } => KindName::Choice,
            Self::Text => KindName::Text,
        }
    }

    /// The options that it names. Only a choice has any.
    pub fn options(&self) -> &[AnswerOption] {
        match self {
            Self::Choice { options, .. } => options,
            Self::Preference { .. } | Self::Scale { .. } | Self::YesNo | Self::Checklist | Self::Text => &[],
        }
    }

    /// How many levels of strength a decisive answer has, if it has any.
    pub fn strength_levels(&self) -> Option<u8> {
        match self {
            Self::Preference { strength, .. } => *strength,
            Self::Scale { .. } | Self::YesNo | Self::Checklist | Self::Choice { .. } | Self::Text => None,
        }
    }

    pub fn allows_tie(&self) -> bool {
        match self {
            Self::Preference { ties, .. } => *ties,
            Self::Scale { .. } | Self::YesNo | Self::Checklist | Self::Choice { .. } | Self::Text => false,
        }
    }

    /// The same kind with no question of strength, which a check item does not mark.
    pub fn without_strength(&self) -> Self {
        match self {
            Self::Preference { ties, .. } => Self::Preference { ties: *ties, strength: None },
            Self::Scale { .. } | Self::YesNo | Self::Checklist | Self::Choice { .. } | Self::Text => self.clone(),
        }
    }

    /// The same kind with a tie allowed, where it can have one.
    pub fn with_ties(&self) -> Self {
        match self {
            Self::Preference { strength, .. } => Self::Preference { ties: true, strength: *strength },
            Self::Scale { .. } | Self::YesNo | Self::Checklist | Self::Choice { .. } | Self::Text => self.clone(),
        }
    }
}

impl KindName {
    /// Whether a question of this kind can be asked of such an item.
    pub fn suits(self, shape: ItemShape) -> bool {
        let shapes: &[ItemShape] = match self {
            Self::Preference => &[ItemShape::Pair],
            Self::Scale | Self::YesNo | Self::Checklist => &[ItemShape::Single],
            Self::Choice | Self::Text => &[ItemShape::Pair, ItemShape::Single, ItemShape::Dialogue],
        };
        shapes.contains(&shape)
    }

    /// Whether its answers say which reply is better, so that systems can be ranked by them.
    pub fn ranks(self) -> bool {
        match self {
            Self::Preference | Self::Scale | Self::YesNo | Self::Checklist => true,
            Self::Choice | Self::Text => false,
        }
    }

    /// Whether its answers are somebody's own words, which are not scored and need consent to be quoted.
    pub fn is_text(self) -> bool {
        match self {
            Self::Text => true,
            Self::Preference | Self::Scale | Self::YesNo | Self::Checklist | Self::Choice => false,
        }
    }

    /// Whether one of its answers can be marked as a failure.
    pub fn can_be_critical(self) -> bool {
        match self {
            Self::YesNo => true,
            Self::Preference | Self::Scale | Self::Checklist | Self::Choice | Self::Text => false,
        }
    }

    /// Whether it is about the dialogue's checklist, and so is not asked of a dialogue that has none.
    pub fn needs_checklist(self) -> bool {
        match self {
            Self::Checklist => true,
            Self::Preference | Self::Scale | Self::YesNo | Self::Choice | Self::Text => false,
        }
    }
}
