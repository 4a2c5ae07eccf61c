//! The rater's way through a study.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;
use axum::response::IntoResponse;
use uuid::Uuid;

use super::item::ItemPage;
use super::{Heading, consent};
use crate::error::{Error, Result};
use crate::fields::Fields;
use crate::markdown;
use crate::prose;
use crate::rating::participants;
use crate::rating::step::{self, Done, Step, Wait};
use crate::rating::submit::{self, Submitted};
use crate::web::extract::{Posted, Rater};
use crate::web::frame::{Frame, refused, see_other};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/rate", next_step)
        .post("/studies/{slug}/rate", rate)
        .post("/studies/{slug}/skip", skip)
        .get("/studies/{slug}/instructions", instructions)
        .post("/studies/{slug}/instructions", instructions_read)
}

#[derive(Template, WebTemplate)]
#[template(path = "rater/instructions.html")]
struct InstructionsPage {
    frame: Frame,
    heading: Heading,
    html: String,
    version: i32,
    changed: bool,
}

#[derive(Template, WebTemplate)]
#[template(path = "rater/wait.html")]
struct WaitPage {
    frame: Frame,
    heading: Heading,
    why: Wait,
}

#[derive(Template, WebTemplate)]
#[template(path = "rater/done.html")]
struct DonePage {
    frame: Frame,
    heading: Heading,
    why: Done,
    rated: i32,
}

async fn next_step(State(app): State<App>, who: Rater, frame: Frame) -> Page {
    let (heading, rated) = (Heading::from(&who.study), who.rater.items_rated);
    Ok(match step::next(&app.rater_db, &who.study, &who.rater).await? {
        Step::Consent => consent::form_page(&app, &who, frame).await?.into_response(),
        Step::Instructions => instructions(who, frame).await.into_response(),
        Step::Item(item, expected) => {
            ItemPage { rated, expected, ..ItemPage::new(frame, &who.study, item) }.into_response()
        }
        Step::Wait(why) => WaitPage { frame, heading, why }.into_response(),
        Step::Done(why) => DonePage { frame, heading, why, rated }.into_response(),
    })
}

fn assignment(form: &Fields) -> Result<Uuid> {
    form.get("assignment")
        .parse()
        .map_err(|_| Error::Invalid("This form names no item. Go back to the study for your next one.".into()))
}

async fn rate(State(app): State<App>, who: Rater, frame: Frame, Posted(sent): Posted) -> Page {
    match submit::rate(&app.rater_db, &who.study, &who.rater, assignment(&sent)?, &sent).await? {
        Submitted::Stored => see_other(&who.path("/rate")),
        Submitted::Refused(item, faults) => {
            let (rated, expected) = (who.rater.items_rated, who.rater.items_expected);
            refused(ItemPage { sent, faults, rated, expected, ..ItemPage::new(frame, &who.study, item) })
        }
    }
}

async fn skip(State(app): State<App>, who: Rater, Posted(form): Posted) -> Page {
    submit::skip(&app.rater_db, &who.rater, assignment(&form)?).await?;
    see_other(&who.path("/rate"))
}

async fn instructions(Rater { study, rater }: Rater, frame: Frame) -> InstructionsPage {
    InstructionsPage {
        frame,
        heading: Heading::from(&study),
        html: markdown::to_html(&study.definition.instructions),
        version: study.instructions_version,
        changed: rater.instructions_read.is_some_and(|read| read < study.instructions_version),
    }
}

async fn instructions_read(State(app): State<App>, who: Rater, Posted(form): Posted) -> Page {
    participants::note_instructions_read(&app.rater_db, &who.rater, &who.study, form.number("version")?).await?;
    see_other(&who.path("/rate"))
}
