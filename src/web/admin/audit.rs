//! The audit log.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::base::error::Result;
use crate::base::prose;
use crate::db::audit::{self, Filter, Logged, Topic};
use crate::db::ids::EventId;
use crate::web::extract::{Admin, Query};
use crate::web::frame::Frame;
use crate::web::{App, Routes};

const A_PAGE: usize = 100;

pub fn routes() -> Routes {
    Routes::default().get("/audit", log)
}

#[derive(Template, WebTemplate)]
#[template(path = "admin/audit.html")]
struct AuditPage {
    frame: Frame,
    events: Vec<Logged>,
    /// The id that the next page starts before, if there is one.
    older: Option<EventId>,
}

async fn log(State(app): State<App>, _: Admin, frame: Frame, Query(query): Query) -> Result<AuditPage> {
    let filter = Filter {
        topic: query.filled("topic").map(|_| query.word("topic")).transpose()?,
        study: query.text("study"),
        text: query.text("text"),
        before: query.optional_number("before")?,
    };
    let mut events = audit::search(&app.db, &filter, A_PAGE as i64 + 1).await?;
    let older = (events.len() > A_PAGE).then(|| events[A_PAGE - 1].id);
    events.truncate(A_PAGE);
    Ok(AuditPage { frame: Frame { sent: Some(query), ..frame }, events, older })
}
