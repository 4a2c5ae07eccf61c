//! Importing files in the browser: the upload, past imports, and undoing one.

mod blinding;
mod preview;
pub(super) mod upload;

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{DefaultBodyLimit, Multipart, State};
use axum::handler::Handler;
use axum::http::HeaderMap;

use super::extract::{Posted, StudyCoordinator};
use super::frame::{Frame, done, refused};
use super::{App, Page, Routes};
use crate::base::error::{Result, invalid};
use crate::import::choices::Choices;
use crate::import::history::{self, PastImport};
use crate::import::uploads;
use crate::jobs::upload::Step;
use crate::manage::personas;
use crate::people::consent::Scope;
use crate::study::{Study, systems};

const PAST_SHOWN: i64 = 100;

pub fn routes() -> Routes {
    let own = Routes::default()
        .get("/studies/{slug}/import", form)
        .post("/studies/{slug}/import", upload.layer(DefaultBodyLimit::max(upload::LARGEST_UPLOAD)))
        .post("/studies/{slug}/import/personas", add_personas)
        .post("/studies/{slug}/import/undo", undo);
    [own, preview::routes(), blinding::routes()].into_iter().collect()
}

#[derive(Template, WebTemplate)]
#[template(path = "import/form.html")]
struct ImportPage {
    frame: Frame,
    study: Study,
    past: Vec<PastImport>,
    /// The systems that people will not rate.
    warnings: Vec<String>,
}

async fn form(State(app): State<App>, who: StudyCoordinator, frame: Frame) -> Result<ImportPage> {
    let study = who.study;
    let warnings = systems::warnings_of(&mut *app.db.acquire().await?, &study).await?;
    Ok(ImportPage { frame, past: history::list(&app.db, &study, PAST_SHOWN).await?, study, warnings })
}

async fn upload(
    State(app): State<App>,
    who: StudyCoordinator,
    frame: Frame,
    headers: HeaderMap,
    multipart: Multipart,
) -> Page {
    let (fields, files) = upload::receive(&headers, multipart).await?;
    let choices = Choices::from_upload(&fields);
    let begun = async {
        choices.what(&who.actor)?;
        if files.is_empty() {
            invalid!("No file was chosen. Choose one or more.");
        }
        let id = uploads::keep(&app.db, &who.study, files).await?;
        preview::work(&app, &who, id, &choices, Step::Check).await
    };
    match begun.await {
        Ok(page) => Ok(page),
        Err(error) => refused(form(State(app), who, frame.refusing(error, fields)?).await?),
    }
}

async fn add_personas(State(app): State<App>, who: StudyCoordinator) -> Page {
    done(&who.path("/dialogues"), personas::add(&app.db, &who.actor, &who.study).await?)
}

async fn undo(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(fields): Posted) -> Page {
    let undone = async { history::undo(&app.db, &who.actor, &who.study, fields.number("import")?).await };
    match undone.await {
        Ok(notice) => done(&who.path("/import"), notice),
        // The upload form is not the one that was sent, so it keeps its defaults.
        Err(error) => refused(form(State(app), who, Frame { sent: None, ..frame.refusing(error, fields)? }).await?),
    }
}
