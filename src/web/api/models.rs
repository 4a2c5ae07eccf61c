//! Endpoints, and the runs of judges and systems.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ApiResult;
use super::extract::{RequestBody, Team};
use super::material::Changed;
use crate::base::error::{Error, Result};
use crate::db::ids::RunId;
use crate::jobs::model_run::{self, RunAction, RunStatus};
use crate::jobs::{Job, JobState, Told};
use crate::models::caps::{self, EndpointUse};
use crate::models::forecast::Forecast;
use crate::models::record::{self, Refusal};
use crate::models::replies::{self, Waiting};
use crate::models::saved::{self, RunSettings};
use crate::models::trial::Tried;
use crate::study::Study;
use crate::web::{App, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/api/v1/studies/{slug}/endpoints", list_endpoints)
        .put("/api/v1/studies/{slug}/endpoints/cap", set_cap)
        .get("/api/v1/studies/{slug}/runs", list_runs)
        .post("/api/v1/studies/{slug}/runs", create_run)
        .get("/api/v1/studies/{slug}/runs/{run}", show_run)
        .put("/api/v1/studies/{slug}/runs/{run}", change_run)
        .post("/api/v1/studies/{slug}/runs/{run}/actions", act)
        .get("/api/v1/studies/{slug}/held-replies", show_held)
        .post("/api/v1/studies/{slug}/held-replies", pair_held)
}

/// The endpoints that this server may call, with the study's calls and caps
#[utoipa::path(get, path = "/studies/{slug}/endpoints", tag = "models", operation_id = "list_endpoints",
    responses((status = OK, description = "The endpoints", body = [EndpointUse])))]
pub async fn list_endpoints(State(app): State<App>, Team(who): Team) -> ApiResult<Json<Vec<EndpointUse>>> {
    Ok(Json(caps::list(&app.db, &who.study, &app.jobs.endpoints).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCap {
    endpoint: String,
    /// The most calls. Null goes back to the model file's cap.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schema(required)]
    calls: Option<u32>,
}

/// Cap this study's calls to an endpoint
///
/// For admins.
#[utoipa::path(put, path = "/studies/{slug}/endpoints/cap", tag = "models", operation_id = "set_cap", request_body = NewCap,
    responses((status = OK, description = "What was changed", body = Changed)))]
pub async fn set_cap(State(app): State<App>, Team(who): Team, sent: RequestBody) -> ApiResult<Json<Changed>> {
    caps::check_may_set(&who.actor)?;
    let NewCap { endpoint, calls } = sent.json()?;
    let entry = app.jobs.endpoints.find(&endpoint)?;
    Ok(Json(Changed { message: caps::set(&app.db, &who.actor, &who.study, entry, calls).await? }))
}

/// The latest work on a run, or on the held replies.
#[derive(Serialize, ToSchema)]
pub struct JobProgress {
    state: JobState,
    is_trial: bool,
    /// The calls that have ended since it last began, of `total`.
    done: i64,
    total: i64,
    /// Its latest message or warning.
    note: Option<String>,
    error: Option<String>,
    lines: Vec<String>,
    warnings: Vec<String>,
    /// A trial's answers.
    tried: Vec<Tried>,
}

impl From<Job> for JobProgress {
    fn from(job: Job) -> Self {
        let Told { lines, warnings } = job.told();
        let tried = job.tried();
        let Job { state, done, total, note, error, work, .. } = job;
        Self { state, is_trial: work.is_trial(), done, total, note, error, lines, warnings, tried }
    }
}

#[derive(Serialize, ToSchema)]
pub struct ListedRun {
    #[schema(value_type = i64)]
    id: RunId,
    settings: RunSettings,
    /// Null until it is tried or started.
    job: Option<JobProgress>,
}

impl From<RunStatus> for ListedRun {
    fn from(RunStatus { id, settings, job }: RunStatus) -> Self {
        Self { id, settings, job: job.map(JobProgress::from) }
    }
}

#[derive(Serialize, ToSchema)]
pub struct WholeRun {
    #[serde(flatten)]
    run: ListedRun,
    /// What is left to ask. Null while the run is under way, or if this server lacks its endpoint.
    forecast: Option<Forecast>,
    refusals: Vec<Refusal>,
}

async fn whole(app: &App, study: &Study, id: RunId) -> Result<Json<WholeRun>> {
    let run = model_run::find(&mut *app.db.acquire().await?, study, id).await?;
    let forecast = run.outlook(&app.jobs, study).await?.and_then(Result::ok);
    let refusals = record::refusals(&app.db, study, run.settings.role, &run.settings.name, i64::MAX).await?;
    Ok(Json(WholeRun { run: run.into(), forecast, refusals }))
}

fn run_in(Path((_, id)): Path<(String, String)>) -> Result<RunId> {
    id.parse().map_err(|_| saved::gone())
}

/// The study's runs, oldest first
#[utoipa::path(get, path = "/studies/{slug}/runs", tag = "models", operation_id = "list_runs",
    responses((status = OK, description = "The runs", body = [ListedRun])))]
pub async fn list_runs(State(app): State<App>, Team(who): Team) -> ApiResult<Json<Vec<ListedRun>>> {
    let mut conn = app.db.acquire().await.map_err(Error::from)?;
    Ok(Json(model_run::list(&mut conn, &who.study).await?.into_iter().map(ListedRun::from).collect()))
}

/// Set up a run of a judge or a system
///
/// Nothing is sent until it is tried or started. The same settings again give the same run.
#[utoipa::path(post, path = "/studies/{slug}/runs", tag = "models", operation_id = "create_run", request_body = RunSettings,
    responses((status = CREATED, description = "The run, with its prompt and cost", body = WholeRun)))]
pub async fn create_run(
    State(app): State<App>,
    Team(who): Team,
    sent: RequestBody,
) -> ApiResult<(StatusCode, Json<WholeRun>)> {
    let id = saved::create(&app.db, &who.study, &app.jobs.endpoints, &sent.json()?).await?;
    Ok((StatusCode::CREATED, whole(&app, &who.study, id).await?))
}

/// A run's progress, and what it has yet to ask
#[utoipa::path(get, path = "/studies/{slug}/runs/{run}", tag = "models", operation_id = "get_run", params(("run" = i64, Path)),
    responses((status = OK, description = "The run", body = WholeRun)))]
pub async fn show_run(
    State(app): State<App>,
    Team(who): Team,
    path: Path<(String, String)>,
) -> ApiResult<Json<WholeRun>> {
    Ok(whole(&app, &who.study, run_in(path)?).await?)
}

/// Replace a run's settings
#[utoipa::path(put, path = "/studies/{slug}/runs/{run}", tag = "models", operation_id = "change_run", params(("run" = i64, Path)),
    request_body = RunSettings, responses((status = OK, description = "The run", body = WholeRun)))]
pub async fn change_run(
    State(app): State<App>,
    Team(who): Team,
    path: Path<(String, String)>,
    sent: RequestBody,
) -> ApiResult<Json<WholeRun>> {
    let id = run_in(path)?;
    let new: RunSettings = sent.json()?;
    let replace = |settings: &mut RunSettings| {
        *settings = new;
        Ok(())
    };
    model_run::change(&app.jobs, &who.study, id, replace).await?;
    Ok(whole(&app, &who.study, id).await?)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAction {
    action: RunAction,
}

/// Try, start, cancel or remove a run
///
/// `start` also resumes. It answers at once, and the run goes on in the background.
#[utoipa::path(post, path = "/studies/{slug}/runs/{run}/actions", tag = "models", operation_id = "act_on_run",
    params(("run" = i64, Path)), request_body = NewAction,
    responses((status = OK, description = "The run, or null once it is removed", body = Option<WholeRun>)))]
pub async fn act(
    State(app): State<App>,
    Team(who): Team,
    path: Path<(String, String)>,
    sent: RequestBody,
) -> ApiResult<Json<Option<WholeRun>>> {
    let id = run_in(path)?;
    let NewAction { action } = sent.json()?;
    model_run::act(&app.jobs, &who.actor, &who.study, id, action, None).await?;
    Ok(Json(if action == RunAction::Remove { None } else { Some(whole(&app, &who.study, id).await?.0) }))
}

#[derive(Serialize, ToSchema)]
pub struct HeldReplies {
    waiting: Vec<Waiting>,
    /// The latest pairing.
    job: Option<JobProgress>,
}

/// The replies that wait to be paired
#[utoipa::path(get, path = "/studies/{slug}/held-replies", tag = "models", operation_id = "get_held_replies",
    responses((status = OK, description = "Their number by system", body = HeldReplies)))]
pub async fn show_held(State(app): State<App>, Team(who): Team) -> ApiResult<Json<HeldReplies>> {
    let job = model_run::pairing(&app.db, &who.study).await?.map(JobProgress::from);
    Ok(Json(HeldReplies { waiting: replies::waiting(&app.db, &who.study).await?, job }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPairing {
    /// Pair the replies that were cut off too.
    #[serde(default)]
    cut_off: bool,
}

/// Pair the held replies of all systems together
#[utoipa::path(post, path = "/studies/{slug}/held-replies", tag = "models", operation_id = "pair_held_replies",
    request_body = NewPairing, responses((status = OK, description = "How far that has come", body = HeldReplies)))]
pub async fn pair_held(State(app): State<App>, Team(who): Team, sent: RequestBody) -> ApiResult<Json<HeldReplies>> {
    model_run::pair(&app.jobs, &who.actor, &who.study, sent.json::<NewPairing>()?.cut_off).await?;
    show_held(State(app), Team(who)).await
}
