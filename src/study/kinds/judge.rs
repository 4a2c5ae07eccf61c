//! What a judge is told that each kind takes, and reading what it answers.

use serde_json::{Value, json};

use super::form::{Screen, numbered};
use super::{Answer, AnswerOption, Choice, QuestionKind, ScreenChoice};
use crate::study::Question;

/// A key of the verdict, with what it takes in words and as a JSON schema.
pub struct VerdictKey {
    pub name: String,
    pub takes: String,
    pub schema: Value,
}

fn one_of_words(words: &[&str]) -> Value {
    json!({"type": "string", "enum": words})
}

fn one_of_numbers(from: i64, to: i64) -> Value {
    json!({"type": "integer", "enum": Vec::from_iter(from..=to)})
}

/// The keys that answer this question, on an item with this many criteria.
pub fn keys(question: &Question, criteria: usize) -> impl Iterator<Item = VerdictKey> + use<> {
    let key = |takes: &str, schema| VerdictKey { name: question.id.clone(), takes: takes.to_owned(), schema };
    let answer = match question.kind {
        QuestionKind::Preference { ties: true, .. } => {
            key(r#""first" or "second" for that reply, or "tie""#, one_of_words(&["first", "second", "tie"]))
        }
        QuestionKind::Preference { ties: false, .. } => {
            key(r#""first" or "second" for that reply; there is no tie"#, one_of_words(&["first", "second"]))
        }
        QuestionKind::Scale { min, max, .. } => {
            key(&format!("a whole number from {min} to {max}"), one_of_numbers(min.into(), max.into()))
        }
        QuestionKind::YesNo => key(r#""yes" or "no""#, one_of_words(&["yes", "no"])),
        QuestionKind::Checklist => key(
            "a list of the numbers of the criteria that the reply meets, or [] for none",
            json!({"type": "array", "items": one_of_numbers(1, criteria as i64)}),
        ),
        QuestionKind::Choice { multiple, ref options } => {
            let one = one_of_words(&Vec::from_iter(options.iter().map(|option| option.id.as_str())));
            match multiple {
                true => key(
                    "a list of the ids of the options that apply, or [] for none",
                    json!({"type": "array", "items": one}),
                ),
                false => key("the id of one option", one),
            }
        }
        QuestionKind::Text => key("a short text", json!({"type": "string"})),
    };
    let for_a_tie = if question.kind.allows_tie() { "; 1 for a tie" } else { "" };
    let strength = question.kind.strength_levels().map(|levels| VerdictKey {
        name: format!("{}.strength", question.id),
        takes: format!("by how much, from 1 (slightly) to {levels} (much){for_a_tie}"),
        schema: one_of_numbers(1, levels.into()),
    });
    [answer].into_iter().chain(strength)
}

/// The lines of a prompt that say what a kind's options mean.
pub fn option_lines(kind: &QuestionKind) -> Vec<String> {
    match kind {
        QuestionKind::Scale { min, max, anchors } => {
            (*min..=*max).zip(anchors).map(|(point, anchor)| format!("{point} = {anchor}")).collect()
        }
        QuestionKind::Choice { options, .. } => {
            let help = |option: &AnswerOption| option.help.as_ref().map(|help| format!(": {help}")).unwrap_or_default();
            options.iter().map(|option| format!("\"{}\" = {}{}", option.id, option.label, help(option))).collect()
        }
        QuestionKind::Preference { .. } | QuestionKind::YesNo | QuestionKind::Checklist | QuestionKind::Text => {
            Vec::new()
        }
    }
}

/// The judge's answer, if it is one that the question takes.
pub fn read(question: &Question, given: &Value, strength: &Value, screen: Screen<'_>) -> Option<Answer> {
    let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let checklist = screen.checklist;
    let answer = match question.kind {
        QuestionKind::Preference { strength: levels, .. } => {
            let choice = given.as_str()?.parse::<ScreenChoice>().ok()?.unblind(screen.shown_first);
            let has_strength = levels.is_some() && choice != Choice::Tie && !strength.is_null();
            let strength = if has_strength { cell(strength) } else { String::new() };
            question.read(choice.as_str(), &strength, checklist)
        }
        QuestionKind::Checklist => {
            let id = |number: &Value| Some(numbered(checklist, &cell(number))?.id.as_str());
            let met: Vec<&str> = given.as_array()?.iter().map(id).collect::<Option<_>>()?;
            let met = if met.is_empty() { "none".into() } else { met.join(";") };
            question.read(&met, "", checklist)
        }
        QuestionKind::Choice { .. } => match given.as_array().filter(|list| !list.is_empty()) {
            Some(list) => question.read(&Vec::from_iter(list.iter().map(cell)).join(";"), "", checklist),
            None => question.read(&cell(given), "", checklist),
        },
        QuestionKind::Text => question.read(&given.as_str()?.replace('\0', "\u{fffd}"), "", checklist),
        QuestionKind::Scale { .. } | QuestionKind::YesNo => question.read(&cell(given), "", checklist),
    };
    answer.ok()
}
