//! Agreeing to take part, or declining.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;
use axum::response::IntoResponse;

use super::Heading;
use super::extract::{Rater, path_of};
use crate::base::error::Result;
use crate::base::markdown;
use crate::people::consent::Scope;
use crate::people::consent::decisions::{self, Ticked};
use crate::people::obstacles::Act;
use crate::study::{State as StudyState, consent_forms};
use crate::tasks::choices;
use crate::tasks::visit::Visit;
use crate::web::extract::Posted;
use crate::web::frame::{Frame, Translated, refused, see_other};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/agree", reconsider)
        .post("/studies/{slug}/agree", agree)
        .post("/studies/{slug}/decline", decline)
}

#[derive(Template, WebTemplate)]
#[template(path = "rater/consent.html")]
pub struct ConsentPage {
    frame: Frame,
    heading: Heading,
    html: String,
    form: consent_forms::Form,
    /// They agreed to an earlier text.
    again: bool,
}

pub async fn form_page(app: &App, visit: &Visit, frame: Frame) -> Result<ConsentPage> {
    let form = consent_forms::latest(&app.rater_db, &visit.study).await?;
    let again = visit.participant.consent_version.is_some_and(|agreed| agreed < form.version);
    Ok(ConsentPage { frame, heading: Heading::from(&visit.study), html: markdown::to_html(&form.text), form, again })
}

/// The form again, for a rater visit declined and has changed their mind.
async fn reconsider(State(app): State<App>, Rater(visit): Rater, Translated(frame): Translated) -> Page {
    if visit.study.state != StudyState::Open
        || visit.participant.declined_version.is_none()
        || !visit.participant.may(Act::Consent)
    {
        return see_other(&path_of(&visit.study, "/rate"));
    }
    Ok(form_page(&app, &visit, frame).await?.into_response())
}

async fn agree(
    State(app): State<App>,
    Rater(visit): Rater,
    Translated(frame): Translated,
    Posted(form): Posted,
) -> Page {
    let scopes: Vec<Scope> = form.words("scope")?;
    let ticked = Ticked { sha256: form.get("form"), scopes: &scopes, adult: form.ticked("adult") };
    match decisions::grant(&app.rater_db, &visit.study, &visit.participant, ticked).await {
        Ok(()) => see_other(&path_of(&visit.study, "/rate")),
        Err(error) => refused(form_page(&app, &visit, frame.refusing(error, form)?).await?),
    }
}

async fn decline(State(app): State<App>, Rater(visit): Rater) -> Page {
    choices::decline(&app.rater_db, &visit).await?;
    see_other(&path_of(&visit.study, "/rate"))
}
