//! The blinding audit's page, where each finding is kept, redacted or retired.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::prose;
use crate::db::ids::FindingId;
use crate::import::blinding::{self, Audit, CAVEAT, Concern, Listing};
use crate::manage::{findings, redaction};
use crate::study::Study;
use crate::web::extract::{Posted, Query, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

const OF_EACH: i64 = 5;
const OF_ONE: i64 = 50;

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/blinding", show).post("/studies/{slug}/blinding", decide)
}

#[derive(Template, WebTemplate)]
#[template(path = "import/blinding.html")]
struct BlindingPage {
    frame: Frame,
    study: Study,
    listing: Listing,
    audit: Audit,
    kept: u64,
}

/// Where the page's forms go, and lead back to.
fn address(study: &Study, listing: &Listing) -> String {
    let query = listing.only.map(|concern| format!("?only={concern}&after={}", listing.after));
    format!("/studies/{}/blinding{}", study.slug(), query.unwrap_or_default())
}

fn listing(query: &Fields) -> Listing {
    match query.word("only") {
        Ok(concern) => {
            Listing { only: Some(concern), after: query.number("after").unwrap_or(FindingId(0)), most: OF_ONE }
        }
        Err(_) => Listing::first(OF_EACH),
    }
}

async fn show(
    State(app): State<App>,
    who: StudyCoordinator,
    Query(query): Query,
    frame: Frame,
) -> Result<BlindingPage> {
    let study = who.study;
    let listing = listing(&query);
    let audit = blinding::audit(&mut *app.db.acquire().await?, &study, &listing).await?;
    Ok(BlindingPage { frame, kept: blinding::findings::kept(&app.db, &study).await?, study, listing, audit })
}

async fn decide(
    State(app): State<App>,
    who: StudyCoordinator,
    query: Query,
    frame: Frame,
    Posted(form): Posted,
) -> Page {
    let db = &app.db;
    let actor = &who.actor;
    let study = &who.study;
    let decided = async {
        match form.get("decision") {
            "reopen" => findings::reopen(db, actor, study).await,
            "audit_again" => findings::audit_again(db, actor, study).await,
            "redact" if form.get("finding") == "all" => {
                redaction::mend_all(db, actor, study, form.word("concern")?).await
            }
            "redact" => {
                let wording = form.all("wording").next().map(|_| form.text("wording"));
                redaction::redact(db, actor, study, form.number("finding")?, wording.as_deref()).await
            }
            _ => {
                let finding = if form.get("finding") == "all" { None } else { Some(form.number("finding")?) };
                findings::decide(db, actor, study, form.word("concern")?, finding, form.word("decision")?).await
            }
        }
    };
    match decided.await {
        Ok(notice) => done(&address(study, &listing(&query.0)), notice.replace('`', "")),
        Err(error) => refused(show(State(app), who, query, frame.refusing(error, form)?).await?),
    }
}
