//! The files for a paper, as one download.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use super::address::Address;
use crate::base::error::Result;
use crate::export::paper;
use crate::report::{self, AnswerSource, Selection, SelectionChoices};
use crate::study::Study;
use crate::web::frame::{Frame, attachment};
use crate::web::{App, Page};

#[derive(Template, WebTemplate)]
#[template(path = "report/paper.html")]
pub struct PaperPage {
    frame: Frame,
    study: Study,
    address: Address,
    choices: SelectionChoices,
    lead: String,
    methods: Vec<String>,
    unknowns: String,
    tables: usize,
    charts: usize,
}

pub async fn page(State(app): State<App>, address: Address, frame: Frame) -> Result<PaperPage> {
    let study = address.study.clone();
    study.check_shows_scores()?;
    report::write(&app.db, &study, address.selection.clone(), move |report| {
        let manuscript = report.manuscript();
        let exhibits = || manuscript.sections.iter().flat_map(|section| &section.exhibits);
        Ok(PaperPage {
            frame,
            study: address.study.clone(),
            address,
            choices: report.choices.clone(),
            lead: report.lead_question().to_owned(),
            tables: exhibits().count(),
            charts: exhibits().filter(|exhibit| exhibit.chart.is_some()).count(),
            methods: manuscript.methods,
            unknowns: manuscript.unknowns,
        })
    })
    .await
}

pub async fn download(State(app): State<App>, Address { study, selection, .. }: Address) -> Page {
    zip(&app, &study, selection).await
}

pub async fn zip(app: &App, study: &Study, selection: Selection) -> Page {
    let name = format!("{}-paper", study.slug());
    let files = paper::make(&app.db, study, selection).await?;
    Ok(attachment(&format!("{name}.zip"), "application/zip", files.zip(&name)?))
}
