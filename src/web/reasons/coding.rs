//! Coding one reason after another, and settling differences.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use super::account_of;
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::prose;
use crate::reasons::coding::{self, CodingState, CodingStep, SentCodes};
use crate::reasons::{Authors, ReasonKey};
use crate::study::Study;
use crate::web::extract::{Posted, Query, StudyCoordinator};
use crate::web::frame::{Frame, done, see_other};
use crate::web::{App, Page};

#[derive(Template, WebTemplate)]
#[template(path = "reasons/code.html")]
pub struct CodingPage {
    frame: Frame,
    study: Study,
    step: CodingStep,
    authors: Authors,
    state: CodingState,
}

fn address(study: &Study, step: CodingStep, authors: Authors) -> String {
    format!("/studies/{}/reasons/code?step={step}&of={authors}", study.slug())
}

fn step_and_authors(query: &Fields) -> (CodingStep, Authors) {
    (query.word("step").unwrap_or(CodingStep::Code), query.word("of").unwrap_or(Authors::Raters))
}

impl CodingPage {
    fn address(&self, step: CodingStep) -> String {
        address(&self.study, step, self.authors)
    }

    fn others(&self) -> (String, Authors) {
        let others = if self.authors == Authors::Raters { Authors::Judges } else { Authors::Raters };
        (address(&self.study, CodingStep::Code, others), others)
    }
}

pub async fn page(
    State(app): State<App>,
    who: StudyCoordinator,
    frame: Frame,
    Query(query): Query,
) -> Result<CodingPage> {
    let (step, authors) = step_and_authors(&query);
    let state = coding::next(&app.db, &who.study, account_of(&who)?, step, authors).await?;
    Ok(CodingPage { frame, study: who.study, step, authors, state })
}

pub async fn store(State(app): State<App>, who: StudyCoordinator, Query(query): Query, Posted(form): Posted) -> Page {
    let (step, authors) = step_and_authors(&query);
    let sent = SentCodes {
        step,
        key: ReasonKey { source_id: form.number("reason")?, question: form.get("question").to_owned() },
        codes: form.all("code").filter_map(|id| id.parse().ok()).collect(),
        last_code: form.number("last_code")?,
    };
    let next = address(&who.study, if step == CodingStep::Settle { step } else { CodingStep::Code }, authors);
    match coding::store(&app.db, &who.study, account_of(&who)?, sent).await? {
        Some(notice) => done(&next, notice),
        None => see_other(&next),
    }
}
