//! The rater's next step.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;
use axum::response::IntoResponse;

use super::extract::Rater;
use super::item::{FeedbackPage, ItemPage, Stage};
use super::{Heading, consent, instructions};
use crate::people::participants::Ending;
use crate::tasks::correction;
use crate::tasks::rating::feedback;
use crate::tasks::step::{self, Done, Step, Wait};
use crate::web::frame::{Frame, Translated};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/rate", next_step)
}

#[derive(Template, WebTemplate)]
#[template(path = "rater/wait.html")]
struct WaitPage {
    frame: Frame,
    heading: Heading,
    why: Wait,
    may_correct: bool,
}

#[derive(Template, WebTemplate)]
#[template(path = "rater/done.html")]
struct DonePage {
    frame: Frame,
    heading: Heading,
    why: Done,
    rated: i32,
    may_correct: bool,
}

#[derive(Template, WebTemplate)]
#[template(path = "rater/ended.html")]
struct EndedPage {
    frame: Frame,
    heading: Heading,
    outcome: Ending,
    skipped_too_many: bool,
    code: Option<String>,
    rated: i32,
}

async fn next_step(State(app): State<App>, Rater(mut visit): Rater, Translated(frame): Translated) -> Page {
    let step = step::next(&app.rater_db, &mut visit).await?;
    let heading = Heading::from(&visit.study);
    let rated = visit.participant.items_rated();
    let may_correct = correction::is_offered(&visit.participant);
    Ok(match step {
        Step::Consent => consent::form_page(&app, &visit, frame).await?.into_response(),
        Step::Instructions => instructions::page(Rater(visit), Translated(frame)).await.into_response(),
        Step::Work { item, expected } => ItemPage::next(frame, &visit, item, expected).into_response(),
        Step::Feedback => {
            let (item, feedback) = feedback::due(&app.rater_db, &visit).await?;
            FeedbackPage { stage: Stage::new(&visit.study, item, frame.language), frame, heading, feedback }
                .into_response()
        }
        Step::Wait(why) => WaitPage { frame, heading, why, may_correct }.into_response(),
        Step::Done(why) => DonePage { frame, heading, why, rated, may_correct }.into_response(),
        Step::Ended(outcome) => {
            let skipped_too_many =
                outcome == Ending::Returned && visit.participant.skips_left.is_some_and(|left| left < 0);
            EndedPage { frame, heading, outcome, skipped_too_many, code: visit.participant.completion_code, rated }
                .into_response()
        }
    })
}
