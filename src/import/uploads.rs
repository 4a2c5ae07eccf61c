//! Files that wait in the database for their mapping, and the state of the work on them. `jobs::upload` does that work.

use std::fs::File;
use std::io::Seek;

use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::blinding::Audit;
use super::{Found, FoundSystem, ImportOutcome, Sample};
use crate::base::error::{Error, Result};
use crate::base::problems::Problems;
use crate::base::prose::count;
use crate::db::ids::{StudyId, UploadId};
use crate::study::Study;

const CHUNK_BYTES: u64 = 1 << 20;

/// How the last piece of work ended.
#[derive(Serialize, Deserialize)]
pub enum WorkReport {
    Checked(Box<Preview>),
    Stored(String),
    Failed(String),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Preview {
    pub sentences: Vec<String>,
    pub cautions: Vec<String>,
    pub systems: Vec<FoundSystem>,
    pub has_good_rows: bool,
    pub problems: Problems,
    pub warnings: Problems,
    pub files: Vec<Found>,
    pub unclear_answers: Vec<String>,
    pub examples: Vec<String>,
    pub samples: Vec<Sample>,
    pub audit: Option<Audit>,
}

impl From<ImportOutcome> for WorkReport {
    fn from(mut outcome: ImportOutcome) -> Self {
        if !outcome.summary.dry_run && !outcome.refused {
            let left_out = Some(outcome.problems.total).filter(|&n| n > 0);
            let left_out = left_out.map(|n| format!("Left out {}.", count(n, "bad row")));
            let sentences = outcome.summary.sentences().into_iter().chain(left_out);
            return Self::Stored(sentences.collect::<Vec<_>>().join(" "));
        }
        outcome.summary.dry_run = true;
        let sentences = outcome.summary.sentences();
        let has_good_rows = outcome.has_good_rows();
        let preview = Preview {
            sentences,
            has_good_rows,
            cautions: outcome.summary.cautions,
            warnings: outcome.summary.warnings,
            systems: outcome.systems,
            problems: outcome.problems,
            files: outcome.files,
            unclear_answers: outcome.unclear_answers,
            examples: outcome.examples,
            samples: outcome.samples,
            audit: outcome.audit,
        };
        Self::Checked(Box::new(preview))
    }
}

pub struct Upload {
    pub id: UploadId,
    pub choices: String,
    /// How the last work ended. It is `None` while that goes on.
    pub report: Option<WorkReport>,
    pub percent_read: i64,
}

/// Stores the files, each with its name.
pub async fn keep(db: &PgPool, study: &Study, files: Vec<(String, File)>) -> Result<UploadId> {
    let names: Vec<String> = files.iter().map(|(name, _)| name.clone()).collect();
    let bytes: u64 = files.iter().filter_map(|(_, file)| file.metadata().ok()).map(|about| about.len()).sum();
    let mut tx = db.begin().await?;
    let id = sqlx::query_scalar!(
        r#"insert into upload (study_id, files, bytes) values ($1, $2, $3) returning id as "id: UploadId""#,
        study.id.0,
        &names,
        bytes.cast_signed()
    );
    let id = id.fetch_one(&mut *tx).await?;
    for (number, (_, file)) in (0..).zip(files) {
        let mut file = tokio::fs::File::from_std(file);
        for place in 0.. {
            let mut chunk = Vec::new();
            if (&mut file).take(CHUNK_BYTES).read_to_end(&mut chunk).await.map_err(Error::internal)? == 0 {
                break;
            }
            sqlx::query!("insert into upload_chunk values ($1, $2, $3, $4)", id.0, number, place, chunk)
                .execute(&mut *tx)
                .await?;
        }
    }
    tx.commit().await?;
    Ok(id)
}

pub async fn find(db: &PgPool, study: &Study, id: UploadId) -> Result<Option<Upload>> {
    let found = sqlx::query!(
        r#"select choices, report, 100 * bytes_read / greatest(bytes, 1) as "percent_read!",
                  coalesce(working_at > now() - interval '1 minute', false) as "working!"
           from upload where study_id = $1 and id = $2"#,
        study.id.0,
        id.0
    );
    Ok(found.fetch_optional(db).await?.map(|row| {
        let report = row.report.and_then(|report| serde_json::from_str(&report).ok());
        let broke_off = || WorkReport::Failed("The work on these files broke off. Check them again.".into());
        let report = (!row.working).then(|| report.unwrap_or_else(broke_off));
        Upload { id, choices: row.choices, report, percent_read: row.percent_read }
    }))
}

/// Marks the upload as being worked on with these choices, and returns its files' names. It gives `None` if the upload
/// is being worked on already, or is used up.
pub async fn claim(db: &PgPool, study: &Study, id: UploadId, choices: &str) -> Result<Option<Vec<String>>> {
    let claimed = sqlx::query_scalar!(
        "update upload set choices = $3, working_at = now(), bytes_read = 0, report = null
         where study_id = $1 and id = $2 and files <> '{}'
           and (working_at is null or working_at <= now() - interval '1 minute')
         returning files",
        study.id.0,
        id.0,
        choices
    );
    Ok(claimed.fetch_optional(db).await?)
}

/// Records that the work goes on, and how far it has read. Returns false if the upload has been discarded.
pub async fn note_progress(db: &PgPool, id: UploadId, bytes_read: u64) -> Result<bool> {
    let noted = sqlx::query!(
        "update upload set working_at = now(), bytes_read = $2 where id = $1 and working_at is not null",
        id.0,
        bytes_read.cast_signed()
    );
    Ok(noted.execute(db).await?.rows_affected() > 0)
}

/// Records how the work ended. Of a used upload only the notice stays, for the page that is waiting on it.
pub async fn finish(db: &PgPool, id: UploadId, report: &WorkReport) -> Result<()> {
    sqlx::query!(
        "with chunks as (delete from upload_chunk where upload_id = $1 and $3)
         update upload set working_at = null, report = $2, files = case when $3 then '{}' else files end,
                           choices = case when $3 then '' else choices end
         where id = $1",
        id.0,
        serde_json::to_string(report).map_err(Error::internal)?,
        matches!(report, WorkReport::Stored(_))
    )
    .execute(db)
    .await?;
    Ok(())
}

/// One of the upload's files, as an unnamed temporary file.
pub async fn fetch(db: &PgPool, id: UploadId, number: i32) -> Result<File> {
    let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(Error::temporary_file)?);
    let mut chunks = sqlx::query_scalar!(
        "select content from upload_chunk where upload_id = $1 and file = $2 order by place",
        id.0,
        number
    )
    .fetch(db);
    while let Some(chunk) = chunks.try_next().await? {
        file.write_all(&chunk).await.map_err(Error::temporary_file)?;
    }
    file.flush().await.map_err(Error::temporary_file)?;
    let mut file = file.into_std().await;
    file.rewind().map_err(Error::internal)?;
    Ok(file)
}

/// Keeps the upload from being discarded until the import commits, and refuses one that has been.
pub(super) async fn keep_until_commit(conn: &mut PgConnection, id: UploadId) -> Result<()> {
    let held = sqlx::query!("select id from upload where id = $1 for key share", id.0).fetch_optional(conn).await?;
    held.map(drop).ok_or_else(|| Error::Invalid("The files were discarded.".into()))
}

pub async fn discard(db: &PgPool, study: &Study, id: UploadId) -> Result<()> {
    sqlx::query!("delete from upload where study_id = $1 and id = $2", study.id.0, id.0).execute(db).await?;
    Ok(())
}

/// Deletes all of a study's uploads, which may hold what an erasure, a purge or a redaction is to destroy.
pub async fn discard_all(conn: &mut PgConnection, study_id: StudyId) -> Result<()> {
    sqlx::query!("delete from upload where study_id = $1", study_id.0).execute(conn).await?;
    Ok(())
}

/// Deletes the uploads that are an hour old, once no work is going on with them.
pub async fn sweep(db: &PgPool) -> Result<()> {
    sqlx::query!(
        "delete from upload where created_at <= now() - interval '1 hour'
           and (working_at is null or working_at <= now() - interval '1 minute')"
    )
    .execute(db)
    .await?;
    Ok(())
}
