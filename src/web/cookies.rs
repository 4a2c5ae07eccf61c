//! What all of our cookies have in common.

use std::borrow::Cow;
use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, header};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};

/// A cookie for the whole site that no script can read, and that lasts until the browser closes.
pub fn plain(name: impl Into<Cow<'static, str>>, value: String) -> Cookie<'static> {
    Cookie::build((name, value)).path("/").http_only(true).same_site(SameSite::Lax).build()
}

/// The same, but lasting this many days. One of 0 days removes the cookie of its name.
pub fn lasting(name: impl Into<Cow<'static, str>>, value: String, days: u64) -> Cookie<'static> {
    let mut cookie = plain(name, value);
    cookie.set_max_age(Duration::from_secs(days * 86_400).try_into().ok());
    cookie
}

/// The part of a response that sets this cookie.
pub fn set(cookie: Cookie<'static>) -> CookieJar {
    CookieJar::new().add(cookie)
}

/// The value of one of a request's cookies.
pub fn get(request: &HeaderMap, name: &str) -> Option<String> {
    CookieJar::from_headers(request).get(name).map(|cookie| cookie.value().to_owned())
}

/// The names of a request's cookies.
pub fn names(request: &HeaderMap) -> Vec<String> {
    CookieJar::from_headers(request).iter().map(|cookie| cookie.name().to_owned()).collect()
}

/// Changes each cookie that a response sets.
pub fn change_all(response: &mut HeaderMap, change: impl Fn(&mut Cookie<'_>)) {
    let header::Entry::Occupied(mut values) = response.entry(header::SET_COOKIE) else { return };
    for value in values.iter_mut() {
        let Some(mut cookie) = value.to_str().ok().and_then(|text| Cookie::parse(text).ok()) else { continue };
        change(&mut cookie);
        if let Ok(changed) = HeaderValue::try_from(cookie.to_string()) {
            *value = changed;
        }
    }
}
