//! The instructions, with the content warning and the topics to opt out of.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use super::Heading;
use super::extract::{Rater, path_of};
use crate::base::markdown;
use crate::study::kinds::KeyHint;
use crate::tasks::choices;
use crate::tasks::visit::Visit;
use crate::web::extract::Posted;
use crate::web::frame::{Frame, Translated, see_other};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/instructions", page).post("/studies/{slug}/instructions", read)
}

#[derive(Template, WebTemplate)]
#[template(path = "rater/instructions.html")]
pub struct InstructionsPage {
    frame: Frame,
    heading: Heading,
    html: String,
    warning_html: String,
    /// Each topic's label, and whether the rater has opted out of it.
    topics: Vec<(String, bool)>,
    keys: Vec<KeyHint>,
    version: i32,
    changed: bool,
}

pub async fn page(Rater(visit): Rater, Translated(frame): Translated) -> InstructionsPage {
    let Visit { study, participant: rater, .. } = visit;
    let definition = &study.definition;
    InstructionsPage {
        frame,
        heading: Heading::from(&study),
        html: markdown::to_html(&definition.instructions),
        warning_html: markdown::to_html(&definition.content_warning),
        topics: definition.topics.iter().map(|t| (t.label.clone(), rater.opt_outs.contains(&t.pattern()))).collect(),
        keys: definition.rater_questions().flat_map(|question| question.kind.key_hints()).copied().collect(),
        version: study.instructions_version,
        changed: rater.instructions_read.is_some_and(|read| read < study.instructions_version),
    }
}

async fn read(State(app): State<App>, Rater(visit): Rater, Posted(form): Posted) -> Page {
    let opted_out: Vec<usize> = form.all("topic").filter_map(|place| place.parse().ok()).collect();
    choices::read_instructions(&app.rater_db, &visit, form.number("version")?, &opted_out).await?;
    see_other(&path_of(&visit.study, "/rate"))
}
