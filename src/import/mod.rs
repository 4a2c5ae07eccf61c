//! Imports: files are read into records, which are stored in batches within one transaction.

mod batches;
pub mod blinding;
mod forecast;
pub mod history;
mod limits;
mod options;
mod preview;
mod read;
pub mod records;
mod source;
mod store;
mod summary;
pub mod uploads;

use sqlx::{PgConnection, PgPool};

pub use options::Options;
pub use preview::{ImportOutcome, Sample};
pub use read::{Found, FoundColumn, column_key};
pub use source::Source;
pub use summary::Summary;

use crate::base::error::Result;
use crate::base::problems::Place;
use crate::base::word_enum::word_enum;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::ImportId;
use crate::db::{self, BulkWrite};
use crate::people::consent::decisions::Basis;
use crate::study::{self, Excluding, Study};
use batches::Batches;
use forecast::Forecast;
use records::{Entry, LabelRecord};
use store::{ItemStore, LabelStore};

const FINDINGS_PREVIEWED: i64 = 5;
/// The rows from which an import has its tables analysed.
const ANALYSED_FROM: u64 = 1000;

word_enum!(#[derive(Default)] #[schema(as = Kind)] ImportKind { #[default] Items = "items", Verdicts = "verdicts", Ratings = "ratings" });

impl ImportKind {
    fn fills(self) -> BulkWrite {
        match self {
            Self::Items => BulkWrite::Material,
            Self::Verdicts => BulkWrite::Verdicts,
            Self::Ratings => BulkWrite::Ratings,
        }
    }

    /// Who gives its answers.
    pub fn by(self) -> &'static str {
        if self == Self::Verdicts { "judge" } else { "rater" }
    }
}

#[derive(Clone, Debug)]
pub enum What {
    Items,
    Verdicts,
    Ratings(Basis),
}

impl What {
    pub fn kind(&self) -> ImportKind {
        match self {
            Self::Items => ImportKind::Items,
            Self::Verdicts => ImportKind::Verdicts,
            Self::Ratings(_) => ImportKind::Ratings,
        }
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
    attempt(db, actor, study, what, sources, &Options { dry_run, ..Options::default() }).await?.into_summary()
}

/// Like [`run`], with the user's choices. Problems in the files are part of the outcome, and no error.
pub async fn attempt(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    what: What,
    sources: Vec<Source>,
    options: &Options,
) -> Result<ImportOutcome> {
    let excluding = if options.dry_run { Excluding::Imports } else { Excluding::ChangesAndImports };
    let (mut tx, study) = study::begin_excluding(db, study, excluding).await?;
    let kind = what.kind();
    // A dry run's rows are never committed, so it need not use up a number.
    let id = if options.dry_run { ImportId(0) } else { history::begin(&mut tx, actor, &study, kind).await? };
    let context = reading_context(&study, kind, options);
    let mut outcome = ImportOutcome { summary: Summary::new(kind, options.dry_run), ..ImportOutcome::default() };
    match kind {
        ImportKind::Items => store_items(&mut tx, &study, id, sources, context, &mut outcome).await?,
        ImportKind::Verdicts | ImportKind::Ratings => {
            let store = LabelStore::new(actor, &study, id, what, options);
            store_labels(&mut tx, store, Batches::start(sources, context), &mut outcome).await?;
        }
    }
    check_mapped_columns(options, &mut outcome);
    outcome.conclude(options);
    if options.dry_run || outcome.refused || !outcome.summary.adds_anything() {
        return Ok(outcome);
    }
    let headline = outcome.headline();
    history::finish(&mut tx, id, &headline).await?;
    Event::new(Topic::Import, headline).study(study.slug()).record(&mut tx, actor).await?;
    if let Some(upload) = options.upload {
        uploads::keep_until_commit(&mut tx, upload).await?;
    }
    tx.commit().await?;
    let Summary { dialogues, replies, items, labels, .. } = outcome.summary;
    if dialogues + replies + items + labels >= ANALYSED_FROM {
        db::analyse(db, kind.fills()).await;
    }
    Ok(ImportOutcome { id: Some(id), ..outcome })
}

fn reading_context(study: &Study, kind: ImportKind, options: &Options) -> read::Context {
    let definition = &study.definition;
    read::Context {
        kind,
        options: options.clone(),
        shape: definition.item_shape(),
        questions: definition.questions.iter().map(|question| question.id.clone()).collect(),
        text_questions: definition.text_questions(),
        systems: definition.systems.keys().cloned().collect(),
    }
}

/// Stores dialogues, replies and items. Of a dry run it also keeps some samples, and the audit as it would be.
async fn store_items(
    conn: &mut PgConnection,
    study: &Study,
    id: ImportId,
    sources: Vec<Source>,
    context: read::Context,
    outcome: &mut ImportOutcome,
) -> Result<()> {
    let mut store = ItemStore::new(conn, study, id).await?;
    let mut forecast = Forecast::new(study, &sources, &context);
    let mut batches = Batches::<Entry>::start(sources, context);
    while let Some(batch) = batches.next(outcome).await? {
        forecast.check(conn, &batch).await?;
        store.add(conn, batch, &mut outcome.summary, &mut outcome.problems).await?;
    }
    store.finish(conn, &mut outcome.summary, &mut outcome.problems).await?;
    if outcome.summary.dry_run && outcome.summary.adds_anything() {
        outcome.samples = preview::samples(conn, study.id, id).await?;
        outcome.audit = Some(blinding::audit(conn, study, &blinding::Listing::first(FINDINGS_PREVIEWED)).await?);
    }
    Ok(())
}

/// Stores ratings or verdicts.
async fn store_labels(
    conn: &mut PgConnection,
    mut store: LabelStore<'_>,
    mut batches: Batches<LabelRecord>,
    outcome: &mut ImportOutcome,
) -> Result<()> {
    while let Some(batch) = batches.next(outcome).await? {
        store.add(conn, batch, &mut outcome.summary, &mut outcome.problems).await?;
    }
    store.finish(conn, &mut outcome.summary).await?;
    outcome.unclear_answers = Vec::from_iter(store.unclear);
    outcome.examples = store.examples;
    Ok(())
}

/// Refuses a mapping of a column that no file has. A mistyped one would otherwise leave the guess standing, unnoticed.
fn check_mapped_columns(options: &Options, outcome: &mut ImportOutcome) {
    let Some(first) = outcome.files.first() else { return };
    let columns = || outcome.files.iter().flat_map(|file| &file.columns);
    for key in options.roles.keys().filter(|key| columns().all(|column| column_key(&column.name) != **key)) {
        let near = crate::base::prose::nearest(key, columns().map(|column| column.name.as_str()));
        let remedy = near.map_or("Leave it out.".into(), |near| format!("Did you mean `{near}`?"));
        let start = Place { file: first.file.as_str().into(), line: 1 };
        outcome.problems.push(start.blocker(key, format!("This is mapped, but no file has such a column. {remedy}")));
    }
}
