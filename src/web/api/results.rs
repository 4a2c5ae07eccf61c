//! Progress, the report and exports.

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
use crate::report::{self, Compare, Selection};
use crate::web::extract::Query;
use crate::web::{App, Routes, admin};

pub fn routes() -> Routes {
    Routes::default()
        .get("/api/v1/studies/{slug}/progress", show_progress)
        .get("/api/v1/studies/{slug}/report", show_report)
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
    ),
    responses((status = OK, description = "The report", body = ref("#/components/schemas/Report"), content_type = "application/json")))]
pub async fn show_report(State(app): State<App>, Team(who): Team, Query(query): Query) -> ApiResult<Response> {
    check_names(&query, &["where", "group", "compare", "compare_groups"])?;
    let selection = selection_in(&query)?;
    Ok(report::write(&app.db, &who.study, selection, |report| Ok(Json(report).into_response())).await?)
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
    let mut selection = Selection { group, compare, ..Selection::default() };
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
