//! The rater's next step.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;
use axum::response::IntoResponse;

use super::item::{FeedbackPage, ItemPage, Stage};
use super::{Heading, consent, instructions};
use crate::accounts::logins::AnyLogin;
use crate::people::participants::Outcome;
use crate::queue::checks;
use crate::tasks::rating::correction;
use crate::tasks::rating::seats::Seat;
use crate::tasks::step::{self, Done, Step, Wait};
use crate::web::extract::Rater;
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
    outcome: Outcome,
    code: Option<String>,
    rated: i32,
}

async fn next_step(State(app): State<App>, login: AnyLogin, mut who: Rater, Translated(frame): Translated) -> Page {
    let heading = Heading::from(&*who.study);
    let rated = who.rater.items_done;
    let may_correct = correction::is_allowed(&who.study, &who.rater);
    Ok(match step::next(&app.rater_db, &who.study, &mut who.rater).await? {
        Step::Consent => consent::form_page(&app, &who, frame).await?.into_response(),
        Step::Instructions => instructions::page(who, Translated(frame)).await.into_response(),
        Step::Item(lease, expected) => {
            let page = ItemPage::next(frame, &who.study, &who.rater, lease.item, expected);
            app.seats.put(Seat::new(&app.rater_db, login, who.study, who.rater, lease.key).await?);
            page.into_response()
        }
        Step::Feedback(assignment) => {
            let (item, feedback) = checks::feedback(&app.rater_db, &who.study, &who.rater, assignment).await?;
            FeedbackPage { frame, heading, stage: Stage::new(&who.study, item), feedback }.into_response()
        }
        Step::Wait(why) => WaitPage { frame, heading, why, may_correct }.into_response(),
        Step::Done(why) => DonePage { frame, heading, why, rated, may_correct }.into_response(),
        Step::Ended(outcome, code) => EndedPage { frame, heading, outcome, code, rated }.into_response(),
    })
}
