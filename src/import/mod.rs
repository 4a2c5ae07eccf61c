//! Imports: files are read into records, which are stored in batches within one transaction.

mod batches;
pub mod blinding;
pub mod choices;
mod forecast;
pub mod history;
mod limits;
mod options;
mod people;
mod preview;
mod read;
pub mod records;
mod small_talk;
mod source;
mod store;
mod summary;
pub mod uploads;

use std::io::Cursor;

use sqlx::{PgConnection, PgPool};

pub use limits::TURNS as MOST_TURNS;
pub use options::{CutRule, Options};
pub use people::FoundSystem;
pub use preview::{ImportOutcome, Sample};
pub use read::{Found, FoundColumn, column_key};
pub use source::Source;
pub use summary::Summary;

use crate::base::error::{Error, Result, invalid};
use crate::base::problems::{Place, Problems};
use crate::base::prose::{count, some_of};
use crate::base::word_enum::word_enum;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::ImportId;
use crate::db::{self, BulkWrite};
use crate::people::consent::decisions::Basis;
use crate::study::{self, Definition, Excluding, Study, SystemKind, dialogues, systems};
use crate::tasks::writing::follow;
use batches::Batches;
use forecast::Forecast;
use records::{DialogueRecord, Entry, LabelRecord, TagRecord};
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

/// Imports dialogues that come from no file. Problems give `name` as theirs.
pub async fn of_records(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    name: &str,
    records: impl IntoIterator<Item = DialogueRecord>,
    options: &Options,
) -> Result<ImportOutcome> {
    attempt(db, actor, study, What::Items, vec![source_of(name, records)?], options).await
}

/// Imports replies that a review has accepted, within its transaction. That holds [`Excluding::ChangesAndImports`].
pub async fn of_written(
    conn: &mut PgConnection,
    actor: &Actor,
    study: &Study,
    system: &str,
    records: Vec<DialogueRecord>,
) -> Result<Summary> {
    let kinds = [(system.to_owned(), SystemKind::Human)].into();
    let options =
        Options { written: true, kinds, origin: Some("written in its writing study".into()), ..Options::default() };
    let sources = vec![source_of("the accepted replies", records)?];
    store_all(conn, actor, study, What::Items, sources, &options).await?.into_summary()
}

fn source_of(name: &str, records: impl IntoIterator<Item = DialogueRecord>) -> Result<Source> {
    let line = |record| Ok(serde_json::to_string(&record).map_err(Error::internal)? + "\n");
    Ok(Source::new(name, Cursor::new(records.into_iter().map(line).collect::<Result<String>>()?)))
}

/// The rows of a table of tags, with the problems of the others.
pub async fn read_tags(study: &Study, source: Source) -> Result<(Vec<(Place, TagRecord)>, Problems)> {
    let context = reading_context(study, ImportKind::Items, &Options::default());
    let read = move || {
        let mut rows = Vec::new();
        let mut problems = Problems::default();
        read::Reader::new(&source, &context, &mut Problems::default()).tags(source, &mut |read| {
            read.map_or_else(|problem| problems.push(problem), |row| rows.push(row));
            true
        });
        (rows, problems)
    };
    Ok(tokio::task::spawn_blocking(read).await?)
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
    let kind = what.kind();
    study.check_rates()?;
    if kind != ImportKind::Items && options.shapes_items() {
        invalid!("A cut, a sample, tags and people are for an import of items. Leave them out for {kind}.");
    }
    let excluding = if options.dry_run { Excluding::Imports } else { Excluding::ChangesAndImports };
    let (mut tx, study) = study::begin_excluding(db, study, excluding).await?;
    let outcome = store_all(&mut tx, actor, &study, what, sources, options).await?;
    if options.dry_run || outcome.refused {
        return Ok(outcome);
    }
    follow::commit(tx, &study).await?;
    let Summary { dialogues, replies, items, labels, .. } = outcome.summary;
    if dialogues + replies + items + labels >= ANALYSED_FROM {
        db::analyse(db, kind.fills()).await;
    }
    Ok(outcome)
}

/// Stores the records and the import's own. After a dry run or a refusal, the caller rolls back.
async fn store_all(
    conn: &mut PgConnection,
    actor: &Actor,
    study: &Study,
    what: What,
    sources: Vec<Source>,
    options: &Options,
) -> Result<ImportOutcome> {
    let kind = what.kind();
    // A dry run's rows are never committed, so it need not use up a number.
    let id = if options.dry_run { ImportId(0) } else { history::begin(conn, actor, study, kind).await? };
    let context = reading_context(study, kind, options);
    let mut outcome = ImportOutcome { summary: Summary::new(kind, options.dry_run), ..ImportOutcome::default() };
    let definition = match kind {
        ImportKind::Items => store_items(conn, study, id, sources, context, &mut outcome).await?,
        ImportKind::Verdicts | ImportKind::Ratings => {
            let store = LabelStore::new(actor, study, id, what, options);
            store_labels(conn, store, Batches::start(sources, context), &mut outcome).await?;
            study.definition.clone()
        }
    };
    check_mapped_columns(options, &mut outcome);
    outcome.conclude(options);
    if options.dry_run || outcome.refused {
        return Ok(outcome);
    }
    if definition != study.definition {
        study::records::set_definition(conn, study, &definition).await?;
        Event::new(Topic::Study, "Changed systems").study(study.slug()).record(conn, actor).await?;
    }
    if let Some(upload) = options.upload {
        uploads::use_up(conn, upload, &outcome.notice()).await?;
    }
    if !outcome.summary.adds_anything() {
        history::forget(conn, id).await?;
        return Ok(outcome);
    }
    let headline = outcome.headline(options);
    history::finish(conn, id, &headline, options, outcome.summary.drawn_from).await?;
    Event::new(Topic::Import, headline).study(study.slug()).record(conn, actor).await?;
    Ok(ImportOutcome { id: Some(id), ..outcome })
}

fn reading_context(study: &Study, kind: ImportKind, options: &Options) -> read::Context {
    let definition = &study.definition;
    let mut options = options.clone();
    options.tags = options.tags.iter().map(|(tag, value)| definition.spelled_as_a_topic(tag, value)).collect();
    read::Context {
        kind,
        options,
        seed: definition.seed.unwrap_or(0),
        shape: definition.item_shape(),
        questions: definition.questions.iter().map(|question| question.id.clone()).collect(),
        text_questions: definition.text_questions(),
        choices: definition.questions.iter().filter(|question| !question.kind.options().is_empty()).cloned().collect(),
        systems: definition.systems.keys().cloned().collect(),
    }
}

/// Stores dialogues, replies and items, and returns the definition with the kinds of their systems.
/// Of a dry run it also keeps some samples, and the audit as it would be.
async fn store_items(
    conn: &mut PgConnection,
    study: &Study,
    id: ImportId,
    sources: Vec<Source>,
    context: read::Context,
    outcome: &mut ImportOutcome,
) -> Result<Definition> {
    let options = context.options.clone();
    let mut store = ItemStore::new(conn, study, id, options.written).await?;
    let mut forecast = Forecast::new(study, &sources, &context);
    let mut batches = Batches::<Entry>::start(sources, context);
    while let Some(batch) = batches.next(outcome).await? {
        forecast.check(conn, &batch).await?;
        store.add(conn, batch, &mut outcome.summary, &mut outcome.problems).await?;
    }
    store.finish(conn, &mut outcome.summary, &mut outcome.problems).await?;
    let in_study = if options.people.is_empty() { Vec::new() } else { systems::names(&mut *conn, study.id).await? };
    let definition = people::settle(&study.definition, &in_study, &store.systems, &options, outcome);
    if !outcome.summary.adds_anything() {
        return Ok(definition);
    }
    let study = &Study { definition: definition.clone(), ..study.clone() };
    db::replan(conn).await?;
    if outcome.summary.replies > 0 {
        blinding::twins::compare(conn, study).await?;
    }
    outcome.summary.cautions.extend(cautions(conn, study).await?);
    if outcome.summary.dry_run {
        outcome.samples = preview::samples(conn, study.id, id).await?;
        outcome.audit = Some(blinding::audit(conn, study, &blinding::Listing::first(FINDINGS_PREVIEWED)).await?);
    }
    Ok(definition)
}

/// What is amiss in the study's material as a whole.
async fn cautions(conn: &mut PgConnection, study: &Study) -> Result<Vec<String>> {
    let mut cautions = systems::warnings_of(conn, study).await?;
    cautions.extend(dialogues::checklist_warning(&mut *conn, study).await?);
    let unknown = sqlx::query_scalar!(
        r#"select distinct variant_of as "original!" from dialogue v where study_id = $1 and variant_of is not null
             and not starts_with(name, variant_of || $2)
             and not exists (select from dialogue where study_id = $1 and name = v.variant_of) order by 1"#,
        study.id.0,
        read::THREADS_SUFFIX
    );
    let unknown = unknown.fetch_all(&mut *conn).await?;
    if !unknown.is_empty() {
        cautions.push(format!(
            "`variant_of` names {} that the study lacks: {}. Check the spelling.",
            count(unknown.len(), "dialogue"),
            some_of(&unknown)
        ));
    }
    let self_harm = blinding::self_harm_topic();
    if !study.definition.topics.iter().any(|topic| topic.pattern() == self_harm.pattern()) {
        let tagged = sqlx::query_scalar!(
            r#"select count(*) as "n!" from dialogue where study_id = $1 and tags @> $2 and not retired"#,
            study.id.0,
            self_harm.pattern()
        );
        cautions.extend(Some(tagged.fetch_one(conn).await?).filter(|&tagged| tagged > 0).map(|tagged| {
            format!(
                "Raters cannot opt out of the {} tagged `self_harm=yes`. Add that as a topic under Settings.",
                count(tagged, "dialogue")
            )
        }));
    }
    Ok(cautions)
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
