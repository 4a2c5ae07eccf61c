//! The report: loads a study's numbers, calls `stats`, and shapes the result once for page, JSON and text.
//!
//! `load` and `data` number everything by content, `panel` turns one question's answers into votes,
//! `kinds` says what each kind of question does with them, `conclusions` decides what may be claimed, and `document`
//! lays it all out.

mod assisted;
pub mod chart;
mod codes;
mod conclusions;
mod coverage;
mod data;
mod document;
pub mod gate;
mod groups;
pub mod items;
mod kinds;
mod load;
mod measure;
mod models;
mod named;
mod options;
mod panel;
pub mod pilot;
mod planned;
mod provenance;
mod question;
mod sample;
mod scores;
mod selection;
mod shares;
mod slices;
mod source;
#[cfg(test)]
mod tests;
mod threads;
mod wording;
mod worker;
mod writers;

use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;
use sqlx::{PgConnection, PgPool};

pub use document::{Cell, DatasheetEntry, Exhibit, Links, Manuscript, Table};
pub use load::is_random_sample;
pub use selection::{Compare, Selection, SelectionChoices};
pub use source::AnswerSource;
pub use wording::{columns, wrapped};

use crate::base::error::Result;
use crate::base::machine;
use crate::stats::{BOOTSTRAP_RESAMPLES, BOOTSTRAP_SEED};
use crate::study::hiding::HidingStep;
use crate::study::{Definition, Study};
use codes::CodesReport;
use conclusions::Conclusions;
use coverage::Coverage;
use data::Data;
use groups::{PooledGroups, QuestionGroup};
use models::ModelReport;
use named::Named;
use panel::{QuestionPanel, RatedBy, RatingCounts};
use planned::PlannedResult;
use provenance::Provenance;
use question::QuestionReport;
use selection::View;
use slices::{Exclusions, SideBySide};
use threads::ThreadCounts;
use worker::{JustMade, LoadedStudy, ReportPermit};
use writers::WriterCounts;

#[derive(Serialize)]
pub struct Report {
    schema: u32,
    study: String,
    title: String,
    synthetic: bool,
    #[serde(flatten)]
    conclusions: Conclusions,
    plan: Option<PlannedResult>,
    scores_hidden: bool,
    score_hiding: Vec<HidingStep>,
    pub selection: Selection,
    settings: ReportSettings,
    counts: RatingCounts,
    questions: Named<QuestionReport>,
    groups: Named<QuestionGroup>,
    comparison: Option<SideBySide>,
    exclusions: Option<Exclusions>,
    coverage: Coverage,
    models: Vec<ModelReport>,
    threads: Option<ThreadCounts>,
    writers: Option<WriterCounts>,
    reason_codes: Option<CodesReport>,
    #[serde(skip)]
    provenance: Provenance,
    #[serde(skip)]
    pub choices: SelectionChoices,
    #[serde(skip)]
    definition: Definition,
    /// Counted ratings that came from a file, of which nobody here can say that they were blind.
    #[serde(skip)]
    imported: usize,
}

#[derive(Serialize)]
struct ReportSettings {
    ratings_per_item: u16,
    alt_test_epsilon: f64,
    /// The judges of the ensemble; empty when there is none.
    ensemble: Vec<String>,
    bootstrap_resamples: usize,
    bootstrap_seed: u64,
}

/// The report of an export, which calls it inside its snapshot.
pub async fn compute(conn: &mut PgConnection, study: &Study, selection: &Selection) -> Result<Report> {
    let permit = ReportPermit::wait(worker::turn(study).await).await?.on_one_thread();
    let rows = load::rows(conn, study, selection.scope).await?;
    let selection = selection.clone();
    permit.run(move |_| Report::new(&Data::new(rows)?, selection)).await
}

/// Computes the report and writes it out, both off the async threads. It holds a connection only
/// while it reads, and not while it waits for its turn.
pub async fn write<T: Send + 'static>(
    db: &PgPool,
    study: &Study,
    selection: Selection,
    writer: impl FnOnce(&Report) -> Result<T> + Send + 'static,
) -> Result<T> {
    let report = shared(db, study, selection).await?;
    machine::in_background(move || writer(&report)).await?
}

/// One computation serves all equal requests that were waiting when it began.
async fn shared(db: &PgPool, study: &Study, selection: Selection) -> Result<Arc<Report>> {
    let asked_at = Instant::now();
    let turn = worker::turn(study).await;
    if let Some(report) = turn.find(&selection, asked_at) {
        return Ok(report);
    }
    let permit = ReportPermit::wait(turn).await?;
    let begun_at = Instant::now();
    let LoadedStudy { permit, snapshot, rows } = permit.load(db, study, selection.scope).await?;
    snapshot.commit().await?;
    let compute = move |just_made: &mut JustMade| {
        let report = Arc::new(Report::new(&Data::new(rows)?, selection)?);
        just_made.add(begun_at, report.clone());
        Ok(report)
    };
    permit.run(compute).await
}

impl Report {
    fn new(data: &Data, selection: Selection) -> Result<Self> {
        let definition = &data.definition;
        let choices = SelectionChoices::new(data);
        let selection = choices.resolve(selection)?;
        let view = View::new(data, &selection);
        let mut pools = PooledGroups::default();
        let mut questions = Named::default();
        for panel in QuestionPanel::all(data, &view) {
            pools.add(&panel);
            questions.push(&panel.question.id, QuestionReport::new(&panel));
        }
        let counted = || data.ratings.iter().filter(|row| view.has_rating(data, row));
        let shown = (!data.hides_scores).then_some(&view);
        let comparison = shown.and_then(|view| SideBySide::new(data, view, &selection, &questions));
        let report = Self {
            reason_codes: shown.and_then(|view| CodesReport::new(data, view, comparison.as_ref())),
            plan: PlannedResult::new(data, &selection),
            scores_hidden: data.hides_scores,
            score_hiding: data.score_hiding.clone(),
            provenance: data.provenance.clone(),
            schema: 1,
            conclusions: Conclusions::default(),
            study: definition.slug.clone(),
            title: definition.title.clone(),
            synthetic: definition.synthetic,
            settings: ReportSettings {
                ratings_per_item: definition.ratings_per_item,
                alt_test_epsilon: definition.alt_test_epsilon,
                ensemble: data.ensemble().into_iter().map(|judge| data.judges[judge].clone()).collect(),
                bootstrap_resamples: BOOTSTRAP_RESAMPLES,
                bootstrap_seed: BOOTSTRAP_SEED,
            },
            counts: RatingCounts::new(data, counted().map(RatedBy::from)),
            imported: counted().filter(|row| row.imported).count(),
            groups: pools.summarise(&questions),
            comparison,
            exclusions: shown.and_then(|view| Exclusions::new(data, view, &questions)),
            coverage: Coverage::new(data, &view),
            models: data.models.iter().filter_map(|record| ModelReport::new(record, &selection)).collect(),
            threads: ThreadCounts::new(&data.provenance.threads, &selection),
            writers: WriterCounts::new(data, &view),
            definition: definition.clone(),
            questions,
            selection,
            choices,
        };
        Ok(Self { conclusions: Conclusions::of(&report), ..report })
    }

    /// The id of the question that the four answers are about.
    pub fn lead_question(&self) -> &str {
        self.lead().map_or("", |question| question.id)
    }
}
