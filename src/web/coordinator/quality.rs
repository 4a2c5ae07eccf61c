//! The live board with its exclusions, and the queue of flagged items.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::base::error::Result;
use crate::base::prose;
use crate::manage::{self, exclusion};
use crate::quality::board;
use crate::queue::progress::{self, Progress};
use crate::study::Study;
use crate::tasks::flags::{self, Flagged};
use crate::web::extract::{Posted, Query, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/quality", show_board)
        .post("/studies/{slug}/quality", set_exclusion)
        .get("/studies/{slug}/quality/flags", flagged)
        .post("/studies/{slug}/quality/flags", decide)
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/board.html")]
struct BoardPage {
    frame: Frame,
    study: Study,
    progress: Progress,
    /// Those on this page.
    rows: Vec<board::BoardRow>,
    raters: usize,
    /// From 1.
    page: usize,
    pages: usize,
}

const RATERS_A_PAGE: usize = 100;

/// The query of a page of the board, which the first has none of.
fn page_query(page: usize) -> String {
    if page > 1 { format!("?page={page}") } else { String::new() }
}

async fn show_board(
    State(app): State<App>,
    StudyCoordinator { study, .. }: StudyCoordinator,
    frame: Frame,
    Query(query): Query,
) -> Result<BoardPage> {
    let progress = progress::of(&app.db, &study).await?;
    let all = board::rows(&app.db, &study).await?;
    let raters = all.len();
    let pages = raters.div_ceil(RATERS_A_PAGE).max(1);
    let page = query.optional_number("page")?.unwrap_or(1).clamp(1, pages);
    let rows = all.into_iter().skip((page - 1) * RATERS_A_PAGE).take(RATERS_A_PAGE).collect();
    Ok(BoardPage { frame, study, progress, rows, raters, page, pages })
}

async fn set_exclusion(
    State(app): State<App>,
    who: StudyCoordinator,
    frame: Frame,
    query: Query,
    Posted(form): Posted,
) -> Page {
    let back = who.path("/quality") + &page_query(query.0.optional_number("page")?.unwrap_or(1));
    let rater = form.get("rater");
    let reason = (!form.ticked("undo")).then(|| form.get("reason"));
    match exclusion::set(&app.db, &who.actor, &who.study, rater, reason).await {
        Ok(notice) => done(&back, notice),
        Err(error) => refused(show_board(State(app), who, frame.refusing(error, form)?, query).await?),
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/flags.html")]
struct FlagsPage {
    frame: Frame,
    study: Study,
    items: Vec<Flagged>,
}

async fn flagged(State(app): State<App>, who: StudyCoordinator, frame: Frame) -> Result<FlagsPage> {
    Ok(FlagsPage { frame, items: flags::waiting(&app.db, &who.study).await?, study: who.study })
}

async fn decide(State(app): State<App>, who: StudyCoordinator, Posted(form): Posted) -> Page {
    let notice = manage::flags::decide(&app.db, &who.actor, &who.study, form.get("item"), form.word("ruling")?).await?;
    done(&who.path("/quality/flags"), notice)
}
