//! Errors as pages.

use askama::Template;
use askama_web::WebTemplate;
use axum::Extension;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::frame::Frame;
use super::interruptions::Interrupted;
use super::observe::RequestId;
use crate::base::error::{Error, Refusal};
use crate::base::language::{Language, Phrase};

#[derive(Template, WebTemplate)]
#[template(path = "error.html")]
struct ErrorPage {
    frame: Frame,
    heading: String,
    message: String,
}

fn page(status: StatusCode, language: Language, title: Option<String>, message: String) -> Response {
    let general = language.say(match status {
        StatusCode::NOT_FOUND => "error-not-found",
        StatusCode::FORBIDDEN => "error-forbidden",
        StatusCode::SERVICE_UNAVAILABLE => "error-unavailable",
        _ if status.is_server_error() => "error-server",
        _ => "error-other",
    });
    let heading = title.unwrap_or(general);
    (status, ErrorPage { frame: Frame { language, ..Frame::default() }, heading, message }).into_response()
}

impl Error {
    pub(super) fn status(&self) -> StatusCode {
        match self {
            Self::Invalid(_) | Self::Outdated { .. } | Self::Import(_) | Self::Told(Refusal::Invalid, _) => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            Self::NotFound(_) | Self::Told(Refusal::NotFound, _) => StatusCode::NOT_FOUND,
            Self::Forbidden(_) | Self::Told(Refusal::Forbidden, _) => StatusCode::FORBIDDEN,
            Self::Told(Refusal::Throttled, _) => StatusCode::TOO_MANY_REQUESTS,
            Self::Unavailable(_) | Self::Busy | Self::DiskFull | Self::TooSlow | Self::Silent => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            Self::Database(_) | Self::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

/// A response that carries a [`Phrase`] gets its page from [`dress_rejection`], which knows the language.
impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = self.status();
        match self {
            Self::Told(_, phrase) => (status, Extension(phrase)).into_response(),
            Self::Busy => {
                (status, Extension(Phrase::from("server-busy")), Extension(Interrupted::Locked)).into_response()
            }
            Self::DiskFull => {
                tracing::error!("{self}");
                (status, Extension(Phrase::from("disk-full")), Extension(Interrupted::DiskFull)).into_response()
            }
            _ if status.is_client_error() => page(status, Language::English, None, self.to_string()),
            _ => {
                // The cause may name what a rater must not learn, so it goes to the log alone.
                tracing::error!("{self}");
                (status, Extension(Phrase::from("server-fault")), Extension(Interrupted::Fault)).into_response()
            }
        }
    }
}

/// Gives refusals that are to be translated, and the framework's bare ones, a page with a way on.
pub async fn dress_rejection(language: Language, Extension(id): Extension<RequestId>, response: Response) -> Response {
    let status = response.status();
    let kind = response.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let phrase = match (response.extensions().get::<Phrase>(), status) {
        (Some(phrase), _) => *phrase,
        _ if !status.is_client_error() || kind.is_some_and(|kind| !kind.starts_with("text/plain")) => return response,
        (_, StatusCode::FORBIDDEN) => "cross-site".into(),
        (_, StatusCode::PAYLOAD_TOO_LARGE) => "too-large".into(),
        _ => "unreadable".into(),
    };
    let mut message = phrase.say(language);
    if status.is_server_error() {
        message = format!("{message} {}", language.say_with("fault-reference", [("id", id.0.into())]));
    }
    let mut page = page(status, language, phrase.title(language), message);
    for cookie in response.headers().get_all(header::SET_COOKIE) {
        page.headers_mut().append(header::SET_COOKIE, cookie.clone());
    }
    page
}
