//! Answers as the fields of the rating form, which hold places on the screen and no imported id.

use super::{Answer, Choice, QuestionKind, ScreenChoice, Side};
use crate::base::fields::Fields;
use crate::base::language::Language;
use crate::study::{Criterion, Question};

pub const LONGEST_TEXT: usize = 10_000;

/// What is wrong with the answer to one question.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// A written reply has so many words, which is outside the study's limits.
    Words(usize),
    Unanswered,
    NoStrength,
    NotAnOption,
    NoneAndSome,
    TooLong,
    Nul,
}

/// How an item stood on a screen, which gives each field's value its meaning.
#[derive(Clone, Copy)]
pub struct Screen<'a> {
    pub shown_first: Side,
    pub checklist: &'a [Criterion],
}

/// The entry that a number from 1 stands for. Pages and prompts number the criteria, whose ids come from a file.
pub(super) fn numbered<'a, T>(list: &'a [T], number: &str) -> Option<&'a T> {
    list.get(number.parse::<usize>().ok()?.checked_sub(1)?)
}

impl Screen<'_> {
    /// The answer that the fields give to this question, if they give one.
    pub fn read(self, question: &Question, fields: &Fields) -> Result<Option<Answer>, Fault> {
        let name = format!("q.{}", question.id);
        let sent = fields.get(&name);
        if sent.trim().is_empty() {
            return Ok(None);
        }
        let ticks_none = || match fields.all(&name).count() {
            1 => Ok(Vec::new()),
            _ => Err(Fault::NoneAndSome),
        };
        let answer = match question.kind {
            QuestionKind::Preference { strength: levels, .. } => {
                let choice = sent.parse::<ScreenChoice>().map_err(|_| Fault::NotAnOption)?.unblind(self.shown_first);
                let has_strength = levels.is_some() && choice != Choice::Tie;
                let strength = if has_strength { fields.get(&format!("{name}.strength")) } else { "" };
                if has_strength && strength.trim().is_empty() {
                    return Err(Fault::NoStrength);
                }
                question.read(choice.as_str(), strength, self.checklist)
            }
            QuestionKind::Choice { multiple: true, .. } if fields.has(&name, "none") => {
                Ok(Answer::Chosen(ticks_none()?))
            }
            QuestionKind::Choice { .. } => question.read(&Vec::from_iter(fields.all(&name)).join(";"), "", &[]),
            QuestionKind::Checklist if fields.has(&name, "none") => Ok(Answer::Checklist(ticks_none()?)),
            QuestionKind::Checklist => {
                let id = |number| Some(numbered(self.checklist, number)?.id.as_str());
                let met: Vec<&str> = fields.all(&name).map(id).collect::<Option<_>>().ok_or(Fault::NotAnOption)?;
                question.read(&met.join(";"), "", self.checklist)
            }
            QuestionKind::Text if sent.contains('\0') => return Err(Fault::Nul),
            QuestionKind::Text => match fields.text(&name) {
                text if text.chars().count() > LONGEST_TEXT => return Err(Fault::TooLong),
                text => Ok(Answer::Text(text)),
            },
            QuestionKind::Scale { .. } | QuestionKind::YesNo => question.read(sent, "", self.checklist),
        };
        answer.map(Some).map_err(|_| Fault::NotAnOption)
    }

    /// The fields that would give this answer.
    pub fn fields(self, question: &Question, answer: &Answer) -> Fields {
        let name = format!("q.{}", question.id);
        let values = match answer {
            Answer::Preference(choice, _) => vec![choice.on_screen(self.shown_first).to_string()],
            Answer::Checklist(met) if !met.is_empty() => {
                let ticked = self.checklist.iter().enumerate().filter(|(_, criterion)| met.contains(&criterion.id));
                ticked.map(|(index, _)| (index + 1).to_string()).collect()
            }
            Answer::Chosen(ids) if !ids.is_empty() => ids.clone(),
            Answer::Checklist(_)
            | Answer::Chosen(_)
            | Answer::Scale(_)
            | Answer::YesNo(_)
            | Answer::Text(_)
            | Answer::Unparsed => {
                vec![answer.cell()]
            }
        };
        let strength = answer.strength().map(|level| (format!("{name}.strength"), level.to_string()));
        Fields(values.into_iter().map(|value| (name.clone(), value)).chain(strength).collect())
    }
}

/// The answer that these fields give to a question, in the words of the form. Written answers are left out.
pub fn in_words(question: &Question, fields: &Fields, criteria: &[String], language: Language) -> String {
    let name = format!("q.{}", question.id);
    let words = fields.all(&name).filter_map(|value| match question.kind {
        QuestionKind::Text => None,
        QuestionKind::Scale { .. } => Some(value.to_owned()),
        QuestionKind::Checklist if value != "none" => numbered(criteria, value).cloned(),
        QuestionKind::Choice { ref options, .. } if value != "none" => {
            options.iter().find(|option| option.id == value).map(|option| option.label.clone())
        }
        QuestionKind::Checklist
        | QuestionKind::Choice { .. }
        | QuestionKind::Preference { .. }
        | QuestionKind::YesNo => Some(language.say(&format!("option-{value}"))),
    });
    words.collect::<Vec<_>>().join("; ")
}

/// What was typed for a question, if it takes a written answer.
pub fn written(question: &Question, fields: &Fields) -> Option<String> {
    match question.kind {
        QuestionKind::Text => fields.filled(&format!("q.{}", question.id)),
        QuestionKind::Preference { .. }
        | QuestionKind::Scale { .. }
        | QuestionKind::YesNo
        | QuestionKind::Choice { .. }
        | QuestionKind::Checklist => None,
    }
}
