//! Questions, and how they are written in a study file. What differs by their kind is in `kinds`.

use serde::{Deserialize, Serialize};

use super::kinds::AnswerOption;
use super::{KindName, QuestionKind, presets};
use crate::base::prose::quoted;

/// Columns of ratings and verdicts files, which a question's own column would clash with.
const RESERVED: &[&str] = &["item", "rater", "judge", "question", "answer", "strength", "shown_first", "guarded"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "QuestionEntry", into = "QuestionEntry")]
pub struct Question {
    pub id: String,
    pub kind: QuestionKind,
    pub prompt: String,
    pub help: Option<String>,
    pub group: Option<String>,
    pub required: bool,
    pub judges_only: bool,
    /// A "no" to it is a failure, which the report puts first. Raters see no difference.
    pub critical: bool,
}

impl Question {
    /// This question with a tie allowed, if that makes a difference to it.
    pub fn with_ties(&self) -> Option<Self> {
        let kind = self.kind.with_ties();
        (kind != self.kind).then(|| Self { kind, ..self.clone() })
    }

    /// Whether raters and judges are asked the same by both.
    pub fn asks_the_same_as(&self, other: &Self) -> bool {
        *self == Self { critical: self.critical, ..other.clone() }
    }

    /// Whether it is `critical` where its entry does not say. So it is in studies and bundles that lack the key.
    fn is_critical_by_default(&self) -> bool {
        self.kind.name().can_be_critical() && presets::is_safety_question(&self.id, &self.prompt, self.help.as_deref())
    }

    /// Whether its answers are somebody's own words.
    pub fn is_text(&self) -> bool {
        self.kind.name().is_text()
    }
}

/// A `[[questions]]` entry, which may give only the keys that it changes in a preset's question.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QuestionEntry {
    pub id: String,
    pub kind: Option<KindName>,
    pub prompt: Option<String>,
    pub help: Option<String>,
    pub group: Option<String>,
    pub required: Option<bool>,
    pub judges_only: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub critical: Option<bool>,
    pub ties: Option<bool>,
    pub strength: Option<u8>,
    pub min: Option<i32>,
    pub max: Option<i32>,
    pub anchors: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub multiple: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<AnswerOption>>,
}

impl QuestionEntry {
    /// This entry, with the keys it leaves out taken from `base`.
    pub fn over(self, base: Question) -> Self {
        let base = Self::from(base);
        if self.kind.is_some_and(|kind| Some(kind) != base.kind) {
            return self;
        }
        Self {
            id: self.id,
            kind: base.kind,
            // The preset's help explains the preset's prompt.
            help: self.help.or(base.help.filter(|_| self.prompt.is_none())),
            prompt: self.prompt.or(base.prompt),
            group: self.group.or(base.group),
            required: self.required.or(base.required),
            judges_only: self.judges_only.or(base.judges_only),
            critical: self.critical.or(base.critical),
            ties: self.ties.or(base.ties),
            strength: self.strength.or(base.strength),
            anchors: self.anchors.or(base.anchors.filter(|_| self.min.is_none() && self.max.is_none())),
            min: self.min.or(base.min),
            max: self.max.or(base.max),
            multiple: self.multiple.or(base.multiple),
            options: self.options.or(base.options),
        }
    }
}

impl TryFrom<QuestionEntry> for Question {
    type Error = String;

    fn try_from(mut entry: QuestionEntry) -> Result<Self, String> {
        let id = std::mem::take(&mut entry.id);
        let fault = |what: &str| format!("Question {}: {what}", quoted(&id));
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        if !id.starts_with(|c: char| c.is_ascii_alphabetic()) || id.len() > 64 || !id.chars().all(allowed) {
            return Err(fault("Start its id with a letter, and use up to 64 letters, digits, _ and -."));
        }
        if RESERVED.contains(&id.to_lowercase().as_str()) {
            return Err(fault("That id is a column of ratings files. Choose another."));
        }
        let filled = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let kind = entry.take_kind().map_err(|what| fault(&what))?;
        if entry.critical == Some(true) && !kind.name().can_be_critical() {
            return Err(fault("Only a yes-or-no question can be `critical`. Remove that key."));
        }
        let question = Self {
            kind,
            prompt: filled(entry.prompt).ok_or_else(|| fault("It has no `prompt`. Write what raters are asked."))?,
            help: filled(entry.help),
            group: filled(entry.group),
            required: entry.required.unwrap_or(true),
            judges_only: entry.judges_only.unwrap_or(false),
            critical: false,
            id,
        };
        Ok(Self { critical: entry.critical.unwrap_or_else(|| question.is_critical_by_default()), ..question })
    }
}

impl From<Question> for QuestionEntry {
    fn from(question: Question) -> Self {
        let common = Self {
            critical: (question.critical || question.is_critical_by_default()).then_some(question.critical),
            id: question.id,
            kind: Some(question.kind.name()),
            prompt: Some(question.prompt),
            help: question.help,
            group: question.group,
            required: (!question.required).then_some(false),
            judges_only: question.judges_only.then_some(true),
            ..Self::default()
        };
        common.with_keys_of(question.kind)
    }
}
