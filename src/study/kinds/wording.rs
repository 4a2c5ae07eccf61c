//! How each kind is described to raters, and to those who read a report or a bundle.

use super::QuestionKind;

/// A line of the instructions that explains some keys.
#[derive(Clone, Copy, PartialEq)]
pub enum KeyHint {
    Digits,
    Same,
    YesNo,
    Space,
    Options,
    /// Of a list so long that its numbers have two digits.
    Letters,
}

impl QuestionKind {
    pub fn key_hints(&self) -> &'static [KeyHint] {
        match self {
            Self::Preference { ties: true, .. } => &[KeyHint::Digits, KeyHint::Same],
            Self::Preference { ties: false, .. } | Self::Scale { .. } => &[KeyHint::Digits],
            Self::YesNo => &[KeyHint::YesNo],
            Self::Checklist => &[KeyHint::Space],
            Self::Choice { options, .. } if options.len() > 9 => &[KeyHint::Options, KeyHint::Letters],
            Self::Choice { .. } => &[KeyHint::Options],
            Self::Text => &[],
        }
    }

    /// How it is answered, as a phrase of the methods paragraph.
    pub fn in_methods(&self) -> String {
        match self {
            Self::Preference { ties, strength } => {
                let choice = if *ties { "a choice that allowed a tie" } else { "a forced choice" };
                let strength = strength.map(|levels| format!(", with a strength from 1 to {levels}"));
                format!("{choice}{}", strength.unwrap_or_default())
            }
            Self::Scale { min, max, .. } => format!("a scale from {min} to {max}"),
            Self::YesNo => "yes or no".into(),
            Self::Choice { multiple, options } => {
                format!("{} of {} options", if *multiple { "any" } else { "one" }, options.len())
            }
            Self::Checklist | Self::Text => self.name().to_string(),
        }
    }

    /// The kind and its settings, as a bundle's codebook lists them.
    pub fn in_codebook(&self) -> String {
        match self {
            Self::Preference { ties, strength } => {
                let ties = if *ties { "with ties" } else { "no ties" };
                let strength = strength.map(|levels| format!(", strength 1 to {levels}"));
                format!("preference, {ties}{}", strength.unwrap_or_default())
            }
            Self::Scale { min, max, .. } => format!("scale, {min} to {max}"),
            Self::Choice { options, .. } => {
                let named = options.iter().map(|option| format!("`{}` {}", option.id, option.label));
                format!("{}: {}", self.in_methods(), named.collect::<Vec<_>>().join("; "))
            }
            Self::YesNo | Self::Checklist | Self::Text => self.name().to_string(),
        }
    }

    /// What raters read of it besides the question's prompt and help.
    pub fn wording_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Scale { anchors, .. } => anchors.iter_mut().collect(),
            Self::Choice { options, .. } => {
                options.iter_mut().flat_map(|option| option.help.iter_mut().chain([&mut option.label])).collect()
            }
            Self::Preference { .. } | Self::YesNo | Self::Checklist | Self::Text => Vec::new(),
        }
    }
}
