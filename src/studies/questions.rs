//! Questions: how they are written in a study file, and which answers each kind takes.

use serde::{Deserialize, Serialize};

use super::{Answer, Choice};
use crate::corpus::Criterion;
use crate::prose::quoted;
use crate::word_enum::word_enum;

/// Columns of ratings and verdicts files, which a question's own column would clash with.
const RESERVED: &[&str] = &["item", "rater", "judge", "question", "answer", "strength", "shown_first", "guarded"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "QuestionEntry", into = "QuestionEntry")]
pub struct Question {
    pub id: String,
    pub kind: Kind,
    pub prompt: String,
    pub help: Option<String>,
    pub group: Option<String>,
    pub required: bool,
    pub judges_only: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// With `strength`, a decisive answer also has a level from 1 to that number.
    Preference {
        ties: bool,
        strength: Option<u8>,
    },
    /// `anchors` is empty, or describes each point from `min` to `max`.
    Scale {
        min: i32,
        max: i32,
        anchors: Vec<String>,
    },
    YesNo,
    Checklist,
    Text,
}

word_enum!(KindName {
    Preference = "preference",
    Scale = "scale",
    YesNo = "yes_no",
    Checklist = "checklist",
    Text = "text",
});

impl Kind {
    pub fn name(&self) -> KindName {
        match self {
            Self::Preference { .. } => KindName::Preference,
            Self::Scale { .. } => KindName::Scale,
            Self::YesNo => KindName::YesNo,
            Self::Checklist => KindName::Checklist,
            Self::Text => KindName::Text,
        }
    }
}

impl Question {
    pub fn is_text(&self) -> bool {
        self.kind == Kind::Text
    }

    /// This question with a tie allowed, if it is a preference without one.
    pub fn with_ties(&self) -> Option<Self> {
        let Kind::Preference { ties: false, strength } = self.kind else { return None };
        Some(Self { kind: Kind::Preference { ties: true, strength }, ..self.clone() })
    }

    /// Reads an answer as files spell it. The error says which answers the question takes.
    pub fn read(&self, cell: &str, strength: &str, checklist: &[Criterion]) -> Result<Answer, String> {
        let word = cell.trim().to_lowercase();
        let refuse = |takes: &str| format!("{} is no answer to `{}`. Use {takes}.", quoted(cell), self.id);
        match &self.kind {
            Kind::Preference { ties, strength: levels } => {
                let choice = word.parse().ok().filter(|choice| *ties || *choice != Choice::Tie);
                let choice = choice.ok_or_else(|| refuse(if *ties { "`a`, `b` or `tie`" } else { "`a` or `b`" }))?;
                Ok(Answer::Preference(choice, self.read_strength(choice, strength, *levels)?))
            }
            Kind::Scale { min, max, .. } => whole_number(&word)
                .filter(|value| (min..=max).contains(&value))
                .map(Answer::Scale)
                .ok_or_else(|| refuse(&format!("a whole number from {min} to {max}"))),
            Kind::YesNo => match word.as_str() {
                "yes" | "true" => Ok(Answer::YesNo(true)),
                "no" | "false" => Ok(Answer::YesNo(false)),
                _ => Err(refuse("`yes` or `no`")),
            },
            Kind::Checklist if word == "none" => Ok(Answer::Checklist(Vec::new())),
            Kind::Checklist => {
                let met: Vec<&str> = cell.split(';').map(str::trim).collect();
                if let Some(unknown) = met.iter().find(|id| checklist.iter().all(|c| c.id != **id)) {
                    return Err(format!(
                        "{} is not on this dialogue's checklist. Join its criteria's ids with `;`, or write `none`.",
                        quoted(unknown)
                    ));
                }
                let in_order = checklist.iter().filter(|c| met.contains(&c.id.as_str()));
                Ok(Answer::Checklist(in_order.map(|c| c.id.clone()).collect()))
            }
            Kind::Text => Ok(Answer::Text(cell.to_owned())),
        }
    }

    fn read_strength(&self, choice: Choice, cell: &str, levels: Option<u8>) -> Result<Option<u8>, String> {
        match levels {
            _ if cell.trim().is_empty() => Ok(None),
            None => Err(format!("`{}` has no strength. Leave the strength empty.", self.id)),
            Some(_) if choice == Choice::Tie => Err("A tie has no strength. Leave the strength empty.".into()),
            Some(levels) => whole_number(cell)
                .and_then(|level| u8::try_from(level).ok())
                .filter(|level| (1..=levels).contains(level))
                .map(Some)
                .ok_or_else(|| format!("{} is no strength. Use a whole number from 1 to {levels}.", quoted(cell))),
        }
    }
}

/// Spreadsheets and pandas write 4 as `4.0`, or as `4,0`.
fn whole_number(cell: &str) -> Option<i32> {
    match cell.trim().split_once(['.', ',']) {
        Some((whole, "0" | "00")) => whole.parse().ok(),
        Some(_) => None,
        None => cell.trim().parse().ok(),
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
    pub ties: Option<bool>,
    pub strength: Option<u8>,
    pub min: Option<i32>,
    pub max: Option<i32>,
    pub anchors: Option<Vec<String>>,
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
            ties: self.ties.or(base.ties),
            strength: self.strength.or(base.strength),
            anchors: self.anchors.or(base.anchors.filter(|_| self.min.is_none() && self.max.is_none())),
            min: self.min.or(base.min),
            max: self.max.or(base.max),
        }
    }

    fn take_kind(&mut self) -> Result<Kind, &'static str> {
        let kind = match self.kind.ok_or("It has no `kind`. Add one, such as \"preference\" or \"text\".")? {
            KindName::Preference => {
                let strength = self.strength.take().filter(|&levels| levels > 0);
                if strength.is_some_and(|levels| !(2..=9).contains(&levels)) {
                    return Err("Give `strength` from 2 to 9 levels, or 0 for none.");
                }
                Kind::Preference { ties: self.ties.take().unwrap_or(true), strength }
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
                Kind::Scale { min, max, anchors }
            }
            KindName::YesNo => Kind::YesNo,
            KindName::Checklist => Kind::Checklist,
            KindName::Text => Kind::Text,
        };
        if self.ties.is_some() || self.strength.is_some() {
            return Err("Only a preference has `ties` and `strength`. Remove them.");
        }
        if self.min.is_some() || self.max.is_some() || self.anchors.is_some() {
            return Err("Only a scale has `min`, `max` and `anchors`. Remove them.");
        }
        Ok(kind)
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
        Ok(Self {
            kind: entry.take_kind().map_err(fault)?,
            prompt: filled(entry.prompt).ok_or_else(|| fault("It has no `prompt`. Write what raters are asked."))?,
            help: filled(entry.help),
            group: filled(entry.group),
            required: entry.required.unwrap_or(true),
            judges_only: entry.judges_only.unwrap_or(false),
            id,
        })
    }
}

impl From<Question> for QuestionEntry {
    fn from(question: Question) -> Self {
        let common = Self {
            id: question.id,
            kind: Some(question.kind.name()),
            prompt: Some(question.prompt),
            help: question.help,
            group: question.group,
            required: (!question.required).then_some(false),
            judges_only: question.judges_only.then_some(true),
            ..Self::default()
        };
        match question.kind {
            Kind::Preference { ties, strength } => Self { ties: Some(ties), strength, ..common },
            Kind::Scale { min, max, anchors } => {
                let anchors = (!anchors.is_empty()).then_some(anchors);
                Self { min: Some(min), max: Some(max), anchors, ..common }
            }
            Kind::YesNo | Kind::Checklist | Kind::Text => common,
        }
    }
}
