//! The rating page.

use askama::Template;
use askama_web::WebTemplate;

use super::Heading;
use crate::corpus::Speaker;
use crate::fields::Fields;
use crate::rating::form::{Fault, Faults, LONGEST_TEXT};
use crate::rating::view::BlindItem;
use crate::studies::{Kind, Question, Study};
use crate::web::frame::Frame;

#[derive(Template, WebTemplate)]
#[template(path = "rater/item.html")]
pub struct ItemPage {
    pub frame: Frame,
    pub heading: Heading,
    pub item: BlindItem,
    pub questions: Vec<Question>,
    /// Items rated so far, and expected in all.
    pub rated: i32,
    pub expected: Option<i32>,
    /// A refused form, with what was wrong in it.
    pub sent: Fields,
    pub faults: Faults,
}

impl ItemPage {
    pub fn new(frame: Frame, study: &Study, item: BlindItem) -> Self {
        Self {
            frame,
            heading: study.into(),
            item,
            questions: study.definition.rater_questions().cloned().collect(),
            rated: 0,
            expected: None,
            sent: Fields::default(),
            faults: Faults::new(),
        }
    }

    fn fault(&self, question: &Question) -> Option<String> {
        Some(match self.faults.get(&question.id)? {
            Fault::Unanswered => "Please answer this.".into(),
            Fault::NoStrength => "Please also say by how much.".into(),
            Fault::NotAnOption => "That is not one of the options. Please choose again.".into(),
            Fault::NoneAndSome => "Tick what the reply does, or “None of these”, but not both.".into(),
            Fault::TooLong => format!("Please shorten this to {LONGEST_TEXT} characters."),
            Fault::Nul => "This holds an invisible character that cannot be stored. Please type it afresh.".into(),
        })
    }
}
