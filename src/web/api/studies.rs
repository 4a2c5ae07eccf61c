//! Studies, their state and their items.

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderName, StatusCode, header};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::ApiResult;
use super::extract::{RequestBody, Staff, Team};
use crate::base::error::Error;
use crate::manage::{edit, update};
use crate::study::{self, Definition, Listed, NamedItem, StudyFile};
use crate::web::{App, Routes};

const FILE_NAME: &str = "The study";

pub fn routes() -> Routes {
    Routes::default()
        .get("/api/v1/studies", list)
        .post("/api/v1/studies", create)
        .get("/api/v1/studies/{slug}", show)
        .put("/api/v1/studies/{slug}", update)
        .put("/api/v1/studies/{slug}/state", set_state)
        .get("/api/v1/studies/{slug}/items", items)
}

#[derive(Serialize, ToSchema)]
pub struct Study {
    slug: String,
    title: String,
    state: study::State,
    /// The study file's keys, with the preset copied in. It can be changed and sent back.
    #[schema(value_type = Object)]
    definition: Definition,
}

fn shown(study: study::Study) -> Json<Study> {
    Json(Study {
        slug: study.slug().into(),
        title: study.title().into(),
        state: study.state,
        definition: study.definition,
    })
}

/// The keys of a study file, of which these are the first few.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(examples(json!({"slug": "pilot", "title": "Pilot", "preset": "heart", "consent": {"text": "Your answers are stored."}})))]
pub struct StudyKeys {
    #[schema(pattern = "^[a-z0-9_][a-z0-9_-]*$", max_length = 64)]
    slug: String,
    #[schema(min_length = 1, max_length = 200)]
    title: String,
    #[schema(examples("heart"))]
    preset: Option<String>,
    #[serde(flatten)]
    rest: serde_json::Map<String, Value>,
}

/// The study file in a body. JSON goes by way of TOML, so that both mean exactly the same.
fn study_file(sent: &RequestBody) -> ApiResult<StudyFile> {
    if sent.kind == "application/toml" {
        let text = str::from_utf8(&sent.bytes).map_err(|_| Error::Invalid("The body is not UTF-8 text.".into()))?;
        return Ok(StudyFile::parse(FILE_NAME, text)?);
    }
    let keys = without_nulls(serde_json::json!(sent.json::<StudyKeys>()?));
    let text =
        toml::to_string(&keys).map_err(|error| Error::Invalid(format!("{FILE_NAME} cannot be read: {error}.")))?;
    // The caller never saw this text, so a line's number would mean nothing to them.
    let quote_line = |error: Error| {
        let message = error.to_string();
        let placed = message.strip_prefix(FILE_NAME).and_then(|rest| rest.strip_prefix(", line ")?.split_once(": "));
        let quoted = placed.and_then(|(line, what)| Some((text.lines().nth(line.parse::<usize>().ok()? - 1)?, what)));
        quoted.map_or(error, |(line, what)| {
            Error::Invalid(format!("{FILE_NAME}, at {}: {what}", crate::base::prose::quoted(line)))
        })
    };
    Ok(StudyFile::parse(FILE_NAME, &text).map_err(quote_line)?)
}

/// The value without its keys that are null, which TOML cannot write.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(keys) => keys
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        Value::Array(values) => values.into_iter().map(without_nulls).collect(),
        other => other,
    }
}

/// The studies that the caller runs, newest first
#[utoipa::path(get, path = "/studies", tag = "studies", operation_id = "list_studies",
    responses((status = OK, description = "The studies", body = [Listed])))]
pub async fn list(State(app): State<App>, Staff(account): Staff) -> ApiResult<Json<Vec<Listed>>> {
    Ok(Json(study::run_by(&app.db, &account).await?))
}

/// Create a draft
#[utoipa::path(post, path = "/studies", tag = "studies", operation_id = "create_study",
    request_body(content((StudyKeys = "application/json"), (String = "application/toml"))),
    responses((status = CREATED, description = "The new study", body = Study)))]
pub async fn create(
    State(app): State<App>,
    Staff(account): Staff,
    sent: RequestBody,
) -> ApiResult<(StatusCode, [(HeaderName, String); 1], Json<Study>)> {
    let study = edit::create(&app.db, &account.actor(), study_file(&sent)?.resolve(&[])?).await?;
    Ok((StatusCode::CREATED, [(header::LOCATION, format!("/api/v1/studies/{}", study.slug()))], shown(study)))
}

/// A study's definition and state
#[utoipa::path(get, path = "/studies/{slug}", tag = "studies", operation_id = "get_study",
    responses((status = OK, description = "The study", body = Study)))]
pub async fn show(Team(who): Team) -> Json<Study> {
    shown(who.study)
}

/// Replace the definition
///
/// The slug cannot change, and the questions freeze at the first rating or verdict. A topic stays while a rater opts out of it.
#[utoipa::path(put, path = "/studies/{slug}", tag = "studies", operation_id = "update_study",
    request_body(content((StudyKeys = "application/json"), (String = "application/toml"))),
    responses((status = OK, description = "The study as it now is", body = Study)))]
pub async fn update(State(app): State<App>, Team(who): Team, sent: RequestBody) -> ApiResult<Json<Study>> {
    Ok(shown(update::from_file(&app.db, &who.actor, &who.study, study_file(&sent)?, false).await?.study))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewState {
    state: study::State,
}

/// Open, pause or close a study
#[utoipa::path(put, path = "/studies/{slug}/state", tag = "studies", operation_id = "set_state", request_body = NewState,
    responses((status = OK, description = "The study as it now is", body = Study)))]
pub async fn set_state(State(app): State<App>, Team(who): Team, sent: RequestBody) -> ApiResult<Json<Study>> {
    edit::set_state(&app.db, &who.actor, &who.study, sent.json::<NewState>()?.state).await?;
    Ok(shown(study::find(&app.db, who.study.slug()).await?))
}

/// The items, by the ids that files of ratings and verdicts use
#[utoipa::path(get, path = "/studies/{slug}/items", tag = "studies", operation_id = "list_items",
    responses((status = OK, description = "Every item, in the order of import", body = [NamedItem])))]
pub async fn items(State(app): State<App>, Team(who): Team) -> ApiResult<Json<Vec<NamedItem>>> {
    Ok(Json(study::items::named(&app.db, &who.study).await?))
}
