//! The instructions, with the content warning and the topics to opt out of.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use super::Heading;
use super::extract::{Rater, path_of};
use crate::base::markdown;
use crate::people::participants::Participant;
use crate::people::topics::{TopicBox, TopicChoices};
use crate::study::kinds::KeyHint;
use crate::study::{Study, translation};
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
    topics: Vec<ShownTopic>,
    /// A Prolific rater's skips that are left.
    skips_left: Option<i32>,
    /// They are about to try the qualification again.
    second_try: bool,
    keys: Vec<KeyHint>,
    version: i32,
    changed: bool,
}

struct ShownTopic {
    value: TopicBox,
    label: String,
    refused: bool,
}

fn shown_topics(study: &Study, rater: &Participant, frame: &Frame) -> Vec<ShownTopic> {
    let refused: Vec<TopicBox> = rater.opt_outs.iter().map(|opt_out| TopicBox::of(study, opt_out)).collect();
    let listed = study.definition.topics.iter().enumerate();
    let listed =
        listed.map(|(place, topic)| (TopicBox::Listed(place), translation::text(&topic.label, frame.language)));
    let earlier = refused.contains(&TopicBox::Earlier).then(|| (TopicBox::Earlier, frame.t("topics-earlier")));
    listed.chain(earlier).map(|(value, label)| ShownTopic { value, label, refused: refused.contains(&value) }).collect()
}

pub async fn page(Rater(visit): Rater, Translated(frame): Translated) -> InstructionsPage {
    let Visit { study, participant: rater, .. } = visit;
    let definition = &study.definition;
    InstructionsPage {
        heading: Heading::from(&study),
        html: markdown::to_html(&translation::text(&definition.instructions, frame.language)),
        warning_html: markdown::to_html(&definition.content_warning),
        topics: shown_topics(&study, &rater, &frame),
        skips_left: rater.skips_left.map(|left| left.max(0)),
        second_try: rater.on_second_try && rater.instructions_read.is_none(),
        keys: definition.rater_questions().flat_map(|question| question.kind.key_hints()).copied().collect(),
        version: study.instructions_version,
        changed: rater.instructions_read.is_some_and(|read| read < study.instructions_version),
        frame,
    }
}

async fn read(State(app): State<App>, Rater(visit): Rater, Posted(form): Posted) -> Page {
    let boxes = |name| form.all(name).filter_map(|value| value.parse().ok()).collect();
    let topics = TopicChoices { ticked_when_shown: boxes("was_refused"), ticked: boxes("topic") };
    choices::read_instructions(&app.rater_db, &visit, form.number("version")?, &topics).await?;
    see_other(&path_of(&visit.study, "/rate"))
}
