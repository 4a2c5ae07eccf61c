//! Keeps reports from taking the machine from raters or from each other: two at a time and one for each study, on
//! threads that give way.

use std::sync::Arc;
use std::time::Instant;

use rayon::ThreadPoolBuilder;
use sqlx::{PgPool, PgTransaction};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::data::Data;
use super::load::{self, StudyRows};
use super::{Report, Selection};
use crate::base::error::{Error, Result};
use crate::base::machine;
use crate::base::turns::{Turn, Turns};
use crate::db;
use crate::people::consent::Scope;
use crate::study::Study;

static PERMITS: Semaphore = Semaphore::const_new(2);

static STUDIES: Turns<JustMade> = Turns::new();

const MOST_THREADS: usize = 8;
const MOST_SHARED: usize = 4;

/// A study's latest reports, each with the time just before its rows were read. They last while requests are waiting.
#[derive(Default)]
pub struct JustMade(Vec<(Instant, Arc<Report>)>);

impl JustMade {
    /// A report of this selection that was begun after it was asked for, and so misses nothing.
    pub fn find(&self, selection: &Selection, asked_at: Instant) -> Option<Arc<Report>> {
        let found = self.0.iter().find(|(begun_at, report)| *begun_at > asked_at && report.selection == *selection);
        found.map(|(_, report)| report.clone())
    }

    pub fn add(&mut self, begun_at: Instant, report: Arc<Report>) {
        self.0.insert(0, (begun_at, report));
        self.0.truncate(MOST_SHARED);
    }
}

/// Waits for the study's earlier reports.
pub async fn turn(study: &Study) -> Turn<JustMade> {
    STUDIES.take(study.slug()).await
}

/// Reads all of a study's numbers in its turn, and works on them.
pub async fn with_data<T: Send + 'static>(
    db: &PgPool,
    study: &Study,
    work: impl FnOnce(Data) -> Result<T> + Send + 'static,
) -> Result<T> {
    let LoadedStudy { permit, snapshot, rows } =
        ReportPermit::wait(turn(study).await).await?.load(db, study, None).await?;
    snapshot.commit().await?;
    permit.run(move |_| work(Data::new(rows)?)).await
}

/// The right to hold a study's numbers in memory and work on them.
pub struct ReportPermit {
    _permit: SemaphorePermit<'static>,
    turn: Turn<JustMade>,
    threads: usize,
}

/// A study's rows, with the permit to work on them.
pub struct LoadedStudy {
    pub permit: ReportPermit,
    /// The transaction that the rows were read in, still open.
    pub snapshot: PgTransaction<'static>,
    pub rows: StudyRows,
}

impl ReportPermit {
    pub async fn wait(turn: Turn<JustMade>) -> Result<Self> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        Ok(Self { _permit: PERMITS.acquire().await.map_err(Error::internal)?, turn, threads })
    }

    /// Limits the work to one thread. That is slower, but each further thread takes more memory.
    pub fn on_one_thread(self) -> Self {
        Self { threads: 1, ..self }
    }

    /// Reads a study on a thread of its own, as its rows would keep an async one from raters.
    pub async fn load(self, db: &PgPool, study: &Study, scope: Option<Scope>) -> Result<LoadedStudy> {
        let mut snapshot = db::snapshot(db).await?;
        let study = study.clone();
        let runtime = Handle::current();
        let task = machine::in_background(move || {
            let rows = runtime.block_on(load::rows(&mut snapshot, &study, scope))?;
            Ok(LoadedStudy { permit: self, snapshot, rows })
        });
        task.await?
    }

    /// Runs the work on threads of its own. The permit lasts as long as the work, even if whoever
    /// asked for it has gone.
    pub async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce(&mut JustMade) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let task = tokio::task::spawn_blocking(move || {
            let mut permit = self;
            let threads = ThreadPoolBuilder::new().num_threads(permit.threads).start_handler(|_| machine::give_way());
            threads.build().map_err(Error::internal)?.install(|| work(&mut permit.turn))
        });
        task.await?
    }
}
