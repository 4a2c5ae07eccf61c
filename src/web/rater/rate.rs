//! What a rater sends from the rating page: a rating, a skip or a correction.

use axum::extract::State;
use uuid::Uuid;

use super::item::ItemPage;
use crate::base::error::{Refusal, Result};
use crate::base::fields::Fields;
use crate::queue::checks;
use crate::tasks::rating::correction;
use crate::tasks::rating::submit::{self, Submitted};
use crate::web::extract::{Posted, Rater};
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

fn assignment(form: &Fields) -> Result<Uuid> {
    form.get("assignment").parse().map_err(|_| Refusal::Invalid.saying("not-your-item"))
}

async fn rate(State(app): State<App>, who: Rater, Translated(frame): Translated, Posted(sent): Posted) -> Page {
    match submit::rate(&app.rater_db, &who.study, &who.rater, assignment(&sent)?, &sent).await? {
        Submitted::Stored => see_other(&who.path("/rate")),
        Submitted::RatedBefore => done(&who.path("/rate"), frame.t("rated-before")),
        Submitted::Refused(item, faults) => {
            refused(ItemPage { sent, faults, ..ItemPage::next(frame, &who.study, &who.rater, item, None) })
        }
    }
}

async fn skip(State(app): State<App>, who: Rater, Posted(form): Posted) -> Page {
    submit::skip(&app.rater_db, &who.rater, assignment(&form)?, &form).await?;
    see_other(&who.path("/rate"))
}

async fn feedback_read(State(app): State<App>, who: Rater, Posted(form): Posted) -> Page {
    checks::feedback_read(&app.rater_db, &who.rater, assignment(&form)?).await?;
    see_other(&who.path("/rate"))
}

async fn reopen(State(app): State<App>, who: Rater, Translated(frame): Translated) -> Result<ItemPage> {
    let (item, sent) = correction::reopen(&app.rater_db, &who.study, &who.rater).await?;
    Ok(ItemPage { sent, correcting: true, ..ItemPage::new(frame, &who.study, item) })
}

async fn correct(State(app): State<App>, who: Rater, Translated(frame): Translated, Posted(sent): Posted) -> Page {
    match correction::correct(&app.rater_db, &who.study, &who.rater, assignment(&sent)?, &sent).await? {
        Submitted::Stored | Submitted::RatedBefore => done(&who.path("/rate"), frame.t("corrected")),
        Submitted::Refused(item, faults) => {
            refused(ItemPage { sent, faults, correcting: true, ..ItemPage::new(frame, &who.study, item) })
        }
    }
}
