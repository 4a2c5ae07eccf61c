//! Enrolling raters, and how far each has got.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::error::Result;
use crate::prose::{self, count};
use crate::rating::participants;
use crate::rating::progress::{self, Enrolled};
use crate::studies::Study;
use crate::web::extract::{Posted, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/raters", raters).post("/studies/{slug}/raters", enrol)
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/raters.html")]
struct RatersPage {
    frame: Frame,
    study: Study,
    roster: Vec<Enrolled>,
}

async fn raters(State(app): State<App>, who: StudyCoordinator, frame: Frame) -> Result<RatersPage> {
    Ok(RatersPage { frame, roster: progress::roster(&app.db, &who.study).await?, study: who.study })
}

async fn enrol(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    let names = form.get("names").split(|c: char| c.is_whitespace() || c == ',' || c == ';');
    let names: Vec<String> = names.filter(|name| !name.is_empty()).map(String::from).collect();
    match participants::enrol(&app.db, &who.actor, &who.study, &names).await {
        Ok(added) => done(&who.path("/raters"), format!("Enrolled {}.", count(added, "new rater"))),
        Err(error) => refused(raters(State(app), who, frame.refusing(error, form)?).await?),
    }
}
