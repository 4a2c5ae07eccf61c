//! Answers, in the item's `a` and `b` or in the screen's `first` and `second`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::word_enum::word_enum;

word_enum!(
    /// One of an item's two replies.
    Side { A = "a", B = "b" }
);
word_enum!(
    /// A preference between an item's replies. Everything stored and computed uses this.
    Choice { A = "a", Tie = "tie", B = "b" }
);
word_enum!(
    /// A preference between two places on a screen. It cannot be stored.
    ScreenChoice { First = "first", Tie = "tie", Second = "second" }
);

impl Side {
    /// This reply's place in a list of the item's replies.
    pub fn index(self) -> usize {
        match self {
            Self::A => 0,
            Self::B => 1,
        }
    }
}

impl ScreenChoice {
    /// The one place where the screen is turned into the item.
    pub fn unblind(self, shown_first: Side) -> Choice {
        match (self, shown_first) {
            (Self::Tie, _) => Choice::Tie,
            (Self::First, Side::A) | (Self::Second, Side::B) => Choice::A,
            (Self::First, Side::B) | (Self::Second, Side::A) => Choice::B,
        }
    }
}

impl Choice {
    /// The way back, for showing raters their own answers.
    pub fn on_screen(self, shown_first: Side) -> ScreenChoice {
        let same = |place: &ScreenChoice| place.unblind(shown_first) == self;
        ScreenChoice::ALL.iter().copied().find(same).unwrap_or(ScreenChoice::Tie)
    }
}

/// Answers by question id.
pub type Answers = BTreeMap<String, Answer>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// With its strength, if one was given.
    Preference(Choice, Option<u8>),
    Scale(i32),
    YesNo(bool),
    /// The ids of the criteria that were met, in the checklist's order.
    Checklist(Vec<String>),
    /// The ids of the options that were chosen, in the question's order.
    Chosen(Vec<String>),
    Text(String),
    /// A judge's answer that could not be read.
    Unparsed,
}

impl Answer {
    /// An answer in a person's own words. [`Self::words`] is the way back.
    pub fn in_words(text: String) -> Self {
        Self::Text(text)
    }

    /// The answer as files spell it. [`crate::study::Question::read`] is the way back.
    pub fn cell(&self) -> String {
        match self {
            Self::Preference(choice, _) => choice.to_string(),
            Self::Scale(value) => value.to_string(),
            Self::YesNo(yes) => if *yes { "yes" } else { "no" }.into(),
            Self::Checklist(ids) | Self::Chosen(ids) if ids.is_empty() => "none".into(),
            Self::Checklist(ids) | Self::Chosen(ids) => ids.join(";"),
            Self::Text(text) => text.clone(),
            Self::Unparsed => "unparsed".into(),
        }
    }

    /// How far it is the `expected` answer of a check item, from 0 to 1. Sets of options get the share that they have in common.
    pub fn credit(&self, expected: &Self) -> f64 {
        if let (Self::Chosen(given), Self::Chosen(wanted)) = (self, expected)
            && given != wanted
        {
            let both = given.iter().filter(|id| wanted.contains(id)).count();
            return both as f64 / (given.len() + wanted.len() - both) as f64;
        }
        f64::from(self.cell() == expected.cell())
    }

    /// The same as a JSON value, in which a point on a scale is a number.
    pub fn json_cell(&self) -> serde_json::Value {
        match self {
            Self::Scale(point) => (*point).into(),
            Self::Preference(..)
            | Self::YesNo(_)
            | Self::Checklist(_)
            | Self::Chosen(_)
            | Self::Text(_)
            | Self::Unparsed => self.cell().into(),
        }
    }

    pub fn strength(&self) -> Option<u8> {
        match self {
            Self::Preference(_, strength) => *strength,
            Self::Scale(_) | Self::YesNo(_) | Self::Checklist(_) | Self::Chosen(_) | Self::Text(_) | Self::Unparsed => {
                None
            }
        }
    }

    /// The reply that this answer prefers, if it prefers one.
    pub fn preferred(&self) -> Option<Side> {
        match self {
            Self::Preference(Choice::A, _) => Some(Side::A),
            Self::Preference(Choice::B, _) => Some(Side::B),
            Self::Preference(Choice::Tie, _) => None,
            Self::Scale(_) | Self::YesNo(_) | Self::Checklist(_) | Self::Chosen(_) | Self::Text(_) | Self::Unparsed => {
                None
            }
        }
    }

    /// The ids of the options that it chooses, if it answers a choice.
    pub fn chosen(&self) -> Option<&[String]> {
        match self {
            Self::Chosen(ids) => Some(ids),
            Self::Preference(..)
            | Self::Scale(_)
            | Self::YesNo(_)
            | Self::Checklist(_)
            | Self::Text(_)
            | Self::Unparsed => None,
        }
    }

    /// The writer's own words, if that is what this answer is.
    pub fn words(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Preference(..)
            | Self::Scale(_)
            | Self::YesNo(_)
            | Self::Checklist(_)
            | Self::Chosen(_)
            | Self::Unparsed => None,
        }
    }
}
