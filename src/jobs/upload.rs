//! Checking or importing an upload, as a job.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use super::progress::Progress;
use super::table::{self, Subject};
use super::{Jobs, Work};
use crate::base::error::Result;
use crate::db::audit::Actor;
use crate::db::ids::UploadId;
use crate::import::choices::Choices;
use crate::import::uploads::{self, Preview};
use crate::import::{self, Source};
use crate::study::Study;

/// How long a request waits for the work, before it leads to the progress page.
const BRIEF: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Check,
    Import,
    ImportGoodRows,
}

/// Where an upload stands.
pub enum UploadState {
    Working { percent_read: i64 },
    Checked { choices: Choices, preview: Box<Preview> },
    Failed { choices: Choices, why: String },
    Stored { notice: String },
}

/// `None` if the upload is gone.
pub async fn state(db: &PgPool, study: &Study, id: UploadId) -> Result<Option<UploadState>> {
    let mut snapshot = crate::db::snapshot(db).await?;
    let Some(upload) = uploads::find(&mut *snapshot, study, id).await? else { return Ok(None) };
    if let Some(notice) = upload.notice {
        return Ok(Some(UploadState::Stored { notice }));
    }
    let choices = upload.choices;
    Ok(Some(match table::find(&mut *snapshot, study.id, Subject::Upload(id)).await? {
        Some(job) if job.is_active() => UploadState::Working { percent_read: 100 * job.done / upload.bytes.max(1) },
        Some(job) if let Some(preview) = job.outcome() => UploadState::Checked { choices, preview },
        job => {
            let why = job.and_then(|job| job.error).unwrap_or_else(|| "These files need to be checked again.".into());
            UploadState::Failed { choices, why }
        }
    }))
}

/// Queues the work with these choices, unless the upload is being worked on or is used up, and waits a moment for it.
pub async fn start(
    jobs: &Jobs,
    actor: &Actor,
    study: &Study,
    upload: UploadId,
    choices: &Choices,
    step: Step,
) -> Result<()> {
    choices.options()?;
    choices.what(actor)?;
    let subject = Subject::Upload(upload);
    let mut tx = jobs.db.begin().await?;
    if uploads::set_choices(&mut tx, upload, choices).await?
        && table::queue(&mut tx, actor, study.id, subject, &Work::Upload { upload, step }).await?
    {
        tx.commit().await?;
        jobs.wake();
        table::wait(&jobs.db, study.id, subject, BRIEF).await?;
    }
    Ok(())
}

/// Returns the preview, unless the files were imported, by this try or by one whose server died just after.
pub(super) async fn perform(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    id: UploadId,
    step: Step,
    progress: &Arc<Progress>,
) -> Result<Option<Preview>> {
    let Some(upload) = uploads::find(db, study, id).await?.filter(|upload| upload.notice.is_none()) else {
        return Ok(None);
    };
    progress.set_total(upload.bytes);
    let mut sources = Vec::new();
    for (number, name) in (0..).zip(&upload.files) {
        let progress = progress.clone();
        let source = Source::of_file(name, uploads::fetch(db, id, number).await?);
        sources.push(source.watched(move |bytes| progress.add(bytes.cast_signed())));
    }
    let mut options = upload.choices.options()?;
    options.dry_run = step == Step::Check;
    options.skip_bad_rows = step == Step::ImportGoodRows;
    options.upload = Some(id);
    let outcome = import::attempt(db, actor, study, upload.choices.what(actor)?, sources, &options).await?;
    Ok((options.dry_run || outcome.refused).then(|| outcome.into()))
}
