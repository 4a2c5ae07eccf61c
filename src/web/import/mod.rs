//! Importing files in the browser.

mod upload;

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{DefaultBodyLimit, Multipart, State};
use axum::handler::Handler;
use axum::response::IntoResponse;

use crate::consent::Scope;
use crate::consent::decisions::Basis;
use crate::error::{Error, Result, invalid};
use crate::fields::Fields;
use crate::import::{self, Problems, Source, Summary, What};
use crate::prose::{self, count};
use crate::studies::Study;
use crate::web::extract::StudyCoordinator;
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/import", form)
        .post("/studies/{slug}/import", upload.layer(DefaultBodyLimit::max(upload::LARGEST_UPLOAD)))
}

#[derive(Template, WebTemplate)]
#[template(path = "import/form.html")]
struct ImportPage {
    frame: Frame,
    study: Study,
    checked: Option<Summary>,
    problems: Problems,
}

async fn form(who: StudyCoordinator, frame: Frame) -> ImportPage {
    ImportPage { frame, study: who.study, checked: None, problems: Problems::default() }
}

async fn upload(State(app): State<App>, who: StudyCoordinator, frame: Frame, multipart: Multipart) -> Page {
    let (fields, files) = upload::receive(multipart).await?;
    let outcome = run(&app, &who, &fields, files).await;
    let frame = Frame { sent: Some(fields.clone()), ..frame };
    match outcome {
        Ok(summary) if summary.dry_run => {
            Ok(ImportPage { checked: Some(summary), ..form(who, frame).await }.into_response())
        }
        Ok(summary) => {
            let warning = summary
                .warnings
                .listed
                .first()
                .map(|first| format!("{}, such as: {first}", count(summary.warnings.total, "warning")));
            done(&who.path("/import"), summary.sentences().into_iter().chain(warning).collect::<Vec<_>>().join(" "))
        }
        Err(Error::Import(problems)) => refused(ImportPage { problems, ..form(who, frame).await }),
        Err(error) => refused(form(who, frame.refusing(error, fields)?).await),
    }
}

async fn run(app: &App, who: &StudyCoordinator, fields: &Fields, files: Vec<Source>) -> Result<Summary> {
    let what = match fields.get("what") {
        "items" => What::Items,
        "verdicts" => What::Verdicts,
        "ratings" => What::Ratings(Basis::new(&who.actor, fields.get("consent_basis"), &fields.words("scope")?)?),
        _ => invalid!("Choose whether the files hold items, verdicts or ratings."),
    };
    if files.is_empty() {
        invalid!("No file was chosen. Choose one or more.");
    }
    import::run(&app.db, &who.actor, &who.study, what, files, fields.ticked("dry_run")).await
}
