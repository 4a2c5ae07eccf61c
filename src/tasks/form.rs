//! What a participant sends about an item, whatever their task: the answers that its fields stand for, and the way back.

use std::collections::BTreeMap;

use super::writing::form::Insertions;
use super::{rating, writing};
use crate::base::fields::Fields;
use crate::queue::assignments::Assignment;
use crate::study::kinds::form::Fault;
use crate::study::{Answers, Definition, Task};

/// What is wrong in a form, by question id.
pub type Faults = BTreeMap<String, Fault>;

/// The answers of a form that has no fault.
pub struct MarkedAnswers {
    pub answers: Answers,
    /// The share of the expected answers that were given. Strengths and written answers are not marked.
    pub correct: Option<f64>,
    /// How a written reply came into its box, if a script counted that.
    pub insertions: Option<Insertions>,
}

pub fn read(definition: &Definition, assignment: &Assignment, form: &Fields) -> Result<MarkedAnswers, Faults> {
    match definition.task() {
        Task::Rate(_) => rating::form::read(definition, assignment, form),
        Task::Write(rules) => writing::form::read(rules, form),
    }
}

/// The fields that would give these answers.
pub fn fields_of(definition: &Definition, assignment: &Assignment, answers: &Answers) -> Fields {
    match definition.task() {
        Task::Rate(_) => rating::form::fields_of(definition, answers, rating::form::screen_of(assignment)),
        Task::Write(_) => writing::form::fields_of(answers),
    }
}

/// The texts in a form, to hand back if it cannot be stored.
pub fn written(definition: &Definition, form: &Fields) -> Vec<String> {
    match definition.task() {
        Task::Rate(_) => definition
            .rater_questions()
            .filter_map(|question| crate::study::kinds::form::written(question, form))
            .collect(),
        Task::Write(_) => vec![form.text(writing::form::REPLY)],
    }
}
