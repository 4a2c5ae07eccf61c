//! Creating a study, from a preset or from a study file.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::accounts::Account;
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::manage::edit;
use crate::study::presets::{self, PRESETS};
use crate::study::{self, Definition, Study, StudyFile};
use crate::web::extract::{Coordinator, Posted};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default().get("/new-study", form).post("/new-study", create)
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/create.html")]
struct CreatePage {
    frame: Frame,
}

async fn form(_: Coordinator, frame: Frame) -> CreatePage {
    CreatePage { frame }
}

async fn create(State(app): State<App>, Coordinator(account): Coordinator, frame: Frame, Posted(form): Posted) -> Page {
    match create_once(&app, &account, &form).await {
        Ok(study) => done(&format!("/studies/{}", study.slug()), "The study is created, as a draft."),
        Err(error) => refused(CreatePage { frame: frame.refusing(error, form)? }),
    }
}

/// Creates the study that the form describes. A form that is sent twice finds its own study.
async fn create_once(app: &App, account: &Account, form: &Fields) -> Result<Study> {
    let definition = match form.all("file").next() {
        Some(_) => StudyFile::parse("The study file", &form.text("file"))?.resolve(&[])?,
        None => {
            let title = form.get("title").trim().to_owned();
            let slug = form.filled("slug").unwrap_or_else(|| slug_from(&title));
            Definition { slug, title, ..presets::named(form.get("preset"))? }
        }
    };
    match study::find_run_by(&app.db, account, &definition.slug).await {
        Ok(study) if study.definition == (Definition { seed: study.definition.seed, ..definition.clone() }) => {
            Ok(study)
        }
        _ => edit::create(&app.db, &account.actor(), definition).await,
    }
}

fn slug_from(title: &str) -> String {
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.take(6).collect::<Vec<_>>().join("-").to_lowercase().chars().take(64).collect()
}
