//! The fields of the rating form, and the answers they stand for.

use std::collections::BTreeMap;

use uuid::Uuid;

use crate::corpus::{Criterion, ItemRole};
use crate::fields::Fields;
use crate::studies::{Answer, Answers, Choice, Definition, Kind, Question, ScreenChoice, Side};

pub const LONGEST_TEXT: usize = 10_000;

/// What is wrong with the answer to one question.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Unanswered,
    NoStrength,
    NotAnOption,
    NoneAndSome,
    TooLong,
    Nul,
}

/// By question id.
pub type Faults = BTreeMap<String, Fault>;

/// What it takes to read the form of one assignment. No page can look inside it.
pub struct Key {
    pub(super) assignment: Uuid,
    pub(super) role: ItemRole,
    pub(super) shown_first: Side,
    pub(super) checklist: Vec<Criterion>,
    pub(super) expected: Option<Answers>,
}

pub struct Marked {
    pub answers: Answers,
    /// The share of the expected answers that were given. Strengths and written answers are not marked.
    pub correct: Option<f64>,
}

impl Key {
    /// Reads every question that raters are asked, or says what is wrong with each.
    pub fn read(&self, definition: &Definition, fields: &Fields) -> Result<Marked, Faults> {
        let (mut answers, mut faults) = (Answers::new(), Faults::new());
        for question in definition.rater_questions() {
            let needed = question.required && (question.kind != Kind::Checklist || !self.checklist.is_empty());
            match read_one(question, fields, self.shown_first, &self.checklist) {
                Ok(Some(answer)) => drop(answers.insert(question.id.clone(), answer)),
                Ok(None) if needed => drop(faults.insert(question.id.clone(), Fault::Unanswered)),
                Ok(None) => {}
                Err(fault) => drop(faults.insert(question.id.clone(), fault)),
            }
        }
        if faults.is_empty() { Ok(Marked { correct: self.mark(definition, &answers), answers }) } else { Err(faults) }
    }

    fn mark(&self, definition: &Definition, given: &Answers) -> Option<f64> {
        let expected = self.expected.as_ref()?;
        let is_right = |id: &String| Some(Some(expected.get(id)?.cell()) == given.get(id).map(Answer::cell));
        let right: Vec<bool> = definition.marked_questions().iter().filter_map(is_right).collect();
        (!right.is_empty()).then(|| right.iter().filter(|right| **right).count() as f64 / right.len() as f64)
    }
}

/// The fields that would give these answers. They hold places on the screen, and no imported id.
pub fn fields_of(definition: &Definition, answers: &Answers, shown_first: Side, checklist: &[Criterion]) -> Fields {
    let mut fields = Vec::new();
    for (question, answer) in definition.rater_questions().filter_map(|q| Some((q, answers.get(&q.id)?))) {
        let name = format!("q.{}", question.id);
        let values = match answer {
            Answer::Preference(choice, _) => vec![choice.on_screen(shown_first).to_string()],
            Answer::Checklist(met) if !met.is_empty() => (1..)
                .zip(checklist)
                .filter(|(_, criterion)| met.contains(&criterion.id))
                .map(|(n, _): (u32, _)| n.to_string())
                .collect(),
            other => vec![other.cell()],
        };
        fields.extend(values.into_iter().map(|value| (name.clone(), value)));
        fields.extend(answer.strength().map(|level| (format!("{name}.strength"), level.to_string())));
    }
    Fields(fields)
}

fn read_one(
    question: &Question,
    fields: &Fields,
    shown_first: Side,
    checklist: &[Criterion],
) -> Result<Option<Answer>, Fault> {
    let name = format!("q.{}", question.id);
    let sent = fields.get(&name);
    if sent.trim().is_empty() {
        return Ok(None);
    }
    let answer = match question.kind {
        Kind::Preference { strength: levels, .. } => {
            let choice = sent.parse::<ScreenChoice>().map_err(|_| Fault::NotAnOption)?.unblind(shown_first);
            let has_strength = levels.is_some() && choice != Choice::Tie;
            let strength = if has_strength { fields.get(&format!("{name}.strength")) } else { "" };
            if has_strength && strength.trim().is_empty() {
                return Err(Fault::NoStrength);
            }
            question.read(choice.as_str(), strength, checklist)
        }
        Kind::Checklist if fields.has(&name, "none") => match fields.all(&name).count() {
            1 => Ok(Answer::Checklist(Vec::new())),
            _ => return Err(Fault::NoneAndSome),
        },
        // The page numbers the criteria, because their ids come from the imported file.
        Kind::Checklist => {
            let id = |number: &str| Some(checklist.get(number.parse::<usize>().ok()?.checked_sub(1)?)?.id.as_str());
            let met: Vec<&str> = fields.all(&name).map(id).collect::<Option<_>>().ok_or(Fault::NotAnOption)?;
            question.read(&met.join(";"), "", checklist)
        }
        Kind::Text if sent.contains('\0') => return Err(Fault::Nul),
        Kind::Text => match fields.text(&name) {
            text if text.chars().count() > LONGEST_TEXT => return Err(Fault::TooLong),
            text => Ok(Answer::Text(text)),
        },
        Kind::Scale { .. } | Kind::YesNo => question.read(sent, "", checklist),
    };
    answer.map(Some).map_err(|_| Fault::NotAnOption)
}
