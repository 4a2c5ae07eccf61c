//! A run's own page: what it would send and cost, a trial's answers, its progress, and how it ended.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{Path, State};

use super::AtRun;
use crate::base::error::Result;
use crate::base::prose;
use crate::jobs::model_run::{self, RunAction, RunStatus};
use crate::jobs::{Job, JobState, Told};
use crate::models::forecast::Forecast;
use crate::models::record::{self, Refusal};
use crate::models::saved::{self, RunSettings};
use crate::models::trial::{self, Tried};
use crate::models::{CallOutcome, Message, ModelRole, replies};
use crate::study::Study;
use crate::web::extract::{Posted, StudyCoordinator};
use crate::web::frame::{Frame, done, refused, see_other, without_flags};
use crate::web::{App, Page, Routes};

const REFUSALS_SHOWN: i64 = 100;

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/models/{run}", show).post("/studies/{slug}/models/{run}", act)
}

#[derive(Template, WebTemplate)]
#[template(path = "models/run.html")]
struct RunPage {
    frame: Frame,
    study: Study,
    run: RunStatus,
    /// What is left to ask, or why this server cannot ask it. There is none while the run is under way.
    forecast: Option<Result<Forecast, String>>,
    refusals: Vec<Refusal>,
    /// The answers under its name.
    stored: i64,
    /// Some of its replies wait to be paired.
    has_held: bool,
}

impl RunPage {
    fn told(&self) -> Told {
        self.run.job.as_ref().map(Job::told).unwrap_or_default()
    }

    fn tried(&self) -> Vec<Tried> {
        self.run.job.as_ref().map(Job::tried).unwrap_or_default()
    }

    fn start_label(&self) -> &'static str {
        match self.run.job.as_ref().filter(|job| !job.work.is_trial()).map(|job| job.state) {
            Some(JobState::Done) => "Ask for what is missing",
            None if self.stored == 0 => "Start the run",
            _ => "Resume the run",
        }
    }
}

async fn show(State(app): State<App>, AtRun { who, run }: AtRun, frame: Frame) -> Result<RunPage> {
    let study = who.study;
    let forecast = run.outlook(&app.jobs, &study).await?;
    let RunSettings { role, name, .. } = &run.settings;
    let refusals = record::refusals(&app.db, &study, *role, name, REFUSALS_SHOWN).await?;
    let stored = record::count_calls(&app.db, &study, *role, name).await?;
    let has_held = replies::waiting(&app.db, &study).await?.iter().any(|held| held.system == *name);
    Ok(RunPage { frame, study, run, forecast, refusals, stored, has_held })
}

async fn act(
    State(app): State<App>,
    who: StudyCoordinator,
    Path((_, id)): Path<(String, String)>,
    frame: Frame,
    Posted(form): Posted,
) -> Page {
    let run = id.parse().map_err(|_| saved::gone())?;
    let action = form.word("action")?;
    match model_run::act(&app.jobs, &who.actor, &who.study, run, action, Some(form.get("seen"))).await {
        Ok(()) if action == RunAction::Remove => {
            done(&who.path("/models"), "The run is removed. Any answers that it stored stay.")
        }
        Ok(()) => see_other(&who.path(&format!("/models/{run}"))),
        Err(error) => {
            let at_run = AtRun::find(&app, who, &id).await?;
            refused(show(State(app), at_run, frame.refusing(error, form)?).await?)
        }
    }
}
