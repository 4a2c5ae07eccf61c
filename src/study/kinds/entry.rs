//! The keys of a `[[questions]]` entry that belong to one kind.

use super::{AnswerOption, KindName, QuestionKind, options};
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::study::QuestionEntry;

impl QuestionEntry {
    /// Takes the kind and its keys out of this entry, and refuses the keys of other kinds.
    pub(in crate::study) fn take_kind(&mut self) -> Result<QuestionKind, String> {
        let kind = match self.kind.ok_or("It has no `kind`. Add one, such as \"preference\" or \"text\".")? {
            KindName::Preference => {
                let strength = self.strength.take().filter(|&levels| levels > 0);
                if strength.is_some_and(|levels| !(2..=9).contains(&levels)) {
                    return Err("Give `strength` from 2 to 9 levels, or 0 for none.".into());
                }
                QuestionKind::Preference { ties: self.ties.take().unwrap_or(true), strength }
            }
            KindName::Scale => {
                let (min, max) = self.min.take().zip(self.max.take()).ok_or("A scale needs `min` and `max`.")?;
                let points = i64::from(max) - i64::from(min) + 1;
                if !(2..=11).contains(&points) || min.unsigned_abs() > 1000 {
                    return Err("Choose `min` and `max` so that the scale has 2 to 11 points, such as 1 and 5.".into());
                }
                let anchors = self.anchors.take().unwrap_or_default();
                if !anchors.is_empty() && anchors.len() as i64 != points {
                    return Err("Give `anchors` one description for each point from `min` to `max`.".into());
                }
                QuestionKind::Scale { min, max, anchors }
            }
            KindName::YesNo => QuestionKind::YesNo,
            KindName::Checklist => QuestionKind::Checklist,
            KindName::Choice => {
                let listed = self.options.take().unwrap_or_default();
                options::check(&listed)?;
                QuestionKind::Choice { multiple: self.multiple.take().unwrap_or(false), options: listed }
            }
            KindName::Text => QuestionKind::Text,
        };
        if self.multiple.is_some() || self.options.is_some() {
            return Err("Only a choice has `multiple` and `options`. Remove them.".into());
        }
        if self.ties.is_some() || self.strength.is_some() {
            return Err("Only a preference has `ties` and `strength`. Remove them.".into());
        }
        if self.min.is_some() || self.max.is_some() || self.anchors.is_some() {
            return Err("Only a scale has `min`, `max` and `anchors`. Remove them.".into());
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
            QuestionKind::Choice { multiple, options } => {
                Self { multiple: Some(multiple), options: Some(options), ..self }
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
            KindName::Choice => {
                let lines = form.get("options").lines().filter(|line| !line.trim().is_empty());
                Self {
                    multiple: Some(form.ticked("multiple")),
                    options: Some(lines.map(AnswerOption::from_line).collect()),
                    ..entry
                }
            }
            KindName::YesNo | KindName::Checklist | KindName::Text => entry,
        })
    }

    /// Its options as that form has them.
    pub fn option_lines(&self) -> String {
        self.options.iter().flatten().map(AnswerOption::line).collect::<Vec<_>>().join("\n")
    }
}
