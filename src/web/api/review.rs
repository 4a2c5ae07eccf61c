//! A writing study's replies, and their review.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use utoipa::ToSchema;

use super::ApiResult;
use super::extract::{RequestBody, Team};
use super::material::Changed;
use crate::db::ids::RatingId;
use crate::manage::review::{self, Chosen, ListedReply};
use crate::web::{App, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/api/v1/studies/{slug}/replies", list)
        .post("/api/v1/studies/{slug}/replies/accepted", accept)
        .post("/api/v1/studies/{slug}/replies/rejected", reject)
}

/// A writing study's replies, with their marks and the audit's findings
#[utoipa::path(get, path = "/studies/{slug}/replies", tag = "writing", operation_id = "list_written_replies",
    responses((status = OK, description = "The replies, dialogue by dialogue", body = [ListedReply])))]
pub async fn list(State(app): State<App>, Team(who): Team) -> ApiResult<Json<Vec<ListedReply>>> {
    Ok(Json(review::list(&app.db, &who.study).await?.into_iter().map(ListedReply::from).collect()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    #[schema(value_type = Vec<i64>)]
    ids: Vec<RatingId>,
}

/// Add waiting replies to the rating study
#[utoipa::path(post, path = "/studies/{slug}/replies/accepted", tag = "writing", operation_id = "accept_replies",
    request_body = Acceptance, responses((status = OK, description = "What was changed", body = Changed)))]
pub async fn accept(State(app): State<App>, Team(who): Team, sent: RequestBody) -> ApiResult<Json<Changed>> {
    let Acceptance { ids } = sent.json()?;
    Ok(Json(Changed { message: review::accept(&app.db, &who.actor, &who.study, Chosen::These(&ids)).await? }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRejection {
    #[schema(value_type = Vec<i64>)]
    ids: Vec<RatingId>,
    /// The writer can read it.
    reason: String,
}

/// Reject waiting replies, and open their dialogues to other writers
#[utoipa::path(post, path = "/studies/{slug}/replies/rejected", tag = "writing", operation_id = "reject_replies",
    request_body = NewRejection, responses((status = OK, description = "What was changed", body = Changed)))]
pub async fn reject(State(app): State<App>, Team(who): Team, sent: RequestBody) -> ApiResult<Json<Changed>> {
    let NewRejection { ids, reason } = sent.json()?;
    Ok(Json(Changed { message: review::set_rejected(&app.db, &who.actor, &who.study, &ids, Some(&reason)).await? }))
}
