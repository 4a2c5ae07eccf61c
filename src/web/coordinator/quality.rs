//! The live board with its exclusions, and the queue of flagged items.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::base::error::Result;
use crate::base::prose;
use crate::manage::flags::Ruling;
use crate::manage::{self, exclusion};
use crate::quality::board;
use crate::queue::progress::{self, Progress};
use crate::study::Study;
use crate::tasks::flags::{self, Flagged};
use crate::web::extract::{Posted, StudyCoordinator};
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
    rows: Vec<board::BoardRow>,
}

async fn show_board(
    State(app): State<App>,
    StudyCoordinator { study, .. }: StudyCoordinator,
    frame: Frame,
) -> Result<BoardPage> {
    let progress = progress::of(&app.db, &study).await?;
    let rows = board::rows(&app.db, &study).await?;
    Ok(BoardPage { frame, study, progress, rows })
}

async fn set_exclusion(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    let rater = form.get("rater");
    let reason = (!form.ticked("undo")).then(|| form.get("reason"));
    let outcome = if reason.is_some() { "is excluded, and their slots are open again" } else { "counts again" };
    match exclusion::set(&app.db, &who.actor, &who.study, rater, reason).await {
        Ok(()) => done(&who.path("/quality"), format!("{rater} {outcome}.")),
        Err(error) => refused(show_board(State(app), who, frame.refusing(error, form)?).await?),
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
    let ruling = form.word("ruling")?;
    manage::flags::decide(&app.db, &who.actor, &who.study, form.get("item"), ruling).await?;
    let notice = match ruling {
        Ruling::Keep => "The item is kept.",
        Ruling::Retire => "The item is retired. Nobody is given it, and its ratings leave the report.",
        Ruling::RetireDialogue => "Every item of the dialogue is retired.",
    };
    done(&who.path("/quality/flags"), notice)
}
