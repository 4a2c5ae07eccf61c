//! A study's Prolific link, quota and completion codes.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;
use axum::http::HeaderMap;

use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::merge;
use crate::people::prolific::{self, ProlificSettings};
use crate::study::Study;
use crate::web::extract::{Posted, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/raters/prolific", page).post("/studies/{slug}/raters/prolific", save)
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/prolific.html")]
struct ProlificPage {
    frame: Frame,
    study: Study,
    settings: ProlificSettings,
    /// There is none until the settings are first saved.
    link: Option<String>,
}

async fn page(State(app): State<App>, who: StudyCoordinator, headers: HeaderMap, frame: Frame) -> Result<ProlificPage> {
    let settings = prolific::settings(&app.db, &who.study).await?.unwrap_or_default();
    let link = prolific::link(&app.db, &who.study).await?.map(|path| app.absolute(&headers, &path));
    Ok(ProlificPage { frame, study: who.study, settings, link })
}

async fn save(
    State(app): State<App>,
    who: StudyCoordinator,
    headers: HeaderMap,
    frame: Frame,
    Posted(form): Posted,
) -> Page {
    let change = |stored: &mut Option<ProlificSettings>| match stored {
        Some(stored) => merge::apply(&form, stored, |settings| read(&form).map(|typed| *settings = typed)),
        None => read(&form).map(|typed| *stored = Some(typed)),
    };
    match prolific::save(&app.db, &who.actor, &who.study, change, form.ticked("new_link")).await {
        Ok(()) => done(&who.path("/raters/prolific"), "The Prolific settings are saved."),
        Err(error) => refused(page(State(app), who, headers, frame.refusing(error, form)?).await?),
    }
}

fn read(form: &Fields) -> Result<ProlificSettings> {
    let code = |name: &str| form.get(name).trim().to_owned();
    Ok(ProlificSettings {
        quota: form.number("quota")?,
        most_skips: form.number("most_skips")?,
        attention_failures: form.number("attention_failures")?,
        code_finished: code("code_finished"),
        code_declined: code("code_declined"),
        code_failed_qualification: code("code_failed_qualification"),
        code_failed_attention: code("code_failed_attention"),
    })
}
