//! The JSON API. It calls the same functions as the pages and the commands.

mod document;
mod extract;
mod failure;
mod imports;
mod material;
mod models;
mod plans;
mod results;
mod review;
mod studies;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Json, Router};
use serde::Serialize;
use tower_http::catch_panic::CatchPanicLayer;
use utoipa::ToSchema;

pub use failure::dress_rejection;

use super::{App, Routes};
use crate::accounts::Role;
use crate::base::error::Error;
use extract::TokenOwner;
use failure::Failure;

/// What every handler returns.
type ApiResult<T> = Result<T, Failure>;

fn routes() -> Routes {
    [
        Routes::default().get("/api/v1/me", me),
        studies::routes(),
        imports::routes(),
        material::routes(),
        models::routes(),
        review::routes(),
        plans::routes(),
        results::routes(),
    ]
    .into_iter()
    .collect()
}

pub fn router() -> Router<App> {
    let unknown = async |_: Request| {
        Failure::from(Error::NotFound("There is no such operation. /api/v1/openapi.json lists them.".into()))
    };
    (routes().get("/api/v1/openapi.json", document::serve).router)
        .route("/api/{*unknown}", any(unknown))
        .layer(CatchPanicLayer::custom(|_| Failure::from(Error::internal("a handler panicked")).into_response()))
}

/// Passes a request on, and gives it up if the database falls silent.
pub async fn unless_silent(State(app): State<App>, request: Request, next: Next) -> Response {
    app.pulse.unless_silent(next.run(request)).await.unwrap_or_else(|error| Failure::from(error).into_response())
}

#[derive(Serialize, ToSchema)]
struct Owner {
    name: String,
    role: Role,
}

/// The account that the token acts as
#[utoipa::path(get, path = "/me", tag = "account", operation_id = "get_account", responses((status = OK, description = "The token's owner", body = Owner)))]
async fn me(TokenOwner(account): TokenOwner) -> Json<Owner> {
    Json(Owner { name: account.name, role: account.role })
}
