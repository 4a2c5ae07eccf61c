//! The reader's language: the one that they chose, or else their browser's.

use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect};

use super::extract::Posted;
use super::session::local_path;
use super::{Page, Routes, cookies};
use crate::base::language::Language;

const COOKIE: &str = "blindpair_language";
const COOKIE_DAYS: u64 = 365;

pub fn routes() -> Routes {
    Routes::default().post("/language", choose)
}

pub fn of(request: &HeaderMap) -> Language {
    let chosen = cookies::get(request, COOKIE).and_then(|chosen| chosen.parse().ok());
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
    let cookie = cookies::lasting(COOKIE, language.to_string(), COOKIE_DAYS);
    Ok((cookies::set(cookie), Redirect::to(local_path(form.get("back")))).into_response())
}
