//! The Models page: a study's runs, the replies that wait to be paired, and the server's endpoints.

mod run;
mod settings;

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;

use super::extract::{Admin, Posted, Rejection, StudyCoordinator, path_part};
use super::frame::{Frame, done, refused, see_other, without_flags};
use super::{App, Page, Routes};
use crate::base::error::{Error, Result};
use crate::base::{merge, prose};
use crate::jobs::model_run::{self, RunStatus};
use crate::jobs::{Job, JobState, Told};
use crate::models::caps::{self, EndpointUse};
use crate::models::record::{self, CallCounts, ModelRecord};
use crate::models::replies::{self, Waiting};
use crate::models::{ModelRole, saved};
use crate::study::{Study, systems};

pub fn routes() -> Routes {
    let own = Routes::default()
        .get("/studies/{slug}/models", show)
        .post("/studies/{slug}/models/pair", pair)
        .post("/studies/{slug}/models/cap", set_cap);
    [own, settings::routes(), run::routes()].into_iter().collect()
}

/// Someone who runs the study in the path, with the run in the path.
struct AtRun {
    who: StudyCoordinator,
    run: RunStatus,
}

impl AtRun {
    async fn find(app: &App, who: StudyCoordinator, id: &str) -> Result<Self> {
        let id = id.parse().map_err(|_| saved::gone())?;
        Ok(Self { run: model_run::find(&mut *app.db.acquire().await?, &who.study, id).await?, who })
    }
}

impl FromRequestParts<App> for AtRun {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        let who = StudyCoordinator::from_request_parts(parts, app).await?;
        Ok(Self::find(app, who, &path_part(parts, "run").await?).await?)
    }
}

impl RunStatus {
    /// Where it stands, in a word or two, and the class of its badge.
    fn badge(&self) -> (&'static str, &'static str) {
        let Some(job) = &self.job else { return ("Not running", "") };
        match (job.state, job.work.is_trial()) {
            (JobState::Queued, _) => ("Waiting", "open"),
            (JobState::Running, _) if job.cancel_asked => ("Stopping", "warn"),
            (JobState::Running, true) => ("Trying", "open"),
            (JobState::Running, false) => ("Running", "open"),
            (JobState::Done, true) => ("Tried", ""),
            (JobState::Done, false) => ("Done", ""),
            (JobState::Failed, _) => ("Stopped", "warn"),
            (JobState::Cancelled, _) => ("Cancelled", "warn"),
        }
    }
}

/// A row of the list: a saved run, or a name whose answers came from a command or from a run that was removed.
struct Listed {
    role: ModelRole,
    name: String,
    model: String,
    counts: CallCounts,
    run: Option<RunStatus>,
    /// What a run that is done could ask by now.
    calls_left: usize,
}

#[derive(Template, WebTemplate)]
#[template(path = "models/list.html")]
struct ModelsPage {
    frame: Frame,
    study: Study,
    listed: Vec<Listed>,
    waiting: Vec<Waiting>,
    pairing: Option<Job>,
    /// The systems that people will not rate.
    warnings: Vec<String>,
    endpoints: Vec<EndpointUse>,
}

impl ModelsPage {
    fn is_busy(&self) -> bool {
        self.listed.iter().flat_map(|row| &row.run).any(RunStatus::is_active) || self.is_pairing()
    }

    fn is_pairing(&self) -> bool {
        self.pairing.iter().any(Job::is_active)
    }

    fn holds_whole(&self) -> bool {
        self.waiting.iter().any(|held| held.complete > 0)
    }

    fn holds_cut_off(&self) -> bool {
        self.waiting.iter().any(|held| held.cut_off > 0)
    }

    fn paired(&self) -> Told {
        self.pairing.as_ref().map(Job::told).unwrap_or_default()
    }
}

fn listed(runs: Vec<RunStatus>, mut records: Vec<ModelRecord>) -> Vec<Listed> {
    let mut listed = Vec::new();
    for run in runs {
        let settings = &run.settings;
        let record =
            records.extract_if(.., |record| record.role == settings.role && record.name == settings.name).next();
        listed.push(Listed {
            role: settings.role,
            name: settings.name.clone(),
            counts: record.as_ref().map(|record| record.stored).unwrap_or_default(),
            model: record.map(|record| record.model).unwrap_or_default(),
            run: Some(run),
            calls_left: 0,
        });
    }
    listed.extend(records.into_iter().map(|record| Listed {
        counts: record.stored,
        role: record.role,
        name: record.name,
        model: record.model,
        run: None,
        calls_left: 0,
    }));
    listed
}

async fn show(
    State(app): State<App>,
    StudyCoordinator { study, .. }: StudyCoordinator,
    frame: Frame,
) -> Result<ModelsPage> {
    let pairing = model_run::pairing(&app.db, &study).await?;
    let mut conn = app.db.acquire().await.map_err(Error::from)?;
    let mut listed = listed(model_run::list(&mut conn, &study).await?, record::all(&mut conn, &study).await?);
    let warnings = systems::warnings_of(&mut conn, &study).await?;
    drop(conn);
    // While anything runs, the page is loaded again and again.
    if !listed.iter().flat_map(|row| &row.run).any(RunStatus::is_active) {
        for row in &mut listed {
            let Some(run) = row
                .run
                .as_ref()
                .filter(|run| run.job.iter().any(|job| job.state == JobState::Done && !job.work.is_trial()))
            else {
                continue;
            };
            row.calls_left =
                run.outlook(&app.jobs, &study).await?.and_then(Result::ok).map_or(0, |forecast| forecast.calls);
        }
    }
    let waiting = replies::waiting(&app.db, &study).await?;
    let endpoints = caps::list(&app.db, &study, &app.jobs.endpoints).await?;
    Ok(ModelsPage { frame, study, listed, waiting, pairing, warnings, endpoints })
}

async fn pair(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    match model_run::pair(&app.jobs, &who.actor, &who.study, form.ticked("cut_off")).await {
        Ok(()) => see_other(&who.path("/models")),
        Err(error) => refused(show(State(app), who, frame.refusing(error, form)?).await?),
    }
}

async fn set_cap(State(app): State<App>, who: StudyCoordinator, _: Admin, frame: Frame, Posted(form): Posted) -> Page {
    let set = async {
        let entry = app.jobs.endpoints.find(form.get("endpoint"))?;
        let cap: Option<u32> = form.optional_number("cap")?;
        let now = caps::of(&app.db, who.study.id, entry).await?.own_cap;
        merge::check_seen(&form, "The cap", cap_in_words(now), cap_in_words(cap.map(i64::from)))?;
        caps::set(&app.db, &who.actor, &who.study, entry, cap).await
    };
    match set.await {
        Ok(notice) => done(&who.path("/models"), notice),
        Err(error) => refused(show(State(app), who, frame.refusing(error, form)?).await?),
    }
}

fn cap_in_words(own_cap: Option<i64>) -> String {
    own_cap.map_or_else(|| "the model file's".into(), prose::number)
}
