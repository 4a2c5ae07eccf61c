//! The planner, and the frozen plan.

use axum::Json;
use axum::extract::State;

use super::ApiResult;
use super::extract::{RequestBody, Team, check_names};
use super::material::Changed;
use crate::base::fields::Fields;
use crate::manage::update;
use crate::plan::{Plan, PlanRequest, freezing};
use crate::study::frozen::{self, FrozenPlan, Intent};
use crate::web::coordinator::plan::plan_for;
use crate::web::extract::Query;
use crate::web::{App, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/api/v1/studies/{slug}/plan", show)
        .put("/api/v1/studies/{slug}/plan", apply)
        .get("/api/v1/studies/{slug}/frozen-plan", show_frozen)
        .put("/api/v1/studies/{slug}/frozen-plan", freeze)
}

/// What a design will show and cost, as `blindpair study plan --format json` prints it
///
/// Each number that is left out is the study's own.
#[utoipa::path(get, path = "/studies/{slug}/plan", tag = "studies", operation_id = "get_plan",
    params(
        ("pilot" = Option<String>, Query, nullable = false, description = "The study from which to learn how answers vary"),
        ("question" = Option<String>, Query, nullable = false, description = "By default the first that scores systems"),
        ("systems" = Option<u32>, Query, nullable = false, description = "How many are compared"),
        ("dialogues" = Option<u32>, Query, nullable = false, description = "How many there are in all"),
        ("human_dialogues" = Option<f64>, Query, nullable = false, description = "The share of them that people rate"),
        ("human_sample" = Option<u32>, Query, nullable = false, description = "The items that people rate in each of those. 0 is all."),
        ("ratings_per_item" = Option<u16>, Query, nullable = false, description = "From different people"),
        ("overlap_share" = Option<f64>, Query, nullable = false, description = "The share of items that get that many ratings"),
        ("judges" = Option<u32>, Query, nullable = false, description = "How many answer on every item"),
        ("hourly_pay" = Option<f64>, Query, nullable = false, description = "What a rater is paid for an hour"),
        ("detect" = Option<f64>, Query, nullable = false, description = "A difference to find, in Elo or in the mean"),
    ),
    responses((status = OK, description = "The plan", body = Plan)))]
pub async fn show(State(app): State<App>, Team(who): Team, Query(query): Query) -> ApiResult<Json<Plan>> {
    check_names(&query, &[&PlanRequest::NAMES[..], &["pilot"]].concat())?;
    Ok(Json(plan_for(&app, &who, &query).await?))
}

/// Make a design the study's own
///
/// Until somebody has been given an item, the people's items are drawn anew.
#[utoipa::path(put, path = "/studies/{slug}/plan", tag = "studies", operation_id = "apply_plan", request_body = PlanRequest,
    responses((status = OK, description = "What was changed", body = Changed)))]
pub async fn apply(State(app): State<App>, Team(who): Team, sent: RequestBody) -> ApiResult<Json<Changed>> {
    let updated = update::to_design(&app.db, &who.actor, &who.study, &sent.json()?, &Fields::default()).await?;
    Ok(Json(Changed { message: updated.design_notice() }))
}

/// The frozen plan, with its text for a registry
#[utoipa::path(get, path = "/studies/{slug}/frozen-plan", tag = "studies", operation_id = "get_frozen_plan",
    responses((status = OK, description = "The plan", body = FrozenPlan)))]
pub async fn show_frozen(State(app): State<App>, Team(who): Team) -> ApiResult<Json<FrozenPlan>> {
    Ok(Json(frozen::get(&app.db, &who.study).await?))
}

/// Freeze the study's plan, for good
#[utoipa::path(put, path = "/studies/{slug}/frozen-plan", tag = "studies", operation_id = "freeze_plan", request_body = Intent,
    responses((status = OK, description = "The plan", body = FrozenPlan)))]
pub async fn freeze(State(app): State<App>, Team(who): Team, sent: RequestBody) -> ApiResult<Json<FrozenPlan>> {
    Ok(Json(freezing::freeze(&app.db, &who.actor, &who.study, sent.json()?).await?))
}
