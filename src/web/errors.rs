//! Errors as pages.

use askama::Template;
use askama_web::WebTemplate;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::frame::Frame;
use super::session::Interrupted;
use crate::error::Error;

#[derive(Template, WebTemplate)]
#[template(path = "error.html")]
struct ErrorPage {
    frame: Frame,
    heading: &'static str,
    message: String,
}

fn page(status: StatusCode, message: impl Into<String>) -> Response {
    let heading = match status {
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::FORBIDDEN => "Not allowed",
        StatusCode::SERVICE_UNAVAILABLE => "Back in a moment",
        _ if status.is_server_error() => "Something went wrong",
        _ => "That did not work",
    };
    (status, ErrorPage { frame: Frame::default(), heading, message: message.into() }).into_response()
}

impl Error {
    pub(super) fn status(&self) -> StatusCode {
        match self {
            Self::Invalid(_) | Self::Import(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::Forbidden(_) => StatusCode::FORBIDDEN,
            Self::Throttled(_) => StatusCode::TOO_MANY_REQUESTS,
            Self::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
            Self::Database(_) | Self::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = self.status();
        if status.is_client_error() {
            return page(status, self.to_string());
        }
        // The cause may name what a rater must not learn, so it goes to the log alone.
        tracing::error!("{self}");
        let mut response =
            page(status, "The server could not do this just now. Try again, and tell an admin if it keeps happening.");
        response.extensions_mut().insert(Interrupted::ByFault);
        response
    }
}

/// Gives the framework's bare rejections a page with a way on.
pub async fn dress_rejection(response: Response) -> Response {
    let status = response.status();
    let kind = response.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    if !status.is_client_error() || kind.is_some_and(|kind| !kind.starts_with("text/plain")) {
        return response;
    }
    let message = match status {
        StatusCode::FORBIDDEN => {
            "This form was sent from another site, so it was ignored. Open the page here and send it again."
        }
        StatusCode::PAYLOAD_TOO_LARGE => "That is more than this form takes. Go back and send less.",
        StatusCode::METHOD_NOT_ALLOWED => "This address cannot be used in this way. Go back to the page that led here.",
        _ => "The request could not be read. Go back, reload the page and try again.",
    };
    page(status, message)
}
