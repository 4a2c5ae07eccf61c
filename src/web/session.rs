//! The login's cookie, and finding who is logged in.

use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::cookie::CookieJar;

use super::{App, cookies};
use crate::accounts::logins::{self, Login};
use crate::base::error::Result;

const COOKIE: &str = "blindpair_login";

/// A request's login or its lack of one, once that is known. It is kept with the request, so that extractors share it.
#[derive(Clone)]
pub struct KnownLogin(pub Option<Login>);

/// The token that a request comes with: its cookie's, unless the request itself has just logged in.
pub fn token(request: &Parts) -> Option<String> {
    match request.extensions.get::<KnownLogin>() {
        Some(KnownLogin(login)) => login.as_ref().map(|login| login.token.clone()),
        None => cookies::get(&request.headers, COOKIE),
    }
}

/// The request's live login, if it has one.
pub async fn login(request: &mut Parts, app: &App) -> Result<Option<Login>> {
    if let Some(KnownLogin(login)) = request.extensions.get() {
        return Ok(login.clone());
    }
    let login = match token(request) {
        Some(token) => logins::find(&app.rater_db, &token).await?,
        None => None,
    };
    request.extensions.insert(KnownLogin(login.clone()));
    Ok(login)
}

/// The path if it stays on this server, and otherwise the home page.
pub fn local_path(path: &str) -> &str {
    let plain = path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if plain && path.starts_with('/') && !path.starts_with("//") { path } else { "/" }
}

/// Ends a POST that has logged someone in.
pub fn enter(app: &App, request: &HeaderMap, token: &str, path: &str) -> Response {
    (login_cookie(app, request, Some(token)), Redirect::to(path)).into_response()
}

/// The part of a response that sets the login, or clears it. The cookie is `Secure` whenever the browser uses HTTPS.
pub fn login_cookie(app: &App, request: &HeaderMap, token: Option<&str>) -> CookieJar {
    let origin = request.get(header::ORIGIN).and_then(|origin| origin.to_str().ok());
    let https = [app.public_url.as_deref(), origin].into_iter().flatten().any(|url| url.starts_with("https:"));
    let mut cookie = match token {
        Some(token) => cookies::lasting(COOKIE, token.to_owned(), logins::LONGEST_DAYS),
        None => cookies::lasting(COOKIE, String::new(), 0),
    };
    cookie.set_secure(https);
    cookies::set(cookie)
}
