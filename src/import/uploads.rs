//! Files that wait in the database for their mapping, and the work that is done on them meanwhile.
//!
//! The work runs in the process that was asked, and writes its progress where any server can read it.

use std::fs::File;
use std::io::Seek;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::JoinHandle;
use uuid::Uuid;

use super::blinding::Audit;
use super::{Found, Options, Outcome, Sample, Source, What};
use crate::base::error::{Error, Result};
use crate::base::problems::Problems;
use crate::base::prose::count;
use crate::db::audit::Actor;
use crate::study::Study;

const CHUNK_BYTES: u64 = 1 << 20;

/// How the last piece of work ended.
#[derive(Serialize, Deserialize)]
pub enum Report {
    Checked(Box<Preview>),
    Stored(String),
    Failed(String),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Preview {
    pub sentences: Vec<String>,
    pub has_good_rows: bool,
    pub problems: Problems,
    pub warnings: Problems,
    pub files: Vec<Found>,
    pub unclear_answers: Vec<String>,
    pub examples: Vec<String>,
    pub samples: Vec<Sample>,
    pub audit: Option<Audit>,
}

impl From<Outcome> for Report {
    fn from(mut outcome: Outcome) -> Self {
        if !outcome.summary.dry_run && !outcome.refused {
            let left_out = Some(outcome.problems.total).filter(|&n| n > 0);
            let left_out = left_out.map(|n| format!("Left out {}.", count(n, "bad row")));
            return Self::Stored(outcome.summary.sentences().into_iter().chain(left_out).collect::<Vec<_>>().join(" "));
        }
        outcome.summary.dry_run = true;
        let sentences = outcome.summary.sentences();
        let has_good_rows = outcome.has_good_rows();
        let Outcome { summary, problems, files, unclear_answers, examples, samples, audit, .. } = outcome;
        let warnings = summary.warnings;
        let preview =
            Preview { sentences, has_good_rows, problems, warnings, files, unclear_answers, examples, samples, audit };
        Self::Checked(Box::new(preview))
    }
}

pub struct Upload {
    pub id: Uuid,
    pub choices: String,
    /// `None` while the work goes on.
    pub report: Option<Report>,
    pub percent_read: i64,
}

/// Stores the files, each with its name.
pub async fn keep(db: &PgPool, study: &Study, files: Vec<(String, File)>) -> Result<Uuid> {
    let names: Vec<String> = files.iter().map(|(name, _)| name.clone()).collect();
    let bytes: u64 = files.iter().filter_map(|(_, file)| file.metadata().ok()).map(|about| about.len()).sum();
    let mut tx = db.begin().await?;
    let id = sqlx::query_scalar!(
        "insert into upload (study_id, files, bytes) values ($1, $2, $3) returning id",
        study.id,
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
            sqlx::query!("insert into upload_chunk values ($1, $2, $3, $4)", id, number, place, chunk)
                .execute(&mut *tx)
                .await?;
        }
    }
    tx.commit().await?;
    Ok(id)
}

pub async fn find(db: &PgPool, study: &Study, id: Uuid) -> Result<Option<Upload>> {
    let found = sqlx::query!(
        r#"select choices, report, 100 * bytes_read / greatest(bytes, 1) as "percent_read!",
                  coalesce(working_at > now() - interval '1 minute', false) as "working!"
           from upload where study_id = $1 and id = $2"#,
        study.id,
        id
    );
    Ok(found.fetch_optional(db).await?.map(|row| {
        let report = row.report.and_then(|report| serde_json::from_str(&report).ok());
        let broke_off = || Report::Failed("The work on these files broke off. Check them again.".into());
        let report = (!row.working).then(|| report.unwrap_or_else(broke_off));
        Upload { id, choices: row.choices, report, percent_read: row.percent_read }
    }))
}

pub struct Job {
    pub actor: Actor,
    pub study: Study,
    pub upload: Uuid,
    pub what: What,
    pub options: Options,
}

impl Job {
    /// `None` if the upload is being worked on already, or is used up.
    pub async fn start(self, db: &PgPool, choices: &str) -> Result<Option<JoinHandle<()>>> {
        let claimed = sqlx::query_scalar!(
            "update upload set choices = $3, working_at = now(), bytes_read = 0, report = null
             where study_id = $1 and id = $2 and files <> '{}'
               and (working_at is null or working_at <= now() - interval '1 minute')
             returning files",
            self.study.id,
            self.upload,
            choices
        );
        let names = claimed.fetch_optional(db).await?;
        let db = db.clone();
        Ok(names.map(|names| {
            tokio::spawn(async move {
                if let Err(error) = self.run(&db, names).await {
                    tracing::error!("the outcome of an import could not be recorded: {error}");
                }
            })
        }))
    }

    async fn run(mut self, db: &PgPool, names: Vec<String>) -> Result<()> {
        self.options.upload = Some(self.upload);
        let id = self.upload;
        let read = Arc::new(AtomicU64::new(0));
        let work = async {
            let mut sources = Vec::new();
            for (number, name) in (0..).zip(names) {
                let read = read.clone();
                let source = Source::new(&name, fetch(db, id, number).await?);
                sources.push(source.watched(move |bytes| {
                    read.fetch_add(bytes, Ordering::Relaxed);
                }));
            }
            super::attempt(db, &self.actor, &self.study, self.what, sources, &self.options).await
        };
        let beat = async {
            loop {
                tokio::time::sleep(Duration::from_secs(1)).await;
                let read = read.load(Ordering::Relaxed).cast_signed();
                let noted = sqlx::query!(
                    "update upload set working_at = now(), bytes_read = $2 where id = $1 and working_at is not null",
                    id,
                    read
                );
                if noted.execute(db).await.is_ok_and(|done| done.rows_affected() == 0) {
                    break;
                }
            }
        };
        let report = tokio::select! {
            outcome = work => match outcome {
                Ok(outcome) => outcome.into(),
                Err(Error::Invalid(why)) => Report::Failed(why),
                Err(error) => {
                    tracing::error!("{error}");
                    Report::Failed("The server could not finish this. Check the files again.".into())
                }
            },
            // The upload was discarded, which calls the work off.
            () = beat => return Ok(()),
        };
        // Of a used upload only the notice stays, for the page that is waiting on it.
        sqlx::query!(
            "with chunks as (delete from upload_chunk where upload_id = $1 and $3)
             update upload set working_at = null, report = $2, files = case when $3 then '{}' else files end,
                               choices = case when $3 then '' else choices end
             where id = $1",
            id,
            serde_json::to_string(&report).map_err(Error::internal)?,
            matches!(report, Report::Stored(_))
        )
        .execute(db)
        .await?;
        Ok(())
    }
}

async fn fetch(db: &PgPool, id: Uuid, number: i32) -> Result<File> {
    let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(Error::internal)?);
    let mut chunks = sqlx::query_scalar!(
        "select content from upload_chunk where upload_id = $1 and file = $2 order by place",
        id,
        number
    )
    .fetch(db);
    while let Some(chunk) = chunks.try_next().await? {
        file.write_all(&chunk).await.map_err(Error::internal)?;
    }
    file.flush().await.map_err(Error::internal)?;
    let mut file = file.into_std().await;
    file.rewind().map_err(Error::internal)?;
    Ok(file)
}

/// The last step before a commit, so that nothing is stored from an upload that was discarded meanwhile.
pub(super) async fn hold(conn: &mut PgConnection, id: Uuid) -> Result<()> {
    let held = sqlx::query!("select id from upload where id = $1 for key share", id).fetch_optional(conn).await?;
    held.map(drop).ok_or_else(|| Error::Invalid("The files were discarded.".into()))
}

pub async fn discard(db: &PgPool, study: &Study, id: Uuid) -> Result<()> {
    sqlx::query!("delete from upload where study_id = $1 and id = $2", study.id, id).execute(db).await?;
    Ok(())
}

/// For an erasure, a purge or a redaction: a waiting file may hold what is to be destroyed.
pub async fn discard_all(conn: &mut PgConnection, study_id: i64) -> Result<()> {
    sqlx::query!("delete from upload where study_id = $1", study_id).execute(conn).await?;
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
