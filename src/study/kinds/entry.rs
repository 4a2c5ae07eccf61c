//! The keys of a `[[questions]]` entry that belong to one kind.

use super::{KindName, QuestionKind};
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::study::QuestionEntry;

impl QuestionEntry {
    /// Takes the kind and its keys out of this entry, and refuses the keys of other kinds.
    pub(in crate::study) fn take_kind(&mut self) -> Result<QuestionKind, &'static str> {
        let kind = match self.kind.ok_or("It has no `kind`. Add one, such as \"preference\" or \"text\".")? {
            KindName::Preference => {
                let strength = self.strength.take().filter(|&levels| levels > 0);
                if strength.is_some_and(|levels| !(2..=9).contains(&levels)) {
                    return Err("Give `strength` from 2 to 9 levels, or 0 for none.");
                }
                QuestionKind::Preference { ties: self.ties.take().unwrap_or(true), strength }
            }
            KindName::Scale => {
                let (min, max) = self.min.take().zip(self.max.take()).ok_or("A scale needs `min` and `max`.")?;
                let points = i64::from(max) - i64::from(min) + 1;
                if !(2..=11).contains(&points) || min.unsigned_abs() > 1000 {
                    return Err("Choose `min` and `max` so that the scale has 2 to 11 points, such as 1 and 5.");
                }
                let anchors = self.anchors.take().unwrap_or_default();
                if !anchors.is_empty() && anchors.len() as i64 != points {
                    return Err("Give `anchors` one description for each point from `min` to `max`.");
                }
                QuestionKind::Scale { min, max, anchors }
            }
            KindName::YesNo => QuestionKind::YesNo,
            KindName::Checklist => QuestionKind::Checklist,
            KindName::Text => QuestionKind::Text,
        };
        if self.ties.is_some() || self.strength.is_some() {
            return Err("Only a preference has `ties` and `strength`. Remove them.");
        }
        if self.min.is_some() || self.max.is_some() || self.anchors.is_some() {
            return Err("Only a scale has `min`, `max` and `anchors`. Remove them.");
        }
        Ok(kind)
    }

    pub(in crate::study) fn with_keys_of(self, kind: QuestionKind) -> Self {
        match kind {
            QuestionKind::Preference { ties, strength } => Self { ties: Some(ties), strength, ..self },
            QuestionKind::Scale { min, max, anchors } => {
                let anchors = (!anchors.is_empty()).then_some(anchors);
                Self { min: Some(min), max: Some(max), anchors, ..self }
            }
            QuestionKind::YesNo | QuestionKind::Checklist | QuestionKind::Text => self,
        }
    }

    /// An entry of this kind, with the kind's own keys from the form of the Questions page.
    pub fn from_builder(kind: KindName, form: &Fields) -> Result<Self> {
        let entry = Self { kind: Some(kind), ..Self::default() };
        Ok(match kind {
            KindName::Preference => {
                Self { ties: Some(form.ticked("ties")), strength: form.optional_number("strength")?, ..entry }
            }
            KindName::Scale => Self {
                min: form.optional_number("min")?,
                max: form.optional_number("max")?,
                anchors: form.filled("anchors").map(|text| text.lines().map(|line| line.trim().to_owned()).collect()),
                ..entry
            },
            KindName::YesNo | KindName::Checklist | KindName::Text => entry,
        })
    }
}
