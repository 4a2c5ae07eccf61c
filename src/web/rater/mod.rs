//! The rater's pages. They are given a study's title and questions, never the study itself.

mod consent;
pub mod item;
mod my_data;
mod steps;

use super::Routes;
use crate::studies::Study;

pub fn routes() -> Routes {
    [steps::routes(), consent::routes(), my_data::routes()].into_iter().collect()
}

/// All that a rater's page knows of its study.
pub struct Heading {
    pub slug: String,
    pub title: String,
    pub synthetic: bool,
    pub has_instructions: bool,
    /// A coordinator is looking at the page, and nothing on it is stored.
    pub preview: bool,
}

impl From<&Study> for Heading {
    fn from(study: &Study) -> Self {
        Self {
            slug: study.slug().to_owned(),
            title: study.title().to_owned(),
            synthetic: study.definition.synthetic,
            has_instructions: !study.definition.instructions.trim().is_empty(),
            preview: false,
        }
    }
}
