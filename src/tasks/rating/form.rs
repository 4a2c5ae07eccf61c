//! The rating form as a whole: the answers that its fields stand for, and the way back.

use crate::base::fields::Fields;
use crate::queue::assignments::Assignment;
use crate::study::kinds::form::{Fault, Screen};
use crate::study::{Answers, Definition};
use crate::tasks::form::{Faults, MarkedAnswers};

pub fn screen_of(assignment: &Assignment) -> Screen<'_> {
    Screen { shown_first: assignment.shown_first, checklist: &assignment.checklist }
}

/// Reads every question that raters are asked, or says what is wrong with each.
pub fn read(definition: &Definition, assignment: &Assignment, form: &Fields) -> Result<MarkedAnswers, Faults> {
    let mut answers = Answers::new();
    let mut faults = Faults::new();
    for question in definition.rater_questions() {
        let is_asked = !question.kind.name().needs_checklist() || !assignment.checklist.is_empty();
        match screen_of(assignment).read(question, form) {
            Ok(Some(answer)) => drop(answers.insert(question.id.clone(), answer)),
            Ok(None) if question.required && is_asked => drop(faults.insert(question.id.clone(), Fault::Unanswered)),
            Ok(None) => {}
            Err(fault) => drop(faults.insert(question.id.clone(), fault)),
        }
    }
    if !faults.is_empty() {
        return Err(faults);
    }
    let correct = assignment.expected.as_ref().and_then(|expected| share_correct(definition, expected, &answers));
    Ok(MarkedAnswers { answers, correct, insertions: None })
}

fn share_correct(definition: &Definition, expected: &Answers, given: &Answers) -> Option<f64> {
    let mark = |id: &String| expected.get(id).map(|wanted| given.get(id).map_or(0.0, |given| given.credit(wanted)));
    let marks: Vec<f64> = definition.marked_questions().iter().filter_map(mark).collect();
    (!marks.is_empty()).then(|| marks.iter().sum::<f64>() / marks.len() as f64)
}

/// The fields that would give these answers.
pub fn fields_of(definition: &Definition, answers: &Answers, screen: Screen<'_>) -> Fields {
    let answered = definition.rater_questions().filter_map(|question| Some((question, answers.get(&question.id)?)));
    Fields(answered.flat_map(|(question, answer)| screen.fields(question, answer).0).collect())
}
