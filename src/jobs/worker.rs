//! A server's worker: it claims jobs, gives each a thread that gives way to raters, and keeps their claims alive.

use std::sync::Arc;
use std::time::Duration;

use sqlx::PgPool;
use tokio::runtime::Handle;
use tokio::sync::{Notify, Semaphore, SetOnce};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{sleep, timeout};

use super::progress::Progress;
use super::table::{self, Beat, Claim, Ending};
use super::work;
use crate::base::error::{Error, Result};
use crate::base::machine;
use crate::models::Endpoints;

const HEARTBEAT: Duration = Duration::from_secs(1);
/// How often a server looks for the jobs of others. It takes its own at once.
const BETWEEN_LOOKS: Duration = Duration::from_secs(2);
/// The most runs at once on a server. Each has a connection of its own, for its lock.
const MOST_RUNS: usize = 16;
/// A job that has lost so many servers may be what brings them down.
const MOST_BREAKS: i32 = 5;
/// How long a server that stops waits for its jobs to be put back.
const LONGEST_STOP: Duration = Duration::from_secs(5);

/// What pages and the API need to queue a job.
#[derive(Clone)]
pub struct Jobs {
    pub(super) db: PgPool,
    pub endpoints: Endpoints,
    wake: Arc<Notify>,
}

impl Jobs {
    /// Has this server's worker look for a job now.
    pub(super) fn wake(&self) {
        self.wake.notify_one();
    }
}

pub struct Worker {
    pub jobs: Jobs,
    stopping: Arc<SetOnce<()>>,
    task: JoinHandle<()>,
}

impl Worker {
    pub fn start(db: &PgPool, endpoints: Endpoints) -> Self {
        let jobs = Jobs { db: db.clone(), endpoints, wake: Arc::default() };
        let stopping = Arc::new(SetOnce::new());
        Self { task: tokio::spawn(work_until(jobs.clone(), stopping.clone())), jobs, stopping }
    }

    /// Breaks off the work under way, and puts its jobs back for the next server.
    pub async fn stop(self) {
        self.stopping.set(()).ok();
        if timeout(LONGEST_STOP, self.task).await.is_err() {
            tracing::warn!("some jobs were not put back, and will be taken up when their claims run out");
        }
    }
}

async fn work_until(jobs: Jobs, stopping: Arc<SetOnce<()>>) {
    let mut attended = JoinSet::new();
    tokio::select! {
        () = claim_all(&jobs, &stopping, &mut attended) => {}
        _ = stopping.wait() => {}
    }
    while attended.join_next().await.is_some() {}
}

async fn claim_all(jobs: &Jobs, stopping: &Arc<SetOnce<()>>, attended: &mut JoinSet<()>) {
    let runs = Arc::new(Semaphore::new(MOST_RUNS));
    loop {
        let place = runs.clone().try_acquire_owned().ok();
        let endpoints = if place.is_some() { jobs.endpoints.names() } else { Vec::new() };
        match table::claim(&jobs.db, &endpoints).await {
            Ok(Some(claim)) => {
                let place = place.filter(|_| claim.work.calls_a_model());
                let attending = attend(jobs.clone(), claim, stopping.clone());
                attended.spawn(async move {
                    if let Err(error) = attending.await {
                        tracing::warn!("a job's ending was not recorded, so it will be taken again: {error}");
                    }
                    drop(place);
                });
                continue;
            }
            Ok(None) => {}
            // Requests and the housekeeping say that the database is away.
            Err(error) => tracing::debug!("no job could be claimed: {error}"),
        }
        while attended.try_join_next().is_some() {}
        timeout(BETWEEN_LOOKS, jobs.wake.notified()).await.ok();
    }
}

/// Sees one job through, until it ends, is lost, or the server stops.
async fn attend(jobs: Jobs, claim: Claim, stopping: Arc<SetOnce<()>>) -> Result<()> {
    let db = &jobs.db;
    let claim = Arc::new(claim);
    let progress = Arc::new(Progress::default());
    let called_off = Arc::new(SetOnce::new());
    let mut working = std::pin::pin!(on_own_thread(jobs.clone(), claim.clone(), progress.clone(), called_off.clone()));
    let ended = tokio::select! {
        ended = &mut working => Some(ended),
        () = beat_until_lost(db, &claim, &progress) => None,
        _ = stopping.wait() => None,
    };
    called_off.set(()).ok();
    let ended = match ended {
        Some(ended) => ended,
        None => working.await,
    };
    match ended {
        Ok(None) => claim.release(db).await,
        Ok(Some(ending)) => claim.finish(db, ending, progress.read()).await,
        Err(error) => match Ending::of_error(error) {
            Some(ending) => claim.finish(db, ending, progress.read()).await,
            None => Ok(()),
        },
    }
}

/// Does the work. It gives `None` if it was called off.
async fn on_own_thread(
    jobs: Jobs,
    claim: Arc<Claim>,
    progress: Arc<Progress>,
    called_off: Arc<SetOnce<()>>,
) -> Result<Option<Ending>> {
    if claim.cancel_asked {
        return Ok(Some(Ending::CANCELLED));
    }
    if claim.breaks >= MOST_BREAKS {
        return Err(Error::Invalid(format!(
            "The work broke off {MOST_BREAKS} times, with its server. Start it again."
        )));
    }
    let runtime = Handle::current();
    let work = move || {
        runtime.block_on(async {
            tokio::select! {
                biased;
                _ = called_off.wait() => Ok(None),
                ended = work::perform(&jobs.db, &jobs.endpoints, &claim, &progress) => ended.map(Some),
            }
        })
    };
    machine::in_background(work).await?
}

/// A heartbeat that fails is no reason to stop: the next one finds out whether the job was taken meanwhile.
async fn beat_until_lost(db: &PgPool, claim: &Claim, progress: &Progress) {
    loop {
        sleep(HEARTBEAT).await;
        match claim.renew(db, progress.read()).await {
            Ok(Beat::Lost) => return,
            Ok(Beat::Cancel) => progress.cancel(),
            Ok(Beat::GoOn) | Err(_) => {}
        }
    }
}
