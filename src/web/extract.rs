//! Extractors. A handler's signature is its permission: it takes one of these, and so cannot forget to check.
//! Those of participants are in `rater::extract`.

use std::collections::HashMap;
use std::convert::Infallible;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};

use super::interruptions::Interrupted;
use super::{App, session, tabs};
use crate::accounts::Account;
use crate::accounts::logins::{Holder, Login};
use crate::base::error::Error;
use crate::base::fields::Fields;
use crate::db::audit::Actor;
use crate::study::{self, Study};

/// A ready response, boxed to keep the extractors' results small.
pub struct Rejection(Box<Response>);

impl<R: Rejects> From<R> for Rejection {
    fn from(refusal: R) -> Self {
        Self(Box::new(refusal.into_response()))
    }
}

/// Whatever an extractor may refuse a request with.
pub trait Rejects: IntoResponse {}
impl Rejects for Error {}
impl Rejects for Interrupted {}
impl Rejects for axum::extract::rejection::PathRejection {}
impl Rejects for axum::extract::rejection::BytesRejection {}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        *self.0
    }
}

impl FromRequestParts<App> for Login {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        Ok(session::login(parts, app).await?.ok_or(Interrupted::LoginEnded)?)
    }
}

/// The login that a request has, on a page that anyone may ask for.
pub struct MaybeLogin(pub Option<Login>);

impl FromRequestParts<App> for MaybeLogin {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        Ok(Self(session::login(parts, app).await?))
    }
}

/// The login of an account, which a Prolific rater's is not.
pub struct AccountLogin {
    pub account: Account,
    pub token: String,
}

impl FromRequestParts<App> for AccountLogin {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        match Login::from_request_parts(parts, app).await? {
            Login { holder: Holder::Account(account), token } => Ok(Self { account, token }),
            _ => Err(Interrupted::LoginEnded.into()),
        }
    }
}

/// An account that may create studies: a coordinator or an admin.
pub struct Coordinator(pub Account);

impl FromRequestParts<App> for Coordinator {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        match AccountLogin::from_request_parts(parts, app).await?.account {
            account if account.runs_studies() => Ok(Self(account)),
            _ => Err(Error::Forbidden("This page is for coordinators. Ask an admin if you need it.".into()).into()),
        }
    }
}

pub struct Admin(pub Account);

impl FromRequestParts<App> for Admin {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        match AccountLogin::from_request_parts(parts, app).await?.account {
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
        let account = AccountLogin::from_request_parts(parts, app).await?.account;
        let study = study::find_run_by(&app.db, &account, &path_part(parts, "slug").await?).await?;
        tabs::check_has_page(&study, parts.uri.path())?;
        Ok(Self { actor: account.actor(), study })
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
