//! What a participant sends from an item's page: a rating or a reply, a skip or a correction.

use askama::Template;
use askama_web::WebTemplate;
use axum::Extension;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;

use super::Heading;
use super::extract::{Answering, Rater, path_of};
use super::item::ItemPage;
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::language::Phrase;
use crate::people::obstacles::Act;
use crate::people::work;
use crate::tasks::correction::{self, Corrected};
use crate::tasks::submit::{self, Submitted};
use crate::tasks::unsent::{self, Unsent};
use crate::tasks::visit::Visit;
use crate::tasks::{flags, form, skip};
use crate::web::extract::Query;
use crate::web::frame::{Frame, Translated, done, refused, see_other};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .post("/studies/{slug}/rate", rate)
        .get("/studies/{slug}/unsent", show_unsent)
        .post("/studies/{slug}/skip", skip)
        .post("/studies/{slug}/feedback", feedback_read)
        .get("/studies/{slug}/correct", reopen)
        .post("/studies/{slug}/correct", correct)
}

async fn rate(State(app): State<App>, Answering { mut visit, form, frame, .. }: Answering) -> Page {
    match submit::submit(&app.rater_db, &mut visit, &form).await? {
        Submitted::Stored => go_on(&visit, &form, &frame, None),
        Submitted::RatedBefore if frame.writes => not_stored(&visit, frame, &form, "rated-before"),
        Submitted::RatedBefore => go_on(&visit, &form, &frame, Some("rated-before")),
        Submitted::Refused(item, faults) => {
            refused(ItemPage { sent: form, faults, ..ItemPage::next(frame, &visit, item, None) })
        }
    }
}

async fn skip(State(app): State<App>, Answering { visit, form, frame, .. }: Answering) -> Page {
    skip::skip(&app.rater_db, &visit, &form).await?;
    go_on(&visit, &form, &frame, None)
}

/// Leads to the next step, with this message and thanks for any flag that the form carried.
fn go_on(visit: &Visit, form: &Fields, frame: &Frame, message: Option<&str>) -> Page {
    let flagged = flags::sent(form).is_some() && visit.participant.may(Act::Flag);
    let notices: Vec<String> =
        message.into_iter().chain(flagged.then_some("flag-sent")).map(|key| frame.t(key)).collect();
    let next = path_of(&visit.study, "/rate");
    if notices.is_empty() { see_other(&next) } else { done(&next, notices.join(" ")) }
}

/// An earlier item, for which the browser has kept answers. The script asks first, and goes by the status.
async fn show_unsent(
    State(app): State<App>,
    Rater(visit): Rater,
    Translated(frame): Translated,
    Query(query): Query,
) -> Page {
    let refusal = |status: StatusCode, key| Ok((status, Extension(Phrase::from(key))).into_response());
    let Some(assignment) = query.optional_number("assignment")? else {
        return see_other(&path_of(&visit.study, "/rate"));
    };
    match unsent::find(&app.rater_db, &visit, assignment).await? {
        Unsent::Open(item) => Ok(ItemPage { late: true, ..ItemPage::next(frame, &visit, item, None) }.into_response()),
        Unsent::Finished => refusal(StatusCode::CONFLICT, "unsent-finished"),
        Unsent::Gone => refusal(StatusCode::GONE, "unsent-gone"),
    }
}

async fn feedback_read(State(app): State<App>, Answering { visit, assignment, .. }: Answering) -> Page {
    work::note_feedback_read(&app.rater_db, visit.participant.id, assignment).await?;
    see_other(&path_of(&visit.study, "/rate"))
}

async fn reopen(State(app): State<App>, Rater(visit): Rater, Translated(frame): Translated) -> Result<ItemPage> {
    let (item, sent) = correction::reopen(&app.rater_db, &visit).await?;
    Ok(ItemPage { sent, correcting: true, ..ItemPage::new(frame, &visit.study, item) })
}

/// Says that a correction came too late, and shows what was written in it.
#[derive(Template, WebTemplate)]
#[template(path = "rater/not_corrected.html")]
struct NotCorrectedPage {
    frame: Frame,
    heading: Heading,
    why: &'static str,
    written: Vec<String>,
    /// The fields that would store it as a correction. They are empty if that cannot be.
    as_correction: Fields,
}

fn not_stored(visit: &Visit, frame: Frame, sent: &Fields, why: &'static str) -> Page {
    let written = form::written(&visit.study.definition, sent);
    let is_offered = why == "rated-before" && correction::is_offered(&visit.participant);
    let as_correction = if is_offered { sent.clone() } else { Fields::default() };
    refused(NotCorrectedPage { frame, as_correction, heading: Heading::from(&visit.study), why, written })
}

async fn correct(State(app): State<App>, Answering { visit, form, frame, .. }: Answering) -> Page {
    match correction::correct(&app.rater_db, &visit, &form).await? {
        Corrected::Stored => go_on(&visit, &form, &frame, Some("corrected")),
        Corrected::TooLate => not_stored(&visit, frame, &form, "cannot-correct"),
        Corrected::Refused(item, faults) => {
            refused(ItemPage { sent: form, faults, correcting: true, ..ItemPage::new(frame, &visit.study, item) })
        }
    }
}
