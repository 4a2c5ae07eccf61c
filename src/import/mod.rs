//! Imports: files are read into records, which are stored in batches within one transaction.

mod problems;
mod read;
pub mod records;
mod store;
mod summary;

use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;

use sqlx::PgPool;
use tokio::sync::mpsc;

pub use problems::{Place, Problem, Problems};
pub use summary::Summary;

use crate::audit::{Actor, Event, Topic};
use crate::consent::decisions::Basis;
use crate::error::{Error, Result};
use crate::studies::{self, Study};
use records::Read;
use store::{ItemStore, LabelStore};

const DIALOGUES_A_BATCH: usize = 500;
const ANSWERS_A_BATCH: usize = 10_000;

#[derive(Clone, Debug)]
pub enum What {
    Items,
    Verdicts,
    Ratings(Basis),
}

pub struct Source {
    /// How messages refer to it.
    pub name: Arc<str>,
    pub content: Box<dyn BufRead + Send>,
}

impl Source {
    pub fn new(name: &str, content: impl std::io::Read + Send + 'static) -> Self {
        Self { name: name.into(), content: Box::new(std::io::BufReader::new(content)) }
    }

    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::file(path, "this is a folder, not a file"));
        }
        let file = std::fs::File::open(path).map_err(|error| Error::file(path, error))?;
        Ok(Self::new(&path.display().to_string(), file))
    }
}

/// Stores all of the files' records or none. A dry run does the same work and then rolls it back.
pub async fn run(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    what: What,
    sources: Vec<Source>,
    dry_run: bool,
) -> Result<Summary> {
    let mut tx = db.begin().await?;
    let study = studies::lock(&mut tx, study.slug()).await?;
    let mut summary = Summary::new(&what, dry_run);
    let mut errors = Problems::default();
    if let What::Items = what {
        let mut store = ItemStore::new(&mut tx, &study).await?;
        let mut batches = in_batches(sources, DIALOGUES_A_BATCH, |s| Box::new(read::dialogues(s.name, s.content)));
        while let Some(batch) = batches.next(&mut errors).await? {
            store.add(&mut tx, batch, &mut summary, &mut errors).await?;
        }
        store.finish(&mut tx, &mut summary).await?;
    } else {
        let columns = read::Columns {
            by: if let What::Verdicts = what { "judge" } else { "rater" },
            questions: study.definition.questions.iter().map(|q| q.id.clone()).collect(),
        };
        let mut store = LabelStore::new(actor, &study, what);
        let mut batches =
            in_batches(sources, ANSWERS_A_BATCH, move |s| Box::new(read::labels(s.name, s.content, columns.clone())));
        while let Some(batch) = batches.next(&mut errors).await? {
            store.add(&mut tx, batch, &mut summary, &mut errors).await?;
        }
        store.finish(&mut tx, &mut summary).await?;
    }
    if errors.total > 0 {
        errors.sort();
        return Err(Error::Import(errors));
    }
    if !dry_run && summary.adds_anything() {
        Event::new(Topic::Import, summary.headline()).study(study.slug()).record(&mut tx, actor).await?;
        tx.commit().await?;
    }
    Ok(summary)
}

/// Records that another thread reads while the batch before them is being stored.
struct Batches<T> {
    receiver: mpsc::Receiver<Vec<Read<T>>>,
    reader: tokio::task::JoinHandle<()>,
}

fn in_batches<T: Send + 'static>(
    sources: Vec<Source>,
    size: usize,
    read: impl Fn(Source) -> Box<dyn Iterator<Item = Read<T>>> + Send + 'static,
) -> Batches<T> {
    let (sender, receiver) = mpsc::channel(1);
    let reader = tokio::task::spawn_blocking(move || {
        let mut records = sources.into_iter().flat_map(|source| {
            let start = Place { file: source.name.clone(), line: 1 };
            let mut records = read(source).peekable();
            let empty = records
                .peek()
                .is_none()
                .then(|| Err(start.problem("", "The file holds nothing to import. Check that it is the right one.")));
            records.chain(empty)
        });
        loop {
            let batch: Vec<Read<T>> = records.by_ref().take(size).collect();
            if batch.is_empty() || sender.blocking_send(batch).is_err() {
                break;
            }
        }
    });
    Batches { receiver, reader }
}

impl<T> Batches<T> {
    async fn next(&mut self, errors: &mut Problems) -> Result<Option<Vec<(Place, T)>>> {
        let Some(batch) = self.receiver.recv().await else {
            // A reader that died half-way must not pass for the end of the file.
            (&mut self.reader).await?;
            return Ok(None);
        };
        Ok(Some(batch.into_iter().filter_map(|read| read.map_err(|problem| errors.push(problem)).ok()).collect()))
    }
}
