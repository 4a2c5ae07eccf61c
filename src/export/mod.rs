//! The consented bundle: one snapshot of a study, streamed as a zip.

mod archive;
mod codes;
mod columns;
pub mod contents;
mod documents;
pub mod history;
mod items;
mod models;
pub mod paper;
pub mod personal_data;
mod rows;
mod spool;
mod tables;
mod workbook;
mod writing;

use std::io::Write;

use sqlx::{PgConnection, PgPool};
use tokio::runtime::Handle;

use crate::base::error::{Error, Result};
use crate::base::machine;
use crate::base::word_enum::word_enum;
use crate::db;
use crate::db::audit::Actor;
use crate::people::consent::Scope;
use crate::report::{self, Selection};
use crate::study::{self, Study, Task, consent_forms, frozen, hiding};
use archive::Archive;

word_enum!(Purpose { Analysis = "analysis", Release = "release" });

impl Purpose {
    /// What a rater must have agreed to for their ratings to be in the bundle.
    pub fn scope(self) -> Scope {
        match self {
            Self::Analysis => Scope::TakePart,
            Self::Release => Scope::Release,
        }
    }
}

word_enum!(
    /// Whether a bundle holds `tables.xlsx`. The words are those of the query parameter `workbook`.
    WorkbookChoice { Included = "true", LeftOut = "false" }
);

/// What an admin chooses about a bundle.
#[derive(Clone, Copy)]
pub struct BundleOptions {
    pub purpose: Purpose,
    pub workbook: WorkbookChoice,
}

/// Writes the bundle and returns its SHA-256. If this fails, what was written is not a valid zip.
pub async fn write(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    options: BundleOptions,
    output: impl Write + Send + 'static,
) -> Result<String> {
    let db = db.clone();
    let actor = actor.clone();
    let slug = study.slug().to_owned();
    let runtime = Handle::current();
    // Compressing takes a core and writing may block, so the whole job has a thread of its own.
    machine::in_background(move || runtime.block_on(write_bundle(&db, &actor, &slug, options, output))).await?
}

async fn write_bundle(
    db: &PgPool,
    actor: &Actor,
    slug: &str,
    options: BundleOptions,
    output: impl Write,
) -> Result<String> {
    let purpose = options.purpose;
    let mut snapshot = db::snapshot(db).await?;
    let conn = &mut *snapshot;
    db::allow_long_statements(conn).await?;
    let study = study::find(&mut *conn, slug).await?;
    let contents = contents::of(conn, &study, options).await?;
    let writers = writing::writers(conn, &study, purpose).await?;
    let (participants, others) = match study.definition.task() {
        Task::Rate(_) => (rows::raters(conn, &study, purpose).await?, writers),
        Task::Write(_) => (writers, Vec::new()),
    };
    let texts = history::HeldTexts::of(conn, &study, purpose).await?;
    let export_id = history::begin(db, actor, &study, purpose, &participants, &others, &texts).await?;

    if study.hides_scores() {
        let mut tx = db.begin().await?;
        hiding::note(&mut tx, actor, &study, hiding::Step::Exported).await?;
        tx.commit().await?;
    }

    let mut archive = Archive::new(output);
    if let Some(plan) = frozen::find(&mut *conn, &study).await? {
        archive.add("plan.md", plan.text)?;
    }
    archive.add("study.toml", study.definition.to_toml()?)?;
    items::write(conn, &study, purpose, archive.start("items.jsonl")?).await?;
    tables::write_all(conn, &study, options, &participants, contents.has_codes, &mut archive).await?;
    models::write(conn, &study, purpose, &contents.models, &mut archive).await?;
    write_what_raters_read(conn, &study, &mut archive).await?;
    let selection = Selection { scope: Some(purpose.scope()), ..Selection::default() };
    let report = match study.definition.task() {
        Task::Rate(_) => Some(report::compute(conn, &study, &selection).await?),
        Task::Write(_) => None,
    };
    drop(snapshot);
    if let Some(report) = report {
        archive.add("report.json", serde_json::to_string_pretty(&report).map_err(Error::internal)?)?;
        archive.add("report.html", report.to_html()?)?;
    }
    documents::write(&study, options, &contents, &mut archive)?;

    let sha256 = archive.finish()?;
    history::finish(db, export_id, &sha256).await?;
    Ok(sha256)
}

/// Adds every version of the consent form and of the instructions.
async fn write_what_raters_read(
    conn: &mut PgConnection,
    study: &Study,
    archive: &mut Archive<impl Write>,
) -> Result<()> {
    for form in consent_forms::all(&mut *conn, study).await? {
        archive.add(&format!("consent/version-{}.md", form.version), form.text)?;
    }
    let instructions =
        sqlx::query!("select version, text from instructions where study_id = $1 order by version", study.id.0);
    for row in instructions.fetch_all(conn).await? {
        archive.add(&format!("instructions/version-{}.md", row.version), row.text)?;
    }
    Ok(())
}
