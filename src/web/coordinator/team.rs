//! A study's coordinators, and copying it.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use super::create;
use crate::base::error::Result;
use crate::db::ids::StudyId;
use crate::manage::copy::{self, Copied};
use crate::study::{self, Study, team};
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
    free_slug: String,
    newest: StudyId,
}

async fn copy_form(State(app): State<App>, who: StudyCoordinator, frame: Frame) -> Result<CopyPage> {
    let free_slug = copy::free_slug(&app.db, &who.study).await?;
    Ok(CopyPage { frame, study: who.study, free_slug, newest: study::newest(&app.db).await? })
}

async fn make_copy(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    const COPIED: &str = "This is the copy, as a draft.";
    let copied = copy::copy(&app.db, &who.actor, &who.study, form.get("slug"), form.get("title"), form.ticked("items"));
    let outcome = copied.await.and_then(|copied| match copied {
        Copied::Now(study) => done(&format!("/studies/{}", study.slug()), COPIED),
        Copied::Before(study) => create::found_again(&study, &form, COPIED),
    });
    match outcome {
        Ok(response) => Ok(response),
        Err(error) => refused(copy_form(State(app), who, frame.refusing(error, form)?).await?),
    }
}
