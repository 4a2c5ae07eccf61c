//! The page that sets a candidate against a baseline.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;
use axum::response::IntoResponse;

use super::address::Address;
use crate::base::error::{Result, invalid};
use crate::base::fields::Fields;
use crate::report::Selection;
use crate::report::gate::{self, Gate, GateChoices, GateRequest};
use crate::study::Study;
use crate::web::frame::{Frame, refused};
use crate::web::{App, Page};

#[derive(Template, WebTemplate)]
#[template(path = "report/compare.html")]
struct ComparePage {
    frame: Frame,
    study: Study,
    address: Address,
    choices: GateChoices,
    questions: Vec<String>,
    gate: Option<Gate>,
}

/// The request that a query makes, on the page and in the API.
pub fn request_in(query: &Fields, selection: Selection, other_raters: bool) -> Result<GateRequest> {
    if let Some(missing) = ["candidate", "baseline", "margin"].into_iter().find(|name| !query.ticked(name)) {
        invalid!("There is no `{missing}`. Give a candidate, a baseline and a margin.");
    }
    Ok(GateRequest {
        candidate: query.get("candidate").to_owned(),
        baseline: query.get("baseline").to_owned(),
        margin: query.number("margin")?,
        other_raters,
        selection,
    })
}

pub async fn page(State(app): State<App>, address: Address, frame: Frame) -> Page {
    let study = address.study.clone();
    let query = address.query.clone();
    let rated = study.definition.questions.iter().filter(|question| !question.is_text());
    let questions = rated.map(|question| question.id.clone()).collect();
    let choices = gate::choices(&app.db, &study).await?;
    let page = ComparePage { frame, study, address, choices, questions, gate: None };
    if !query.ticked("candidate") && !query.ticked("margin") {
        return Ok(page.into_response());
    }
    let decided = match request_in(&query, page.address.selection.clone(), query.ticked("other_raters")) {
        Ok(request) => gate::decide(&app.db, &page.study, request).await,
        Err(error) => Err(error),
    };
    match decided {
        Ok(gate) => Ok(ComparePage { gate: Some(gate), ..page }.into_response()),
        Err(error) => refused(ComparePage { frame: page.frame.refusing(error, query)?, ..page }),
    }
}
