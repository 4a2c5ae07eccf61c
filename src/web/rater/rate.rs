//! What a rater sends from the rating page: a rating, a skip or a correction.

use axum::extract::State;

use super::extract::{Answering, Rater, path_of};
use super::item::ItemPage;
use crate::base::error::Result;
use crate::people::work;
use crate::tasks::rating::correction;
use crate::tasks::rating::submit::{self, Submitted};
use crate::tasks::skip;
use crate::web::frame::{Translated, done, refused, see_other};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .post("/studies/{slug}/rate", rate)
        .post("/studies/{slug}/skip", skip)
        .post("/studies/{slug}/feedback", feedback_read)
        .get("/studies/{slug}/correct", reopen)
        .post("/studies/{slug}/correct", correct)
}

async fn rate(State(app): State<App>, Answering { mut visit, form, frame, .. }: Answering) -> Page {
    let next = path_of(&visit.study, "/rate");
    match submit::rate(&app.rater_db, &mut visit, &form).await? {
        Submitted::Stored => see_other(&next),
        Submitted::RatedBefore => done(&next, frame.t("rated-before")),
        Submitted::Refused(item, faults) => {
            refused(ItemPage { sent: form, faults, ..ItemPage::next(frame, &visit, item, None) })
        }
    }
}

async fn skip(State(app): State<App>, Answering { visit, form, .. }: Answering) -> Page {
    skip::skip(&app.rater_db, &visit, &form).await?;
    see_other(&path_of(&visit.study, "/rate"))
}

async fn feedback_read(State(app): State<App>, Answering { visit, assignment, .. }: Answering) -> Page {
    work::note_feedback_read(&app.rater_db, visit.participant.id, assignment).await?;
    see_other(&path_of(&visit.study, "/rate"))
}

async fn reopen(State(app): State<App>, Rater(visit): Rater, Translated(frame): Translated) -> Result<ItemPage> {
    let (item, sent) = correction::reopen(&app.rater_db, &visit).await?;
    Ok(ItemPage { sent, correcting: true, ..ItemPage::new(frame, &visit.study, item) })
}

async fn correct(State(app): State<App>, Answering { visit, form, frame, .. }: Answering) -> Page {
    match correction::correct(&app.rater_db, &visit, &form).await? {
        Submitted::Stored | Submitted::RatedBefore => done(&path_of(&visit.study, "/rate"), frame.t("corrected")),
        Submitted::Refused(item, faults) => {
            refused(ItemPage { sent: form, faults, correcting: true, ..ItemPage::new(frame, &visit.study, item) })
        }
    }
}
