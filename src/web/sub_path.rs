//! Serves under a path such as `/rate`, while handlers and templates write their addresses from the root.
//!
//! Scripts must take their addresses from one of the [`ADDRESS_ATTRIBUTES`].

use axum::body::Body;
use axum::extract::Request;
use axum::http::header;
use axum::response::{IntoResponse, Response};

use super::cookies;
use crate::base::error::Error;

const ADDRESS_ATTRIBUTES: [&str; 5] = ["href", "src", "action", "formaction", "data-next"];

/// Takes the prefix off a request's address. One from outside the sub-path, such as a health check on the server's own
/// port, is left as it is.
pub fn strip(prefix: &str, mut request: Request) -> Request {
    let rest = request.uri().path_and_query().and_then(|address| address.as_str().strip_prefix(prefix));
    let inner = rest.and_then(|rest| match rest.bytes().next() {
        Some(b'/') => rest.parse().ok(),
        Some(b'?') | None => format!("/{rest}").parse().ok(),
        Some(_) => None,
    });
    if let Some(inner) = inner {
        *request.uri_mut() = inner;
    }
    request
}

/// Puts the prefix on a response's redirect, cookies and links.
pub async fn add(prefix: &str, response: Response) -> Response {
    let (mut parts, body) = response.into_parts();
    let headers = &mut parts.headers;
    let location = headers.get(header::LOCATION).and_then(|to| to.to_str().ok()).filter(|to| is_from_root(to));
    if let Some(location) = location.and_then(|to| format!("{prefix}{to}").parse().ok()) {
        headers.insert(header::LOCATION, location);
    }
    cookies::change_all(headers, |cookie| cookie.set_path(prefix.to_owned()));
    let is_html = headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    // A download is read away from the server, and keeps its bytes.
    if !is_html || headers.contains_key(header::CONTENT_DISPOSITION) {
        return Response::from_parts(parts, body);
    }
    headers.remove(header::CONTENT_LENGTH);
    match axum::body::to_bytes(body, usize::MAX).await {
        Ok(html) => Response::from_parts(parts, Body::from(prefixed(prefix, &String::from_utf8_lossy(&html)))),
        Err(error) => Error::internal(error).into_response(),
    }
}

fn is_from_root(address: &str) -> bool {
    address.starts_with('/') && !address.starts_with("//")
}

/// The page with the prefix on each address. Templates escape `<` in text and quote every attribute's value, so this is
/// all the parsing that they need.
fn prefixed(prefix: &str, html: &str) -> String {
    let mut out = String::with_capacity(html.len() + 32 * prefix.len());
    let mut rest = html;
    let mut copy = |rest: &mut &str, length: usize, then: &str| {
        let (taken, left) = rest.split_at(length);
        out.extend([taken, then]);
        *rest = left;
    };
    while let Some(tag) = rest.find('<') {
        copy(&mut rest, tag + 1, "");
        while let Some(quote) = rest.find(['"', '\'', '>']).filter(|&at| !rest[at..].starts_with('>')) {
            let mark = char::from(rest.as_bytes()[quote]);
            let value = &rest[quote + 1..];
            let name = rest[..quote].strip_suffix('=').and_then(|before| before.split_ascii_whitespace().next_back());
            let is_address = name.is_some_and(|name| ADDRESS_ATTRIBUTES.contains(&name)) && is_from_root(value);
            let length = value.find(mark).map_or(value.len(), |end| end + 1);
            copy(&mut rest, quote + 1, if is_address { prefix } else { "" });
            copy(&mut rest, length, "");
        }
    }
    out + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_in_tags_get_the_prefix() {
        let html = "<a title=\"it's > é\" href=\"/\">x</a><form\naction='/a?b=/c' data-next=\"/d\"><img src=\"/e\">";
        let expected =
            "<a title=\"it's > é\" href=\"/p/\">x</a><form\naction='/p/a?b=/c' data-next=\"/p/d\"><img src=\"/p/e\">";
        assert_eq!(prefixed("/p", html), expected);
    }

    #[test]
    fn text_and_other_addresses_stay_as_they_are() {
        for html in [
            "<p>Write href=\"/a\", or &lt;a href=\"/b\"&gt;.</p>",
            "<textarea name=\"t\">\nsrc='/a'</textarea>",
            "<input value=\"/a\" title=\"x href='/b'\" data-href=\"/c\">",
            "<a href=\"//example.org/\"><a href=\"https://example.org/\"><a href=\"#a\"><a href=\"\">",
            "<a title=\"unfinished",
        ] {
            assert_eq!(prefixed("/p", html), html);
        }
    }

    #[test]
    fn only_whole_segments_are_stripped() {
        for (sent, seen) in [("/p", "/"), ("/p?a", "/?a"), ("/p/p/x?a", "/p/x?a"), ("/password", "/password")] {
            assert_eq!(strip("/p", Request::get(sent).body(Body::empty()).unwrap()).uri(), seen);
        }
    }
}
