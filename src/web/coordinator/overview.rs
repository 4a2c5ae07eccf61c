//! A study's progress and state, and the preview of its rating page.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;
use axum::response::IntoResponse;

use crate::base::error::Result;
use crate::base::{merge, prose};
use crate::manage::readiness::{self, Check, NextStep};
use crate::manage::{self, edit};
use crate::people::prolific;
use crate::queue::progress::{self, Progress};
use crate::study::{State as StudyState, Study, writing};
use crate::tasks::view;
use crate::web::extract::{Posted, StudyCoordinator};
use crate::web::frame::{Frame, Translated, done, refused};
use crate::web::rater::item::ItemPage;
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}", overview)
        .post("/studies/{slug}/state", set_state)
        .get("/studies/{slug}/preview", preview)
        .post("/studies/{slug}/writing", make_writing_study)
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/overview.html")]
struct OverviewPage {
    frame: Frame,
    study: Study,
    progress: Progress,
    /// Once the study has opened, only what is amiss.
    checklist: Vec<Check>,
    next_step: NextStep,
    on_prolific: bool,
    blinding: Vec<String>,
    writing_studies: Vec<Study>,
}

async fn overview(
    State(app): State<App>,
    StudyCoordinator { study, .. }: StudyCoordinator,
    frame: Frame,
) -> Result<OverviewPage> {
    let progress = progress::of(&app.db, &study).await?;
    let mut checklist = match study.state {
        StudyState::Draft => readiness::checklist(&app.db, &study, &progress).await?,
        _ => Vec::new(),
    };
    checklist.extend(readiness::snags(&app.db, &study, &progress).await?);
    let on_prolific = prolific::settings(&app.db, &study).await?.is_some();
    let blinding = crate::import::blinding::brief(&app.db, &study).await?;
    let next_step = readiness::next_step(&app.db, &study, &progress, &checklist).await?;
    let writing_studies = writing::studies_for(&app.db, study.id).await?;
    Ok(OverviewPage { frame, study, progress, checklist, next_step, on_prolific, blinding, writing_studies })
}

async fn make_writing_study(State(app): State<App>, who: StudyCoordinator) -> Page {
    let study = manage::writing::make(&app.db, &who.actor, &who.study).await?;
    done(&format!("/studies/{}", study.slug()), format!("This is the writing study of `{}`.", who.study.slug()))
}

async fn set_state(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    let state: StudyState = form.word("state")?;
    let changed = async {
        merge::check_seen(&form, "The study", who.study.state, state)?;
        edit::set_state(&app.db, &who.actor, &who.study, state).await
    };
    match changed.await {
        Ok(()) => done(&who.path(""), format!("The study is {state}.")),
        Err(error) => refused(overview(State(app), who, frame.refusing(error, form)?).await?),
    }
}

async fn preview(State(app): State<App>, who: StudyCoordinator, Translated(frame): Translated) -> Page {
    let mut page = ItemPage::new(frame, &who.study, view::sample(&app.db, &who.study).await?);
    page.heading.preview = true;
    Ok(page.into_response())
}
