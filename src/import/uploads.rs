//! Files that wait in the database for their mapping. `jobs::upload` checks and imports them.

use std::fs::File;
use std::io::Seek;

use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgExecutor, PgPool};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::blinding::Audit;
use super::choices::Choices;
use super::{Found, FoundSystem, ImportOutcome, Sample};
use crate::base::error::{Error, Result};
use crate::base::problems::Problems;
use crate::db::ids::{StudyId, UploadId};
use crate::study::Study;

const CHUNK_BYTES: u64 = 1 << 20;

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

impl From<ImportOutcome> for Preview {
    fn from(mut outcome: ImportOutcome) -> Self {
        outcome.summary.dry_run = true;
        let sentences = outcome.summary.sentences();
        let has_good_rows = outcome.has_good_rows();
        Self {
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
        }
    }
}

pub struct Upload {
    pub id: UploadId,
    /// The files' names.
    pub files: Vec<String>,
    pub bytes: i64,
    pub choices: Choices,
    /// What its import added. Nothing else of the upload is left by then.
    pub notice: Option<String>,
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

pub async fn find(db: impl PgExecutor<'_>, study: &Study, id: UploadId) -> Result<Option<Upload>> {
    let found = sqlx::query!(
        "select files, bytes, choices, notice from upload where study_id = $1 and id = $2",
        study.id.0,
        id.0
    );
    Ok(found.fetch_optional(db).await?.map(|row| Upload {
        id,
        files: row.files,
        bytes: row.bytes,
        choices: Choices::decode(&row.choices),
        notice: row.notice,
    }))
}

/// Returns false if the upload has been discarded or used up.
pub async fn set_choices(conn: &mut PgConnection, id: UploadId, choices: &Choices) -> Result<bool> {
    let set = sqlx::query!("update upload set choices = $2 where id = $1 and notice is null", id.0, choices.encode());
    Ok(set.execute(conn).await?.rows_affected() > 0)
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

/// Leaves only the notice of an upload that is being imported, and refuses one that has been discarded or used up.
pub(super) async fn use_up(conn: &mut PgConnection, id: UploadId, notice: &str) -> Result<()> {
    let used = sqlx::query!(
        "update upload set notice = $2, files = '{}', choices = '' where id = $1 and notice is null",
        id.0,
        notice
    );
    if used.execute(&mut *conn).await?.rows_affected() == 0 {
        return Err(Error::Invalid("The files were discarded.".into()));
    }
    sqlx::query!("delete from upload_chunk where upload_id = $1", id.0).execute(conn).await?;
    Ok(())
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
           and not exists (select from job where upload_id = upload.id and state in ('queued', 'running'))"
    )
    .execute(db)
    .await?;
    Ok(())
}
