//! A study's coordinators, and copying it.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::base::error::Result;
use crate::manage::copy;
use crate::study::{Study, team};
use crate::web::extract::{Posted, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/settings/team", coordinators)
        .post("/studies/{slug}/settings/team", change)
        .get("/studies/{slug}/settings/copy", copy_form)
        .post("/studies/{slug}/settings/copy", make_copy)
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/team.html")]
struct TeamPage {
    frame: Frame,
    study: Study,
    names: Vec<String>,
}

async fn coordinators(State(app): State<App>, who: StudyCoordinator, frame: Frame) -> Result<TeamPage> {
    Ok(TeamPage { frame, names: team::of(&app.db, &who.study).await?, study: who.study })
}

async fn change(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    let changed = match form.filled("remove") {
        Some(name) => team::remove(&app.db, &who.actor, &who.study, &name).await,
        None => team::add(&app.db, &who.actor, &who.study, form.get("name")).await,
    };
    match changed {
        Ok(()) => done(&who.path("/settings/team"), "The coordinators are saved."),
        Err(error) => refused(coordinators(State(app), who, frame.refusing(error, form)?).await?),
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/copy.html")]
struct CopyPage {
    frame: Frame,
    study: Study,
}

async fn copy_form(who: StudyCoordinator, frame: Frame) -> CopyPage {
    CopyPage { frame, study: who.study }
}

async fn make_copy(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    match copy::copy(&app.db, &who.actor, &who.study, form.get("slug"), form.get("title"), form.ticked("items")).await {
        Ok(study) => done(&format!("/studies/{}", study.slug()), "This is the copy, as a draft."),
        Err(error) => refused(copy_form(who, frame.refusing(error, form)?).await),
    }
}
