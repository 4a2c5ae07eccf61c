//! A handler's signature is its permission: it takes one of these, and so cannot forget to check.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};

use super::App;
use super::session::{Interrupted, Login};
use crate::accounts::Account;
use crate::accounts::logins::{AnyLogin, Holder};
use crate::base::error::Error;
use crate::base::fields::Fields;
use crate::db::audit::Actor;
use crate::people::consent::Method;
use crate::people::participants::{self, KnownAs, Participant};
use crate::study::{self, Study};

/// A ready response, boxed to keep the extractors' results small.
pub struct Rejection(Box<Response>);

impl<R: Refusal> From<R> for Rejection {
    fn from(refusal: R) -> Self {
        Self(Box::new(refusal.into_response()))
    }
}

pub trait Refusal: IntoResponse {}
impl Refusal for Error {}
impl Refusal for Interrupted {}
impl Refusal for axum::extract::rejection::PathRejection {}
impl Refusal for axum::extract::rejection::BytesRejection {}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        *self.0
    }
}

impl FromRequestParts<App> for AnyLogin {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, Rejection> {
        Ok(parts.extensions.get::<Self>().cloned().ok_or(Interrupted::ByLogin)?)
    }
}

impl FromRequestParts<App> for Login {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        match AnyLogin::from_request_parts(parts, app).await? {
            AnyLogin { holder: Holder::Account(account), token } => Ok(Self { account, token }),
            _ => Err(Interrupted::ByLogin.into()),
        }
    }
}

/// An account that may create studies: a coordinator or an admin.
pub struct Coordinator(pub Account);

impl FromRequestParts<App> for Coordinator {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        match Login::from_request_parts(parts, app).await?.account {
            account if account.runs_studies() => Ok(Self(account)),
            _ => Err(Error::Forbidden("This page is for coordinators. Ask an admin if you need it.".into()).into()),
        }
    }
}

pub struct Admin(pub Account);

impl FromRequestParts<App> for Admin {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        match Login::from_request_parts(parts, app).await?.account {
            account if account.is_admin() => Ok(Self(account)),
            _ => Err(Error::Forbidden("This page is for admins. Ask one if you need it.".into()).into()),
        }
    }
}

/// Someone who runs the study in the path: one of its coordinators, or an admin.
pub struct StudyCoordinator {
    pub actor: Actor,
    pub study: Study,
}

impl StudyCoordinator {
    /// The address of one of the study's pages, such as `/raters`.
    pub fn path(&self, page: &str) -> String {
        format!("/studies/{}{page}", self.study.slug())
    }
}

impl FromRequestParts<App> for StudyCoordinator {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        let account = Login::from_request_parts(parts, app).await?.account;
        let study = study::find_run_by(&app.db, &account, &path_part(parts, "slug").await?).await?;
        Ok(Self { actor: account.actor(), study })
    }
}

/// Someone who is enrolled in the study in the path.
pub struct Rater {
    pub study: Arc<Study>,
    pub rater: Participant,
}

impl Rater {
    pub fn path(&self, page: &str) -> String {
        format!("/studies/{}{page}", self.study.slug())
    }
}

impl FromRequestParts<App> for Rater {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        let slug = path_part(parts, "slug").await?;
        let known_as = match AnyLogin::from_request_parts(parts, app).await?.holder {
            Holder::Account(account) => KnownAs::Account(account.id),
            Holder::Participant(id, own) if own == slug => KnownAs::Participant(id),
            Holder::Participant(..) => return Err(Interrupted::ByLogin.into()),
        };
        let found = participants::visiting(&app.rater_db, &slug, known_as).await?;
        // One answer whether or not the study exists.
        let (study, rater) = found.ok_or_else(|| crate::base::error::Refusal::NotFound.saying("no-such-study"))?;
        Ok(Self { study, rater })
    }
}

/// A rater looking at their own data: logged in, or holding the private link in the path.
pub struct DataOwner {
    pub study: Arc<Study>,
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
            let who = Rater::from_request_parts(parts, app).await?;
            return Ok(Self { home: who.path("/consent"), study: who.study, rater: who.rater, method: Method::Login });
        }
        let (study, rater) = participants::of_private_link(&app.rater_db, &link).await?;
        Ok(Self { home: format!("/my-data/{link}"), study: study.into(), rater, method: Method::PrivateLink })
    }
}

pub async fn path_part(parts: &mut Parts, name: &str) -> Result<String, Rejection> {
    let Path(mut found) = Path::<HashMap<String, String>>::from_request_parts(parts, &()).await?;
    Ok(found.remove(name).unwrap_or_default())
}

/// The fields of a POST's body.
pub struct Posted(pub Fields);

impl FromRequest<App> for Posted {
    type Rejection = Rejection;

    async fn from_request(request: Request, app: &App) -> Result<Self, Rejection> {
        Ok(Self(Fields::decode(&Bytes::from_request(request, app).await?)))
    }
}

/// The fields of the address.
pub struct Query(pub Fields);

impl FromRequestParts<App> for Query {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, Infallible> {
        Ok(Self(Fields::decode(parts.uri.query().unwrap_or_default().as_bytes())))
    }
}
