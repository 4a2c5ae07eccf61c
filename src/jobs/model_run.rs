//! What pages and the API do with a saved run: change, try, start, cancel and remove it, and pair what runs have held.

use std::time::Duration;

use sqlx::{PgConnection, PgPool};

use super::table::{self, Subject};
use super::{Job, Jobs, Work};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::quoted;
use crate::base::word_enum::word_enum;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::RunId;
use crate::models::forecast::Forecast;
use crate::models::saved::{self, RunSettings, SavedRun};
use crate::models::{ModelRole, cap_reached, record};
use crate::study::{self, Study};

/// How long a request waits for a pairing or a cancellation, before its page shows that under way.
const BRIEF: Duration = Duration::from_secs(2);

word_enum!(RunAction { Try = "try", Start = "start", Cancel = "cancel", Remove = "remove" });

/// A saved run, with its latest job.
pub struct RunStatus {
    pub id: RunId,
    pub settings: RunSettings,
    pub job: Option<Job>,
}

impl RunStatus {
    pub fn is_active(&self) -> bool {
        self.job.as_ref().is_some_and(Job::is_active)
    }

    async fn of(conn: &mut PgConnection, study: &Study, SavedRun { id, settings }: SavedRun) -> Result<Self> {
        Ok(Self { id, settings, job: table::find(conn, study.id, Subject::Run(id)).await? })
    }

    /// What is left to ask, or why this server cannot ask it. There is none while the run is under way.
    pub async fn outlook(&self, jobs: &Jobs, study: &Study) -> Result<Option<Result<Forecast, String>>> {
        if self.is_active() {
            return Ok(None);
        }
        match self.forecast(jobs, study).await {
            Err(Error::Invalid(why)) => Ok(Some(Err(why))),
            forecast => Ok(Some(Ok(forecast?))),
        }
    }

    async fn forecast(&self, jobs: &Jobs, study: &Study) -> Result<Forecast> {
        let model = self.settings.model(&jobs.endpoints)?;
        let mut forecast = Forecast::of(&jobs.db, study, self.settings.role, &model).await?;
        let seeker = model.seeker.as_deref().zip(forecast.seeker.as_ref());
        let seeker = seeker.map(|(seeker, of)| (seeker, of.calls, &of.endpoint));
        let hindered = [(&model, forecast.calls, &forecast.endpoint)].into_iter().chain(seeker).find_map(
            |(model, calls, endpoint)| {
                let is_capped = calls > 0 && endpoint.calls_left() == Some(0);
                model.key().err().map(|error| error.to_string()).or(is_capped.then(|| cap_reached(model)))
            },
        );
        forecast.obstacle = forecast.obstacle.or(hindered);
        Ok(forecast)
    }

    fn check_idle(&self) -> Result<()> {
        if self.is_active() {
            invalid!("The run of {} is under way. Wait for it, or cancel it first.", quoted(&self.settings.name));
        }
        Ok(())
    }
}

pub async fn find(conn: &mut PgConnection, study: &Study, id: RunId) -> Result<RunStatus> {
    let run = saved::find(&mut *conn, study, id).await?;
    RunStatus::of(conn, study, run).await
}

pub async fn list(conn: &mut PgConnection, study: &Study) -> Result<Vec<RunStatus>> {
    let mut runs = Vec::new();
    for run in saved::list(&mut *conn, study).await? {
        runs.push(RunStatus::of(conn, study, run).await?);
    }
    Ok(runs)
}

/// Has `edit` change the run's settings. What its last job said is forgotten, as that was about others.
pub async fn change(
    jobs: &Jobs,
    study: &Study,
    id: RunId,
    edit: impl FnOnce(&mut RunSettings) -> Result<()>,
) -> Result<()> {
    let (mut tx, study) = study::begin(&jobs.db, study).await?;
    let run = find(&mut tx, &study, id).await?;
    let mut settings = run.settings.clone();
    edit(&mut settings)?;
    if settings != run.settings {
        run.check_idle()?;
        let RunSettings { role, name, .. } = &run.settings;
        if (settings.role, &settings.name) != (*role, name)
            && record::count_calls(&mut *tx, &study, *role, name).await? > 0
        {
            invalid!("Answers are stored under {}, so it keeps that name. Copy the run under another.", quoted(name));
        }
        settings.check_in(&mut tx, &study, &jobs.endpoints).await?;
        saved::set(&mut tx, id, &settings).await?;
        table::forget(&mut tx, id).await?;
    }
    Ok(tx.commit().await?)
}

impl Forecast {
    /// What a form that starts the run carries, so that nothing goes out that its user has not seen.
    pub fn as_seen(&self) -> String {
        format!("{}-{}", self.calls, self.fingerprint)
    }

    fn is_within(&self, seen: &str) -> bool {
        seen.split_once('-').is_some_and(|(calls, fingerprint)| {
            fingerprint == self.fingerprint && calls.parse().is_ok_and(|calls: usize| self.calls <= calls)
        })
    }
}

/// Does the action, or nothing if it has been done already. `seen` is the forecast that the user had before them.
pub async fn act(
    jobs: &Jobs,
    actor: &Actor,
    study: &Study,
    id: RunId,
    action: RunAction,
    seen: Option<&str>,
) -> Result<()> {
    match action {
        RunAction::Try => begin(jobs, actor, study, id, seen, |settings| Work::Trial { settings }).await,
        RunAction::Start => begin(jobs, actor, study, id, seen, |settings| Work::Run { settings }).await,
        RunAction::Cancel => cancel(&jobs.db, actor, study, id).await,
        RunAction::Remove => remove(&jobs.db, study, id).await,
    }
}

async fn begin(
    jobs: &Jobs,
    actor: &Actor,
    study: &Study,
    id: RunId,
    seen: Option<&str>,
    work: impl FnOnce(RunSettings) -> Work,
) -> Result<()> {
    let run = find(&mut *jobs.db.acquire().await?, study, id).await?;
    let work = work(run.settings.clone());
    let is_doing_it =
        |run: &RunStatus| run.job.iter().any(|job| job.is_active() && job.work.is_trial() == work.is_trial());
    if is_doing_it(&run) {
        return Ok(());
    }
    let forecast = run.forecast(jobs, study).await?;
    if let Some(why) = forecast.obstacle {
        return Err(Error::Invalid(why));
    }
    if forecast.calls == 0 {
        return Ok(());
    }
    // The study's lock keeps a trial from reading a text that is being purged.
    let (mut tx, study) = study::begin(&jobs.db, study).await?;
    let now = find(&mut tx, &study, id).await?;
    if is_doing_it(&now) {
        return Ok(());
    }
    now.check_idle()?;
    if now.settings != run.settings || seen.is_some_and(|seen| !forecast.is_within(seen)) {
        invalid!(
            "The run or its dialogues have changed since you opened the page, so nothing was sent. Look it over again."
        );
    }
    table::queue(&mut tx, actor, study.id, Subject::Run(id), &work).await?;
    tx.commit().await?;
    jobs.wake();
    Ok(())
}

async fn cancel(db: &PgPool, actor: &Actor, study: &Study, id: RunId) -> Result<()> {
    let mut tx = db.begin().await?;
    let RunSettings { role, name, .. } = saved::find(&mut *tx, study, id).await?.settings;
    if table::cancel(&mut tx, id).await? {
        let detail = format!("Cancelled the run of the {role} {}", quoted(&name));
        Event::new(Topic::Study, detail).study(study.slug()).record(&mut tx, actor).await?;
    }
    tx.commit().await?;
    table::wait(db, study.id, Subject::Run(id), BRIEF).await
}

/// Removes the run's settings. What it has stored stays.
async fn remove(db: &PgPool, study: &Study, id: RunId) -> Result<()> {
    let (mut tx, study) = study::begin(db, study).await?;
    match find(&mut tx, &study, id).await {
        Err(Error::NotFound(_)) => return Ok(()),
        run => run?.check_idle()?,
    }
    saved::delete(&mut tx, id).await?;
    Ok(tx.commit().await?)
}

/// The latest pairing of held replies.
pub async fn pairing(db: &PgPool, study: &Study) -> Result<Option<Job>> {
    table::find(db, study.id, Subject::Pairing).await
}

/// Pairs the held replies of every system together, with `cut_off` those that were cut off too.
pub async fn pair(jobs: &Jobs, actor: &Actor, study: &Study, cut_off: bool) -> Result<()> {
    let waiting = crate::models::replies::waiting(&jobs.db, study).await?;
    if !waiting.iter().any(|system| system.complete > 0 || cut_off) {
        return Ok(());
    }
    let mut tx = jobs.db.begin().await?;
    for run in list(&mut tx, study).await?.iter().filter(|run| run.settings.role == ModelRole::System) {
        run.check_idle()?;
    }
    table::queue(&mut tx, actor, study.id, Subject::Pairing, &Work::Pairing { cut_off }).await?;
    tx.commit().await?;
    jobs.wake();
    table::wait(&jobs.db, study.id, Subject::Pairing, BRIEF).await
}
