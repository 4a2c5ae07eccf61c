//! The reader's language: the one that they chose, or else their browser's.

use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect};
use axum_extra::extract::cookie::CookieJar;

use super::extract::Posted;
use super::session::local_path;
use super::{Page, Routes};
use crate::base::language::Language;

const COOKIE: &str = "blindpair_language";
const A_YEAR: u32 = 365 * 86_400;

pub fn routes() -> Routes {
    Routes::default().post("/language", choose)
}

pub fn of(request: &HeaderMap) -> Language {
    let chosen = CookieJar::from_headers(request).get(COOKIE).and_then(|cookie| cookie.value().parse().ok());
    let accepted = request.get(header::ACCEPT_LANGUAGE).and_then(|list| list.to_str().ok());
    chosen.unwrap_or_else(|| Language::preferred(accepted.unwrap_or_default()))
}

impl<S: Sync> FromRequestParts<S> for Language {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(of(&parts.headers))
    }
}

async fn choose(Posted(form): Posted) -> Page {
    let language: Language = form.word("language")?;
    let cookie = format!("{COOKIE}={language}; Path=/; Max-Age={A_YEAR}; HttpOnly; SameSite=Lax");
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(local_path(form.get("back")))).into_response())
}
