//! An item's page, for rating or for writing, and the feedback that follows a practice item.

use askama::Template;
use askama_web::WebTemplate;

use super::Heading;
use crate::base::fields::Fields;
use crate::base::language::Language;
use crate::study::kinds::form::{self, Fault, LONGEST_TEXT};
use crate::study::writing::WritingRules;
use crate::study::{Question, QuestionKind, Study, Task, translation};
use crate::tasks::correction;
use crate::tasks::flags::{LONGEST_NOTE, Reason};
use crate::tasks::form::Faults;
use crate::tasks::rating::feedback::Feedback;
use crate::tasks::view::{BlindItem, ShownRole};
use crate::tasks::visit::Visit;
use crate::tasks::writing::form::REPLY;
use crate::web::frame::Frame;

/// An item, and what is asked about it.
pub struct Stage {
    pub item: BlindItem,
    pub questions: Vec<Question>,
    pub markdown: bool,
    pub task: Task,
}

impl Stage {
    pub fn new(study: &Study, item: BlindItem, language: Language) -> Self {
        Self {
            item,
            questions: study
                .definition
                .rater_questions()
                .map(|question| translation::question(question, language))
                .collect(),
            markdown: study.definition.markdown,
            task: study.definition.task(),
        }
    }

    fn allows_a_tie(&self) -> bool {
        self.questions.iter().any(|question| question.kind.allows_tie())
    }

    fn is_all_options(&self) -> bool {
        self.questions.iter().all(|question| question.is_text() || !question.kind.options().is_empty())
    }

    /// The answer that these fields give to a question, in the words of the form. Written answers are left out.
    fn spell(&self, frame: &Frame, question: &Question, fields: &Fields) -> String {
        form::in_words(question, fields, &self.item.criteria, frame.language)
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "rater/item.html")]
pub struct ItemPage {
    pub frame: Frame,
    pub heading: Heading,
    pub stage: Stage,
    /// Items rated so far, and expected in all.
    pub rated: i32,
    pub expected: Option<i32>,
    pub break_due: bool,
    pub may_correct: bool,
    /// The item is the one that was rated last.
    pub correcting: bool,
    /// The item is an earlier one, whose answers were never sent.
    pub late: bool,
    /// A Prolific rater's skips that are left, if a skip of this item counts.
    pub skips_left: Option<i32>,
    /// A refused form, with what was wrong in it, or the answers to correct.
    pub sent: Fields,
    pub faults: Faults,
}

impl ItemPage {
    pub fn new(frame: Frame, study: &Study, item: BlindItem) -> Self {
        Self {
            stage: Stage::new(study, item, frame.language),
            frame: Frame { writes: study.definition.task().is_writing(), ..frame },
            heading: study.into(),
            rated: 0,
            expected: None,
            break_due: false,
            may_correct: false,
            correcting: false,
            late: false,
            skips_left: None,
            sent: Fields::default(),
            faults: Faults::new(),
        }
    }

    /// The item that this rater is to rate next.
    pub fn next(frame: Frame, visit: &Visit, item: BlindItem, expected: Option<i32>) -> Self {
        Self {
            rated: visit.participant.items_done,
            expected,
            skips_left: visit.participant.skips_left.filter(|_| item.skip_counts),
            break_due: visit.participant.break_due(&visit.study),
            may_correct: correction::is_offered(&visit.participant),
            ..Self::new(frame, &visit.study, item)
        }
    }

    /// Whether a skip that counts would end their part.
    fn is_out_of_skips(&self) -> bool {
        self.skips_left.is_some_and(|left| left <= 0)
    }

    fn position(&self, total: &i32) -> String {
        self.frame.language.say_with("position", [("n", (self.rated + 1).into()), ("total", total.into())])
    }

    fn fault(&self, question: &Question) -> Option<String> {
        self.fault_in(&question.id)
    }

    /// What the page says beside its buttons, of a form that was refused.
    fn trouble(&self) -> String {
        self.fault_in(REPLY).filter(|_| self.frame.writes).unwrap_or_else(|| self.frame.t("not-saved"))
    }

    /// A sentence on the word limits, if there are any.
    fn limits(&self) -> String {
        let Task::Write(WritingRules { min_words, max_words, .. }) = self.stage.task else { return String::new() };
        let key = match (min_words, max_words) {
            (..=1, None) => return String::new(),
            (..=1, Some(_)) => "write-limit-most",
            (_, None) => "write-limit-least",
            (_, Some(_)) => "write-limit-both",
        };
        self.frame.language.say_with(key, [("min", min_words.into()), ("max", max_words.unwrap_or(0).into())])
    }

    /// `words` may be a placeholder, for the script to fill.
    fn outside_limits(&self, words: impl ToString) -> String {
        let variables = [("limits", self.limits().into()), ("n", words.to_string().into())];
        self.frame.language.say_with("write-outside-limits", variables)
    }

    fn fault_in(&self, field: &str) -> Option<String> {
        let key = match self.faults.get(field)? {
            Fault::Words(0) => "write-empty",
            Fault::Words(words) => return Some(self.outside_limits(words)),
            Fault::Unanswered => "fault-unanswered",
            Fault::NoStrength => "fault-no-strength",
            Fault::NotAnOption => "fault-not-an-option",
            Fault::NoneAndSome => "fault-none-and-some",
            Fault::TooLong => "fault-too-long",
            Fault::Nul => "fault-nul",
        };
        Some(self.frame.n(key, LONGEST_TEXT))
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "rater/feedback.html")]
pub struct FeedbackPage {
    pub frame: Frame,
    pub heading: Heading,
    pub stage: Stage,
    pub feedback: Feedback,
}
