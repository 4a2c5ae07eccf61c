//! As with pages, a handler's signature is its permission.

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use serde::de::DeserializeOwned;

use super::{ApiResult, Failure};
use crate::accounts::{Account, tokens};
use crate::base::error::{Error, Result, invalid};
use crate::base::fields::Fields;
use crate::base::prose::{either, explain_serde, quoted};
use crate::study;
use crate::web::App;
use crate::web::extract::{StudyCoordinator, path_part};

/// The owner of the request's token.
#[derive(Clone)]
pub struct TokenOwner(pub Account);

impl FromRequestParts<App> for TokenOwner {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> ApiResult<Self> {
        let refuse = |why| Failure::new(StatusCode::UNAUTHORIZED, why);
        let sent = parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let Some((_, secret)) = sent.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            return Err(refuse(
                "No token was sent. Make one under API tokens, and send `Authorization: Bearer TOKEN`.",
            ));
        };
        let owner = tokens::owner_of(&app.db, secret.trim()).await?;
        owner
            .map(Self)
            .ok_or_else(|| refuse("The token is unknown, expired or revoked. Make a new one under API tokens."))
    }
}

/// A caller who may create studies.
pub struct Staff(pub Account);

impl FromRequestParts<App> for Staff {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> ApiResult<Self> {
        match TokenOwner::from_request_parts(parts, app).await? {
            TokenOwner(account) if account.runs_studies() => Ok(Self(account)),
            _ => {
                Err(Error::Forbidden("This is for coordinators. Use a coordinator's or an admin's token.".into())
                    .into())
            }
        }
    }
}

/// A caller who runs the study in the path.
pub struct Team(pub StudyCoordinator);

impl FromRequestParts<App> for Team {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> ApiResult<Self> {
        let Staff(account) = Staff::from_request_parts(parts, app).await?;
        // A slug that is not UTF-8 names no study.
        let slug = path_part(parts, "slug").await.unwrap_or_else(|_| char::REPLACEMENT_CHARACTER.into());
        Ok(Self(StudyCoordinator {
            actor: account.actor(),
            study: study::find_run_by(&app.db, &account, &slug).await?,
        }))
    }
}

/// An admin, with the study in the path.
pub struct StudyAdmin(pub StudyCoordinator);

impl FromRequestParts<App> for StudyAdmin {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> ApiResult<Self> {
        match Team::from_request_parts(parts, app).await? {
            Team(who) if who.actor.is_admin => Ok(Self(who)),
            _ => Err(Error::Forbidden("Exports are for admins. Use an admin's token.".into()).into()),
        }
    }
}

/// A body that has been read, with its media type.
pub struct RequestBody {
    pub kind: String,
    pub bytes: Bytes,
}

impl FromRequest<App> for RequestBody {
    type Rejection = <Bytes as FromRequest<App>>::Rejection;

    async fn from_request(request: Request, app: &App) -> Result<Self, Self::Rejection> {
        let kind = request.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok()?.split(';').next());
        Ok(Self {
            kind: kind.unwrap_or_default().trim().to_lowercase(),
            bytes: Bytes::from_request(request, app).await?,
        })
    }
}

impl RequestBody {
    pub fn json<T: DeserializeOwned>(&self) -> ApiResult<T> {
        if self.kind != "application/json" {
            return Err(Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "Send `Content-Type: application/json`."));
        }
        // By way of an object, since serde would also take a list of the values.
        let object = serde_json::from_slice(&self.bytes)
            .map_err(|error| Error::Invalid(format!("The body is not a JSON object: {error}.")))?;
        let read = T::deserialize(serde_json::Value::Object(object));
        Ok(read.map_err(|error| Error::Invalid(explain_serde(&error.to_string())))?)
    }
}

/// Refuses a parameter that is not known. A mistyped `dry_run` or `where` would otherwise pass for a request that was met.
pub fn check_names(sent: &Fields, known: &[&str]) -> Result<()> {
    match sent.0.iter().find(|(name, _)| !known.contains(&name.as_str())) {
        Some((name, _)) => {
            invalid!("The parameter {} is not known here. Use {}.", quoted(name), either(known.iter().copied()))
        }
        None => Ok(()),
    }
}

pub fn switch(sent: &Fields, name: &str) -> Result<bool> {
    // Python's `requests` sends `True`.
    match sent.all(name).next().map(str::to_lowercase).as_deref() {
        Some("true") => Ok(true),
        Some("false") | None => Ok(false),
        Some(other) => invalid!("`{name}` is {}. Use `true` or `false`.", quoted(other)),
    }
}
