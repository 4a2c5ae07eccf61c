//! Answers as files spell them.

use super::{Answer, Choice, QuestionKind, options};
use crate::base::prose::quoted;
use crate::study::{Criterion, Question};

/// What sort of thing a kind's answers are in a file, which decides how an import tidies them.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    /// One of the item's replies, by any of its names, or a tie.
    Reply,
    Number,
    Word,
    /// One or more of the question's options.
    Options,
    /// Ids or free text, which are taken as they stand.
    Verbatim,
}

/// An answer that a file's unclear spelling could stand for.
#[derive(PartialEq)]
pub struct Meaning {
    pub word: String,
    pub label: String,
}

impl Meaning {
    pub fn new(word: impl ToString, label: impl ToString) -> Self {
        Self { word: word.to_string(), label: label.to_string() }
    }
}

impl QuestionKind {
    pub fn spelling(&self) -> Spelling {
        match self {
            Self::Preference { .. } => Spelling::Reply,
            Self::Scale { .. } => Spelling::Number,
            Self::YesNo => Spelling::Word,
            Self::Choice { .. } => Spelling::Options,
            Self::Checklist | Self::Text => Spelling::Verbatim,
        }
    }

    /// What the user is offered when they are asked what a spelling stands for.
    pub fn meanings(&self) -> Vec<Meaning> {
        match self {
            Self::Preference { .. } => vec![
                Meaning::new("a", "Reply a"),
                Meaning::new("b", "Reply b"),
                Meaning::new("tie", "A tie"),
                Meaning::new("first", "The reply that was shown first"),
                Meaning::new("second", "The reply that was shown second"),
            ],
            Self::Scale { min, max, .. } => (*min..=*max).map(|point| Meaning::new(point, point)).collect(),
            Self::YesNo => vec![Meaning::new("yes", "Yes"), Meaning::new("no", "No")],
            Self::Choice { multiple, options } => {
                let none = multiple.then(|| Meaning::new(options::NONE, "None of the options"));
                options.iter().map(|option| Meaning::new(&option.id, &option.label)).chain(none).collect()
            }
            Self::Checklist | Self::Text => Vec::new(),
        }
    }
}

impl Question {
    /// Reads an answer as files spell it. The error says which answers the question takes.
    pub fn read(&self, cell: &str, strength: &str, checklist: &[Criterion]) -> Result<Answer, String> {
        let word = cell.trim().to_lowercase();
        let refuse = |takes: &str| format!("{} is no answer to `{}`. Use {takes}.", quoted(cell), self.id);
        match &self.kind {
            QuestionKind::Preference { ties, strength: levels } => {
                let choice = word.parse().ok().filter(|choice| *ties || *choice != Choice::Tie);
                let choice = choice.ok_or_else(|| refuse(if *ties { "`a`, `b` or `tie`" } else { "`a` or `b`" }))?;
                Ok(Answer::Preference(choice, self.read_strength(choice, strength, *levels)?))
            }
            QuestionKind::Scale { min, max, .. } => whole_number(&word)
                .filter(|value| (min..=max).contains(&value))
                .map(Answer::Scale)
                .ok_or_else(|| refuse(&format!("a whole number from {min} to {max}"))),
            QuestionKind::YesNo => match word.as_str() {
                "yes" | "true" => Ok(Answer::YesNo(true)),
                "no" | "false" => Ok(Answer::YesNo(false)),
                _ => Err(refuse("`yes` or `no`")),
            },
            QuestionKind::Checklist if word == "none" => Ok(Answer::Checklist(Vec::new())),
            QuestionKind::Checklist => {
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
            QuestionKind::Choice { multiple, options } => options::read(options, *multiple, cell)
                .map(Answer::Chosen)
                .map_err(|why| format!("{} is no answer to `{}`. {why}", quoted(cell), self.id)),
            QuestionKind::Text => Ok(Answer::Text(cell.to_owned())),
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

/// The whole number in a cell. Spreadsheets and pandas write 4 as `4.0`, or as `4,0`.
fn whole_number(cell: &str) -> Option<i32> {
    match cell.trim().split_once(['.', ',']) {
        Some((whole, "0" | "00")) => whole.parse().ok(),
        Some(_) => None,
        None => cell.trim().parse().ok(),
    }
}
