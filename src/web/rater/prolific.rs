//! The link that Prolific sends its raters to. Opening it changes nothing, so a link preview takes no place.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{Path, State};
use axum::http::HeaderMap;

use super::Heading;
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::people::prolific::{self, ProlificIds};
use crate::tasks::admission;
use crate::web::extract::{Posted, Query};
use crate::web::frame::{Frame, Translated};
use crate::web::{App, Page, Routes, session};

pub fn routes() -> Routes {
    Routes::default().get("/prolific/{secret}", welcome).post("/prolific/{secret}", enter)
}

#[derive(Template, WebTemplate)]
#[template(path = "rater/prolific.html")]
struct WelcomePage {
    frame: Frame,
    heading: Heading,
    query: Fields,
    /// A coordinator or an admin is trying the link.
    staff: bool,
}

async fn welcome(
    State(app): State<App>,
    Path(secret): Path<String>,
    Translated(frame): Translated,
    Query(query): Query,
) -> Result<WelcomePage> {
    let study = prolific::study_of(&app.rater_db, &secret).await?;
    ProlificIds::read(&query)?;
    // Whoever is logged in here now is about to be replaced, so the page offers none of their links.
    Ok(WelcomePage {
        staff: frame.runs_studies(),
        frame: Frame { account: None, from_prolific: false, ..frame },
        heading: Heading::from(&study),
        query,
    })
}

async fn enter(State(app): State<App>, Path(secret): Path<String>, headers: HeaderMap, Posted(form): Posted) -> Page {
    let study = prolific::study_of(&app.rater_db, &secret).await?;
    let token = admission::enter(&app.rater_db, &study, &ProlificIds::read(&form)?).await?;
    Ok(session::enter_from_prolific(&app, &headers, &token, study.slug()))
}
