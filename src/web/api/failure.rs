//! Errors as JSON.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::base::error::Error;
use crate::base::problems::Problem;

#[derive(Serialize, ToSchema)]
pub struct Failure {
    #[serde(skip)]
    status: StatusCode,
    /// What happened, and what to do next.
    error: String,
    /// For a refused import, the first of its problems.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<Problem>,
}

impl Failure {
    pub fn new(status: StatusCode, error: impl Into<String>) -> Self {
        Self { status, error: error.into(), problems: Vec::new() }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = error.status();
        if status.is_server_error() {
            tracing::error!("{error}");
        }
        if status.is_server_error() && !error.is_passing() {
            return Self::new(
                status,
                "The server could not do this just now. Try again, or give an admin the X-Request-Id.",
            );
        }
        let failure = Self::new(status, error.to_string());
        match error {
            Error::Import(problems) => Self { problems: problems.listed, ..failure },
            _ => failure,
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(&self)).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

/// Gives the framework's bare rejections the same shape.
pub async fn dress_rejection(response: Response) -> Response {
    let status = response.status();
    if !status.is_client_error()
        || response.headers().get(header::CONTENT_TYPE).is_some_and(|t| t == "application/json")
    {
        return response;
    }
    let message = match status {
        StatusCode::PAYLOAD_TOO_LARGE => "The body is too large. Send less.",
        StatusCode::REQUEST_TIMEOUT => "The body stopped arriving. Send the request again.",
        StatusCode::METHOD_NOT_ALLOWED => "This address does not take this method. Use one in the Allow header.",
        _ => "The request could not be read. Compare it with /api/v1/openapi.json.",
    };
    Failure::new(status, message).into_response()
}
