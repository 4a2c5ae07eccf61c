//! The fields of the rating form, and the answers they stand for.

use std::collections::BTreeMap;

use uuid::Uuid;

use crate::base::fields::Fields;
use crate::study::kinds::form::{Fault, Screen};
use crate::study::{Answer, Answers, Criterion, Definition, ItemRole, Side};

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
        let mut answers = Answers::new();
        let mut faults = Faults::new();
        for question in definition.rater_questions() {
            let needed = question.required && (!question.kind.name().needs_checklist() || !self.checklist.is_empty());
            match (Screen { shown_first: self.shown_first, checklist: &self.checklist }).read(question, fields) {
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
    let screen = Screen { shown_first, checklist };
    let answered = definition.rater_questions().filter_map(|question| Some((question, answers.get(&question.id)?)));
    Fields(answered.flat_map(|(question, answer)| screen.fields(question, answer).0).collect())
}
