//! Checking or importing an upload. It runs in the process that was asked, and any server can read its progress.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use sqlx::PgPool;
use tokio::task::JoinHandle;

use crate::base::error::{Error, Result};
use crate::db::audit::Actor;
use crate::db::ids::UploadId;
use crate::import::uploads::{self, WorkReport};
use crate::import::{self, ImportOutcome, Options, Source, What};
use crate::study::Study;

const HEARTBEAT: Duration = Duration::from_secs(1);

pub struct UploadJob {
    pub actor: Actor,
    pub study: Study,
    pub upload: UploadId,
    pub what: What,
    pub options: Options,
}

impl UploadJob {
    /// Starts the work in the background, unless the upload is being worked on already, or is used up.
    pub async fn start(self, db: &PgPool, choices: &str) -> Result<Option<JoinHandle<()>>> {
        let Some(names) = uploads::claim(db, &self.study, self.upload, choices).await? else { return Ok(None) };
        let db = db.clone();
        Ok(Some(tokio::spawn(async move {
            if let Err(error) = self.run(&db, names).await {
                tracing::error!("the outcome of an import could not be recorded: {error}");
            }
        })))
    }

    async fn run(self, db: &PgPool, names: Vec<String>) -> Result<()> {
        let id = self.upload;
        let bytes_read = Arc::new(AtomicU64::new(0));
        let outcome = tokio::select! {
            outcome = self.import(db, names, &bytes_read) => outcome,
            () = beat_until_discarded(db, id, &bytes_read) => return Ok(()),
        };
        let report = match outcome {
            Ok(outcome) => outcome.into(),
            Err(Error::Invalid(why)) => WorkReport::Failed(why),
            Err(error) if error.is_passing() => WorkReport::Failed(error.to_string()),
            Err(error) => {
                tracing::error!("{error}");
                WorkReport::Failed("The server could not finish this. Check the files again.".into())
            }
        };
        uploads::finish(db, id, &report).await
    }

    async fn import(self, db: &PgPool, names: Vec<String>, bytes_read: &Arc<AtomicU64>) -> Result<ImportOutcome> {
        let mut sources = Vec::new();
        for (number, name) in (0..).zip(names) {
            let bytes_read = bytes_read.clone();
            let source = Source::of_file(&name, uploads::fetch(db, self.upload, number).await?);
            sources.push(source.watched(move |bytes| {
                bytes_read.fetch_add(bytes, Ordering::Relaxed);
            }));
        }
        let mut options = self.options;
        options.upload = Some(self.upload);
        import::attempt(db, &self.actor, &self.study, self.what, sources, &options).await
    }
}

/// Notes the progress every second. It ends only if the upload is discarded, which calls the work off.
async fn beat_until_discarded(db: &PgPool, id: UploadId, bytes_read: &AtomicU64) {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        if let Ok(false) = uploads::note_progress(db, id, bytes_read.load(Ordering::Relaxed)).await {
            return;
        }
    }
}
