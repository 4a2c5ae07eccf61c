//! The extractors of participants' pages. Each is its handler's permission, and takes one statement.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;

use crate::accounts::logins::Holder;
use crate::base::error::Refusal;
use crate::base::fields::Fields;
use crate::db::ids::AssignmentId;
use crate::people::consent::Method;
use crate::people::participants::{self, Participant};
use crate::queue::assignments::Which;
use crate::study::Study;
use crate::tasks::visit::{self, Arrival, Visit};
use crate::web::App;
use crate::web::extract::{Posted, Rejection, path_part};
use crate::web::frame::{Frame, Translated};
use crate::web::interruptions::Interrupted;
use crate::web::session::{self, KnownLogin};

/// The address of one of the study's pages, such as `/rate`.
pub fn path_of(study: &Study, page: &str) -> String {
    format!("/studies/{}{page}", study.slug())
}

/// The logged-in person's place in the study in the path, with one of their assignments.
async fn visit(parts: &mut Parts, app: &App, which: Which) -> Result<Visit, Rejection> {
    let slug = path_part(parts, "slug").await?;
    let (token, if_ended) = match session::prolific_token(parts, &slug) {
        Some(token) => (token, Interrupted::ProlificLoginEnded),
        None => (session::token(parts).ok_or(Interrupted::LoginEnded)?, Interrupted::LoginEnded),
    };
    let Arrival { login, visit } = visit::arrive(&app.rater_db, &token, &slug, which).await?.ok_or(if_ended)?;
    let visit = match (visit, &login.holder) {
        (Some(visit), _) => visit,
        // One answer whether or not the study exists.
        (None, Holder::Account(_)) => return Err(Refusal::NotFound.saying("no-such-study").into()),
        // A Prolific rater's login is for another study.
        (None, Holder::Participant { .. }) => return Err(Interrupted::LoginEnded.into()),
    };
    parts.extensions.insert(KnownLogin(Some(login)));
    parts.extensions.insert(visit.study.definition.task());
    Ok(visit)
}

/// Someone who is enrolled in the study in the path, with the item that they hold.
pub struct Rater(pub Visit);

impl FromRequestParts<App> for Rater {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        Ok(Self(visit(parts, app, Which::Leased).await?))
    }
}

/// Someone who is enrolled in the study in the path, and sends a form about one of their assignments.
pub struct Answering {
    pub visit: Visit,
    pub assignment: AssignmentId,
    pub form: Fields,
    pub frame: Frame,
}

impl FromRequest<App> for Answering {
    type Rejection = Rejection;

    async fn from_request(request: Request, app: &App) -> Result<Self, Rejection> {
        let (mut parts, body) = request.into_parts();
        let Posted(form) = Posted::from_request(Request::new(body), app).await?;
        let named: Option<AssignmentId> = form.get("assignment").parse().ok();
        let visit = visit(&mut parts, app, named.map_or(Which::Leased, Which::Named)).await?;
        let assignment = named.ok_or_else(|| Refusal::Invalid.saying("not-your-item"))?;
        let Translated(frame) = Translated::from_request_parts(&mut parts, app).await?;
        Ok(Self { visit, assignment, form, frame })
    }
}

/// A rater looking at their own data: logged in, or holding the private link in the path.
pub struct DataOwner {
    pub study: Study,
    pub rater: Participant,
    pub method: Method,
    /// The address of the "My data" page that they came by.
    pub home: String,
}

impl FromRequestParts<App> for DataOwner {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        let link = path_part(parts, "link").await?;
        if link.is_empty() {
            let Visit { study, participant, .. } = visit(parts, app, Which::Leased).await?;
            return Ok(Self { home: path_of(&study, "/consent"), study, rater: participant, method: Method::Login });
        }
        let (study, rater) = participants::of_private_link(&app.rater_db, &link).await?;
        parts.extensions.insert(study.definition.task());
        Ok(Self { home: format!("/my-data/{link}"), study, rater, method: Method::PrivateLink })
    }
}
