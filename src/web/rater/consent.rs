//! Agreeing to take part, or declining.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;
use axum::response::IntoResponse;

use super::Heading;
use crate::base::error::Result;
use crate::base::markdown;
use crate::people::consent::Scope;
use crate::people::consent::decisions::{self, Ticked};
use crate::study::{State as StudyState, consent_forms};
use crate::web::extract::{Posted, Rater};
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

pub async fn form_page(app: &App, who: &Rater, frame: Frame) -> Result<ConsentPage> {
    let form = consent_forms::latest(&app.rater_db, &who.study).await?;
    let again = who.rater.consent_version.is_some_and(|agreed| agreed < form.version);
    Ok(ConsentPage { frame, heading: Heading::from(&*who.study), html: markdown::to_html(&form.text), form, again })
}

/// For a rater who declined and has changed their mind.
async fn reconsider(State(app): State<App>, who: Rater, Translated(frame): Translated) -> Page {
    let ended = who.rater.withdrawal.is_some() || who.rater.outcome.is_some();
    if who.study.state != StudyState::Open || who.rater.declined_version.is_none() || ended {
        return see_other(&who.path("/rate"));
    }
    Ok(form_page(&app, &who, frame).await?.into_response())
}

async fn agree(State(app): State<App>, who: Rater, Translated(frame): Translated, Posted(form): Posted) -> Page {
    let scopes: Vec<Scope> = form.words("scope")?;
    let ticked = Ticked { sha256: form.get("form"), scopes: &scopes, adult: form.ticked("adult") };
    match decisions::grant(&app.rater_db, &who.study, &who.rater, ticked).await {
        Ok(()) => see_other(&who.path("/rate")),
        Err(error) => refused(form_page(&app, &who, frame.refusing(error, form)?).await?),
    }
}

async fn decline(State(app): State<App>, who: Rater) -> Page {
    decisions::decline(&app.rater_db, &who.study, &who.rater).await?;
    see_other(&who.path("/rate"))
}
