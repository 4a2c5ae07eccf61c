//! The rater's pages. They are given a study's title and questions, never the study itself.

mod consent;
mod extract;
mod instructions;
pub mod item;
mod my_data;
mod prolific;
mod rate;
mod steps;

use super::Routes;
use crate::study::Study;

pub fn routes() -> Routes {
    [steps::routes(), rate::routes(), instructions::routes(), consent::routes(), my_data::routes(), prolific::routes()]
        .into_iter()
        .collect()
}

/// All that a rater's page knows of its study.
pub struct Heading {
    pub slug: String,
    pub title: String,
    pub synthetic: bool,
    /// Markdown.
    pub support: String,
    /// A coordinator is looking at the page, and nothing on it is stored.
    pub preview: bool,
}

impl From<&Study> for Heading {
    fn from(study: &Study) -> Self {
        Self {
            slug: study.slug().to_owned(),
            title: study.title().to_owned(),
            synthetic: study.definition.synthetic,
            support: study.definition.support.trim().to_owned(),
            preview: false,
        }
    }
}
