//! The notice that says what a form has done. It travels in a cookie, and is shown once.

use axum::extract::Request;
use axum::http::{HeaderMap, Method};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum_extra::extract::cookie::CookieJar;

use super::cookies;

const COOKIE: &str = "blindpair_notice";
/// The most characters in a notice. Even at four bytes each, percent-encoded, these fit a cookie.
const LONGEST: usize = 330;

/// The part of a response that has the next page show this notice.
pub fn leave(notice: &str) -> CookieJar {
    cookies::set(cookies::plain(COOKIE, notice.chars().take(LONGEST).collect()))
}

pub fn of(request: &HeaderMap) -> Option<String> {
    cookies::get(request, COOKIE)
}

/// Marks a page that gives way to another by itself, and so leaves the notice for that one.
#[derive(Clone)]
pub struct Passing;

/// Removes the notice with the page that shows it.
pub async fn clear_once_shown(request: Request, next: Next) -> Response {
    let is_page = request.method() == Method::GET && !request.uri().path().starts_with("/static/");
    let has_notice = is_page && of(request.headers()).is_some();
    let response = next.run(request).await;
    if has_notice && response.status().is_success() && response.extensions().get::<Passing>().is_none() {
        return (cookies::set(cookies::lasting(COOKIE, String::new(), 0)), response).into_response();
    }
    response
}
