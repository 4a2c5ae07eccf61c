//! The login's cookie, and finding who is logged in.

use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::cookie::{Cookie, CookieJar};

use super::{App, cookies};
use crate::accounts::logins::{self, Login};
use crate::base::error::Result;

const COOKIE: &str = "blindpair_login";
/// A Prolific rater has a login for each study, in a cookie whose name is this and the slug. That cookie outlasts its
/// login, and so tells that its holder has no password.
const PROLIFIC_COOKIE: &str = "blindpair_prolific_";
const PROLIFIC_COOKIE_DAYS: u64 = 90;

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

/// The token with which this browser came to the study from Prolific, if it did.
pub fn prolific_token(request: &Parts, slug: &str) -> Option<String> {
    cookies::get(&request.headers, &format!("{PROLIFIC_COOKIE}{slug}"))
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

/// Ends a POST that has let someone in from Prolific. Their logins to other studies go on.
pub fn enter_from_prolific(app: &App, request: &HeaderMap, token: &str, slug: &str) -> Response {
    let jar = CookieJar::new().add(secret(app, request, COOKIE.into(), token, logins::LONGEST_DAYS)).add(secret(
        app,
        request,
        format!("{PROLIFIC_COOKIE}{slug}"),
        token,
        PROLIFIC_COOKIE_DAYS,
    ));
    (jar, Redirect::to(&format!("/studies/{slug}/rate"))).into_response()
}

/// The part of a response that sets an account's login, or clears it. Either way no Prolific rater's is left behind.
pub fn login_cookie(app: &App, request: &HeaderMap, token: Option<&str>) -> CookieJar {
    let days = if token.is_some() { logins::LONGEST_DAYS } else { 0 };
    let jar = cookies::set(secret(app, request, COOKIE.into(), token.unwrap_or_default(), days));
    let from_prolific = cookies::names(request).into_iter().filter(|name| name.starts_with(PROLIFIC_COOKIE));
    from_prolific.fold(jar, |jar, name| jar.add(secret(app, request, name, "", 0)))
}

/// A cookie that is `Secure` whenever the browser uses HTTPS.
fn secret(app: &App, request: &HeaderMap, name: String, token: &str, days: u64) -> Cookie<'static> {
    let origin = request.get(header::ORIGIN).and_then(|origin| origin.to_str().ok());
    let https = [app.public_url.as_deref(), origin].into_iter().flatten().any(|url| url.starts_with("https:"));
    let mut cookie = cookies::lasting(name, token.to_owned(), days);
    cookie.set_secure(https);
    cookie
}
