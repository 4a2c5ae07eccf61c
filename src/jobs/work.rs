//! The kinds of work, and doing one. Each can begin again from its row, and then does only what is left.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use super::progress::Progress;
use super::reply_run::{self, Afterwards};
use super::table::{Claim, Ending, Job, JobState};
use super::upload::{self, Step};
use crate::base::error::{Error, Result};
use crate::db::ids::UploadId;
use crate::models::saved::RunSettings;
use crate::models::trial::{self, Tried};
use crate::models::{Endpoints, Finished, ModelRole, Run, Watcher, judge_run};
use crate::study;

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Work {
    /// Its outcome is a preview, unless the files were imported.
    Upload {
        upload: UploadId,
        step: Step,
    },
    /// Its outcome is a list of what was tried.
    Trial {
        settings: RunSettings,
    },
    /// Its outcome is [`Told`], as is a pairing's.
    Run {
        settings: RunSettings,
    },
    Pairing {
        cut_off: bool,
    },
}

/// What a run has to say at its end.
#[derive(Default, Serialize, Deserialize)]
pub struct Told {
    pub lines: Vec<String>,
    pub warnings: Vec<String>,
}

impl Work {
    pub fn calls_a_model(&self) -> bool {
        matches!(self, Self::Trial { .. } | Self::Run { .. })
    }

    pub fn is_trial(&self) -> bool {
        matches!(self, Self::Trial { .. })
    }
}

impl Job {
    /// What a run or a pairing said at its end.
    pub fn told(&self) -> Told {
        self.outcome().unwrap_or_default()
    }

    pub fn tried(&self) -> Vec<Tried> {
        self.outcome().unwrap_or_default()
    }
}

impl Ending {
    pub const CANCELLED: Self = Self { state: JobState::Cancelled, outcome: None, error: None };

    fn done(outcome: &impl Serialize) -> Result<Self> {
        let outcome = serde_json::to_string(outcome).map_err(Error::internal)?;
        Ok(Self { state: JobState::Done, outcome: Some(outcome), error: None })
    }

    /// The ending for an error. A database that is away gives none: the job is taken again when its claim runs out.
    pub fn of_error(error: Error) -> Option<Self> {
        let why = match error {
            Error::Unavailable(_) | Error::Silent => return None,
            Error::Invalid(_) | Error::NotFound(_) | Error::Forbidden(_) | Error::Import(_) => error.to_string(),
            error if error.is_passing() => error.to_string(),
            error => {
                tracing::error!("{error}");
                "The server could not finish this. Try again, and tell an admin if that fails too.".into()
            }
        };
        Some(Self { state: JobState::Failed, outcome: None, error: Some(why) })
    }

    /// A run that stopped early has an outcome too.
    fn of_run(Finished { lines, warnings, ended }: Finished, progress: &Progress) -> Result<Self> {
        let done = Self::done(&Told { lines, warnings })?;
        match ended {
            Ok(()) => Ok(done),
            Err(_) if progress.is_cancelled() => Ok(Self { state: JobState::Cancelled, ..done }),
            Err(Error::Invalid(why)) => Ok(Self { state: JobState::Failed, error: Some(why), ..done }),
            Err(error) => Err(error),
        }
    }
}

pub async fn perform(db: &PgPool, endpoints: &Endpoints, claim: &Claim, progress: &Arc<Progress>) -> Result<Ending> {
    let actor = &claim.actor.0;
    let study = &study::find(db, &claim.slug).await?;
    if study.id != claim.study_id {
        return Err(study::not_found(&claim.slug));
    }
    let watcher: &Progress = progress;
    match &claim.work.0 {
        Work::Upload { upload, step } => {
            Ending::done(&upload::perform(db, actor, study, *upload, *step, progress).await?)
        }
        Work::Trial { settings } => {
            let model = settings.model(endpoints)?;
            tokio::select! {
                tried = trial::run(db, actor, study, settings.role, &model, watcher) => Ending::done(&tried?),
                () = watcher.stop_requested() => Ok(Ending::CANCELLED),
            }
        }
        Work::Run { settings } => {
            let run = Run { actor, study, models: &[settings.model(endpoints)?], limit: None, watcher };
            let afterwards = if settings.holds(study) { Afterwards::Hold } else { Afterwards::Pair { cut_off: false } };
            let finished = async {
                match settings.role {
                    ModelRole::Judge => judge_run::run(db, run).await,
                    ModelRole::System | ModelRole::Seeker => reply_run::run(db, run, afterwards).await,
                }
            };
            tokio::select! {
                finished = finished => Ending::of_run(finished?, progress),
                () = progress.cancelled_early() => Ok(Ending::CANCELLED),
            }
        }
        Work::Pairing { cut_off } => Ending::of_run(reply_run::pair_held(db, actor, study, *cut_off).await?, progress),
    }
}
