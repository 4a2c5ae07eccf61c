//! Creating a study, from a preset or from a study file.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::accounts::Account;
use crate::base::error::{Result, invalid};
use crate::base::fields::Fields;
use crate::base::token;
use crate::db::ids::StudyId;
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
    newest: StudyId,
}

async fn form(State(app): State<App>, _: Coordinator, frame: Frame) -> Result<CreatePage> {
    Ok(CreatePage { frame, newest: study::newest(&app.db).await? })
}

async fn create(State(app): State<App>, who: Coordinator, frame: Frame, Posted(sent): Posted) -> Page {
    match create_once(&app, &who.0, &sent).await {
        Ok(response) => Ok(response),
        Err(error) => refused(form(State(app), who, frame.refusing(error, sent)?).await?),
    }
}

/// Answers a form that describes a study which exists. The form carries the id of the newest study when it was
/// opened, so a later one is of its own making: it was sent twice.
pub(super) fn found_again(study: &Study, form: &Fields, notice: &str) -> Page {
    let path = format!("/studies/{}", study.slug());
    match form.optional_number::<StudyId>("newest")? {
        Some(newest) if study.id > newest => done(&path, notice),
        Some(_) => {
            invalid!("There is already a study `{}`, so nothing was made. Choose another short name.", study.slug())
        }
        None => done(&path, "This study was there already, so nothing was made."),
    }
}

async fn create_once(app: &App, account: &Account, form: &Fields) -> Page {
    const CREATED: &str = "The study is created, as a draft.";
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
            found_again(&study, form, CREATED)
        }
        _ => {
            let study = edit::create(&app.db, &account.actor(), definition).await?;
            done(&format!("/studies/{}", study.slug()), CREATED)
        }
    }
}

/// A title with no Latin letter or digit gets a slug such as `study-3f9a1c`, which is the same each time.
fn slug_from(title: &str) -> String {
    if !title.contains(|c: char| c.is_ascii_alphanumeric()) {
        return format!("study-{}", hex::encode(&token::hash(title)[..3]));
    }
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.take(6).collect::<Vec<_>>().join("-").to_lowercase().chars().take(64).collect()
}
