//! Progress, the report, the gate and exports.

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};

use super::ApiResult;
use super::extract::{StudyAdmin, Team, check_names, switch};
use crate::base::error::{Result, invalid};
use crate::base::fields::Fields;
use crate::export::Purpose;
use crate::export::history::{self, ExportRecord};
use crate::queue::progress::{self, Progress};
use crate::report::gate::{self, Gate};
use crate::report::{self, AnswerSource, Compare, Selection};
use crate::web::extract::Query;
use crate::web::report::compare::request_in;
use crate::web::{App, Routes, admin};

pub fn routes() -> Routes {
    Routes::default()
        .get("/api/v1/studies/{slug}/progress", show_progress)
        .get("/api/v1/studies/{slug}/report", show_report)
        .get("/api/v1/studies/{slug}/compare", compare)
        .get("/api/v1/studies/{slug}/paper", paper)
        .get("/api/v1/studies/{slug}/export", export)
        .get("/api/v1/studies/{slug}/exports", earlier_exports)
}

/// How far the rating has got, and what stands in its way
#[utoipa::path(get, path = "/studies/{slug}/progress", tag = "results", operation_id = "get_progress",
    responses((status = OK, description = "The counts", body = Progress)))]
pub async fn show_progress(State(app): State<App>, Team(who): Team) -> ApiResult<Json<Progress>> {
    Ok(Json(progress::of(&app.db, &who.study).await?))
}

/// The report, as `blindpair report --format json` prints it
#[utoipa::path(get, path = "/studies/{slug}/report", tag = "results", operation_id = "get_report",
    params(
        ("where" = Option<Vec<String>>, Query, nullable = false, description = "Only dialogues with this `TAG=VALUE`. It can be repeated."),
        ("group" = Option<String>, Query, nullable = false, description = "Only the ratings of this group of raters"),
        ("compare" = Option<String>, Query, nullable = false, description = "Set this tag's values side by side"),
        ("compare_groups" = Option<bool>, Query, nullable = false, description = "Set the groups of raters side by side"),
        ("question" = Option<String>, Query, nullable = false, description = "The question that the four answers are about"),
        ("source" = Option<String>, Query, nullable = false, description = "Whose scores lead: `humans`, a judge or `ensemble`"),
    ),
    responses((status = OK, description = "The report", body = ref("#/components/schemas/Report"), content_type = "application/json")))]
pub async fn show_report(State(app): State<App>, Team(who): Team, Query(query): Query) -> ApiResult<Response> {
    check_names(&query, &["where", "group", "compare", "compare_groups", "question", "source"])?;
    let selection = selection_in(&query)?;
    Ok(report::write(&app.db, &who.study, selection, |report| Ok(Json(report).into_response())).await?)
}

/// The files for a paper, as `blindpair paper` writes them
#[utoipa::path(get, path = "/studies/{slug}/paper", tag = "results", operation_id = "get_paper",
    params(
        ("where" = Option<Vec<String>>, Query, nullable = false, description = "Only dialogues with this `TAG=VALUE`. It can be repeated."),
        ("compare" = Option<String>, Query, nullable = false, description = "Set this tag's values side by side"),
        ("question" = Option<String>, Query, nullable = false, description = "The question that the findings are about"),
    ),
    responses((status = OK, description = "The files", content_type = "application/zip")))]
pub async fn paper(State(app): State<App>, Team(who): Team, Query(query): Query) -> ApiResult<Response> {
    check_names(&query, &["where", "compare", "question"])?;
    Ok(crate::web::report::paper::zip(&app, &who.study, selection_in(&query)?).await?)
}

/// Whether a candidate is worse than a baseline by more than a margin, as `blindpair compare --format json` prints it
#[utoipa::path(get, path = "/studies/{slug}/compare", tag = "results", operation_id = "compare_systems",
    params(
        ("candidate" = String, Query, description = "A system"),
        ("baseline" = String, Query, description = "Another system"),
        ("margin" = f64, Query, minimum = 0, description = "How far behind the candidate may be, in the win rate or the mean"),
        ("question" = Option<String>, Query, nullable = false, description = "By default the first with answers"),
        ("source" = Option<String>, Query, nullable = false, description = "`humans`, a judge or `ensemble`. By default people, if any answered."),
        ("other_raters" = Option<bool>, Query, nullable = false, description = "Decide by the interval over raters too"),
        ("where" = Option<Vec<String>>, Query, nullable = false, description = "Only dialogues with this `TAG=VALUE`. It can be repeated."),
        ("group" = Option<String>, Query, nullable = false, description = "Only the ratings of this group of raters"),
    ),
    responses((status = OK, description = "The answer, whichever it is", body = ref("#/components/schemas/Gate"), content_type = "application/json")))]
pub async fn compare(State(app): State<App>, Team(who): Team, Query(query): Query) -> ApiResult<Json<Gate>> {
    check_names(&query, &["candidate", "baseline", "margin", "question", "source", "other_raters", "where", "group"])?;
    let request = request_in(&query, selection_in(&query)?, switch(&query, "other_raters")?)?;
    Ok(Json(gate::decide(&app.db, &who.study, request).await?))
}

/// The ratings that a query asks to have reported, and what it asks to have compared.
fn selection_in(query: &Fields) -> Result<Selection> {
    let group = query.all("group").next().map(String::from);
    let compared_tag = query.all("compare").next().map(String::from);
    let compare = match (compared_tag, switch(query, "compare_groups")?) {
        (Some(_), true) => invalid!("Give `compare` or `compare_groups`, not both."),
        (Some(tag), false) => Some(Compare::Tag(tag)),
        (None, true) => Some(Compare::RaterGroups),
        (None, false) => None,
    };
    let question = query.all("question").next().map(String::from);
    let source = query.all("source").next().map(AnswerSource::named);
    let mut selection = Selection { group, compare, question, source, ..Selection::default() };
    for condition in query.all("where") {
        selection.narrow(condition)?;
    }
    Ok(selection)
}

/// Download the consented bundle (admins)
///
/// Each download is recorded. If it fails midway the connection is cut, and what arrived is not a valid zip.
#[utoipa::path(get, path = "/studies/{slug}/export", tag = "results", operation_id = "export",
    params(
        ("purpose" = inline(Purpose), Query, description = "`analysis` is for the study team, and `release` for the public"),
        ("workbook" = Option<bool>, Query, nullable = false, description = "`false` leaves out `tables.xlsx`, which is in the bundle by default"),
    ),
    responses((status = OK, description = "The bundle", content_type = "application/zip")))]
pub async fn export(State(app): State<App>, StudyAdmin(who): StudyAdmin, Query(query): Query) -> ApiResult<Response> {
    check_names(&query, &["purpose", "workbook"])?;
    let options = admin::export::bundle_options(&query)?;
    Ok(admin::export::bundle(app, who, options).await?)
}

/// The exports made so far, newest first (admins)
#[utoipa::path(get, path = "/studies/{slug}/exports", tag = "results", operation_id = "list_exports",
    responses((status = OK, description = "The exports", body = [ExportRecord])))]
pub async fn earlier_exports(
    State(app): State<App>,
    StudyAdmin(who): StudyAdmin,
) -> ApiResult<Json<Vec<ExportRecord>>> {
    Ok(Json(history::of(&app.db, &who.study).await?))
}
