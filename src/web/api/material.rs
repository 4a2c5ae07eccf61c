//! A study's systems, and changes to its material.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ApiResult;
use super::extract::{RequestBody, Team};
use crate::base::error::Error;
use crate::manage::retire::{self, Target};
use crate::manage::sample::{self, Drawn};
use crate::manage::{personas, tagging};
use crate::study::systems::{self, System};
use crate::web::{App, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/api/v1/studies/{slug}/systems", list_systems)
        .put("/api/v1/studies/{slug}/tags", set_tags)
        .put("/api/v1/studies/{slug}/retired", set_retired)
        .post("/api/v1/studies/{slug}/sample", draw_sample)
        .post("/api/v1/studies/{slug}/personas", add_personas)
}

#[derive(Serialize, ToSchema)]
pub struct Changed {
    pub message: String,
}

/// The systems, with their replies, items and ratings
#[utoipa::path(get, path = "/studies/{slug}/systems", tag = "material", operation_id = "list_systems",
    responses((status = OK, description = "The systems that have replies, by name", body = [System])))]
pub async fn list_systems(State(app): State<App>, Team(who): Team) -> ApiResult<Json<Vec<System>>> {
    let mut conn = app.db.acquire().await.map_err(Error::from)?;
    Ok(Json(systems::list(&mut conn, &who.study).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTags {
    /// By dialogue and tag, the new value. A null takes the tag off.
    #[schema(examples(json!({"d1": {"turn_type": "adversarial"}})))]
    dialogues: BTreeMap<String, BTreeMap<String, Option<String>>>,
}

/// Set or remove dialogues' tags
///
/// Tags that are not named stay as they are.
#[utoipa::path(put, path = "/studies/{slug}/tags", tag = "material", operation_id = "set_tags", request_body = NewTags,
    responses((status = OK, description = "What was changed", body = Changed)))]
pub async fn set_tags(State(app): State<App>, Team(who): Team, sent: RequestBody) -> ApiResult<Json<Changed>> {
    let changes = sent.json::<NewTags>()?.dialogues;
    Ok(Json(Changed { message: tagging::set_by_name(&app.db, &who.actor, &who.study, changes).await? }))
}

/// It names an `item`, a `dialogue`, a `dialogue` with its `reply`, or a `system`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Retirement {
    retired: bool,
    item: Option<String>,
    dialogue: Option<String>,
    reply: Option<String>,
    system: Option<String>,
}

/// Retire or restore an item, a reply, a dialogue or a system
#[utoipa::path(put, path = "/studies/{slug}/retired", tag = "material", operation_id = "set_retired", request_body = Retirement,
    responses((status = OK, description = "What was changed", body = Changed)))]
pub async fn set_retired(State(app): State<App>, Team(who): Team, sent: RequestBody) -> ApiResult<Json<Changed>> {
    let Retirement { retired, item, dialogue, reply, system } = sent.json()?;
    let target = Target::named(item.as_deref(), dialogue.as_deref(), reply.as_deref(), system.as_deref())?;
    Ok(Json(Changed { message: retire::set(&app.db, &who.actor, &who.study, target, retired).await? }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSample {
    /// Say what it would cost, but draw nothing.
    #[serde(default)]
    dry_run: bool,
}

/// Draw items for people where a system has too few
#[utoipa::path(post, path = "/studies/{slug}/sample", tag = "material", operation_id = "draw_sample", request_body = NewSample,
    responses((status = OK, description = "What was drawn, or would be", body = Drawn)))]
pub async fn draw_sample(State(app): State<App>, Team(who): Team, sent: RequestBody) -> ApiResult<Json<Drawn>> {
    Ok(Json(match sent.json::<NewSample>()?.dry_run {
        true => sample::preview(&app.db, &who.study).await?,
        false => sample::draw(&app.db, &who.actor, &who.study, None).await?,
    }))
}

/// Add the built-in synthetic personas, a dialogue each
#[utoipa::path(post, path = "/studies/{slug}/personas", tag = "material", operation_id = "add_personas",
    responses((status = OK, description = "What was added", body = Changed)))]
pub async fn add_personas(State(app): State<App>, Team(who): Team) -> ApiResult<Json<Changed>> {
    Ok(Json(Changed { message: personas::add(&app.db, &who.actor, &who.study).await? }))
}
