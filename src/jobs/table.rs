//! The table of jobs: queueing one, and a server's claim on it.

use std::time::Duration;

use serde::de::DeserializeOwned;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use super::Work;
use super::progress::Reading;
use crate::base::error::Result;
use crate::base::word_enum::word_enum;
use crate::db::audit::Actor;
use crate::db::ids::{JobId, RunId, StudyId, UploadId};

/// How long a claim lasts unless it is renewed.
const CLAIM_SECONDS: f64 = 15.0;
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

word_enum!(JobState { Queued = "queued", Running = "running", Done = "done", Failed = "failed", Cancelled = "cancelled" });

/// What a job is about. Each has one job at most: its latest.
#[derive(Clone, Copy)]
pub enum Subject {
    Upload(UploadId),
    Run(RunId),
    /// The study's held replies.
    Pairing,
}

impl Subject {
    fn upload(self) -> Option<UploadId> {
        if let Self::Upload(id) = self { Some(id) } else { None }
    }

    fn run(self) -> Option<RunId> {
        if let Self::Run(id) = self { Some(id) } else { None }
    }
}

/// A job as it stood when it was read.
pub struct Job {
    pub work: Json<Work>,
    pub state: JobState,
    pub cancel_asked: bool,
    /// Its server has missed some heartbeats.
    pub is_silent: bool,
    /// In the work's own unit: calls, or bytes.
    pub done: i64,
    pub total: i64,
    /// The latest warning.
    pub note: Option<String>,
    outcome: Option<String>,
    /// Why it failed.
    pub error: Option<String>,
}

impl Job {
    pub fn is_active(&self) -> bool {
        matches!(self.state, JobState::Queued | JobState::Running)
    }

    /// What it left, if that is a `T`.
    pub(super) fn outcome<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.outcome.as_ref()?).ok()
    }
}

pub async fn find(db: impl PgExecutor<'_>, study_id: StudyId, subject: Subject) -> Result<Option<Job>> {
    let job = sqlx::query_as!(
        Job,
        r#"select work as "work: Json<Work>", state as "state: JobState", cancel_asked, done, total, note, outcome, error,
                  coalesce(claimed_until < now() + make_interval(secs => $4::float8 * 2 / 3), false) as "is_silent!"
           from job where study_id = $1 and upload_id is not distinct from $2 and run_id is not distinct from $3"#,
        study_id.0,
        subject.upload() as _,
        subject.run() as _,
        CLAIM_SECONDS
    );
    Ok(job.fetch_optional(db).await?)
}

/// Returns when the job has ended, or after this long, so that brief work needs no progress page.
pub async fn wait(db: &PgPool, study_id: StudyId, subject: Subject, longest: Duration) -> Result<()> {
    let ended = async {
        while find(db, study_id, subject).await?.is_some_and(|job| job.is_active()) {
            tokio::time::sleep(BETWEEN_LOOKS).await;
        }
        Ok(())
    };
    tokio::time::timeout(longest, ended).await.unwrap_or(Ok(()))
}

/// Queues the work in place of the subject's last. Returns false, and changes nothing, if that has not ended.
pub async fn queue(
    conn: &mut PgConnection,
    actor: &Actor,
    study_id: StudyId,
    subject: Subject,
    work: &Work,
) -> Result<bool> {
    let queued = sqlx::query!(
        "insert into job (study_id, upload_id, run_id, work, actor) values ($1, $2, $3, $4, $5)
         on conflict on constraint one_job_a_subject do update
           set work = $4, actor = $5, state = 'queued', breaks = 0, cancel_asked = false, done = 0, total = 0,
               note = null, outcome = null, error = null
           where job.state not in ('queued', 'running')",
        study_id.0,
        subject.upload() as _,
        subject.run() as _,
        Json(work) as _,
        Json(actor) as _
    );
    Ok(queued.execute(conn).await?.rows_affected() > 0)
}

/// Cancels a run's job at once, or has its server do so at the next heartbeat. Returns false if there is none to cancel.
pub async fn cancel(conn: &mut PgConnection, run: RunId) -> Result<bool> {
    let cancelled = sqlx::query!(
        "update job set cancel_asked = true, claim = case when claimed_until > now() then claim end,
                        state = case when claimed_until > now() then state else 'cancelled' end
         where run_id = $1 and state in ('queued', 'running')",
        run.0
    );
    Ok(cancelled.execute(conn).await?.rows_affected() > 0)
}

pub async fn forget(conn: &mut PgConnection, run: RunId) -> Result<()> {
    sqlx::query!("delete from job where run_id = $1", run.0).execute(conn).await?;
    Ok(())
}

/// A job that this server has taken.
pub struct Claim {
    pub id: JobId,
    token: Uuid,
    pub study_id: StudyId,
    pub slug: String,
    pub work: Json<Work>,
    pub actor: Json<Actor>,
    pub breaks: i32,
    pub cancel_asked: bool,
}

/// Takes the oldest job that waits, or whose server has fallen silent. One that calls a model needs its endpoints among these.
pub async fn claim(db: &PgPool, endpoints: &[String]) -> Result<Option<Claim>> {
    let claim = sqlx::query_as!(
        Claim,
        r#"update job set state = 'running', claim = gen_random_uuid(), claimed_until = now() + make_interval(secs => $2),
                          breaks = breaks + (state = 'running')::int
           where id = (select id from job
                       where state in ('queued', 'running') and (state = 'queued' or claimed_until < now())
                         and (run_id is null or cancel_asked or work #>> '{settings,endpoint}' = any ($1)
                              and coalesce(work #>> '{settings,seeker,endpoint}' = any ($1), true))
                       order by id limit 1 for update skip locked)
           returning id as "id: JobId", claim as "token!", study_id as "study_id: StudyId",
                     (select slug from study where id = study_id) as "slug!", work as "work: Json<Work>",
                     actor as "actor: Json<Actor>", breaks, cancel_asked"#,
        endpoints,
        CLAIM_SECONDS
    );
    Ok(claim.fetch_optional(db).await?)
}

/// What a heartbeat learns.
pub enum Beat {
    GoOn,
    Cancel,
    /// The job is another server's now, or is deleted.
    Lost,
}

/// How a job ended.
pub struct Ending {
    pub state: JobState,
    pub outcome: Option<String>,
    pub error: Option<String>,
}

impl Claim {
    pub async fn renew(&self, db: &PgPool, progress: Reading) -> Result<Beat> {
        let cancel_asked = sqlx::query_scalar!(
            "update job set claimed_until = now() + make_interval(secs => $3), done = $4, total = $5,
                            note = nullif(coalesce($6, note), '')
             where id = $1 and claim = $2 returning cancel_asked",
            self.id.0,
            self.token,
            CLAIM_SECONDS,
            progress.done,
            progress.total,
            progress.new_note
        );
        Ok(match cancel_asked.fetch_optional(db).await? {
            Some(false) => Beat::GoOn,
            Some(true) => Beat::Cancel,
            None => Beat::Lost,
        })
    }

    /// Records the ending, unless the claim is lost. A job that is done has outlived its warnings.
    pub async fn finish(&self, db: &PgPool, ending: Ending, progress: Reading) -> Result<()> {
        sqlx::query!(
            "update job set state = $3, claim = null, claimed_until = null, outcome = $4, error = $5, done = $6, total = $7,
                            note = case when $3 = 'failed' then nullif(coalesce($8, note), '') end
             where id = $1 and claim = $2",
            self.id.0,
            self.token,
            ending.state.as_str(),
            ending.outcome,
            ending.error.map(|error| error.replace('\0', "\u{fffd}")),
            progress.done,
            progress.total,
            progress.new_note
        )
        .execute(db)
        .await?;
        Ok(())
    }

    /// Puts the job back, so that another server need not wait for the claim to run out.
    pub async fn release(&self, db: &PgPool) -> Result<()> {
        sqlx::query!(
            "update job set state = 'queued', claim = null, claimed_until = null where id = $1 and claim = $2",
            self.id.0,
            self.token
        )
        .execute(db)
        .await?;
        Ok(())
    }
}
