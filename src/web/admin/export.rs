//! What an export holds, its download, and the exports made so far.

use std::io::{self, Write};
use std::sync::mpsc;
use std::time::Duration;

use askama::Template;
use askama_web::WebTemplate;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::HeaderMap;
use futures_util::{StreamExt, stream};
use tokio::sync::{Semaphore, mpsc as async_mpsc};

use crate::base::error::{Error, Result};
use crate::base::fields::Fields;
use crate::export::contents::{self, Contents};
use crate::export::personal_data::{self, Unhandled};
use crate::export::{self, BundleOptions, Purpose, WorkbookChoice, history};
use crate::study::Study;
use crate::web::extract::{Admin, Query, StudyCoordinator};
use crate::web::frame::{Frame, attachment};
use crate::web::{App, Page, Routes};

/// The turns to export. Each export holds a database connection and a thread for as long as its download takes.
static EXPORTS: Semaphore = Semaphore::const_new(2);
/// How long a client may take nothing before its download is given up.
const STALLED_AFTER: Duration = Duration::from_secs(120);

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/export", export_page).get("/studies/{slug}/export/bundle", download)
}

#[derive(Template, WebTemplate)]
#[template(path = "admin/export.html")]
struct ExportPage {
    frame: Frame,
    study: Study,
    bundles: Vec<OfferedBundle>,
    unhandled: Vec<Unhandled>,
    history: Vec<history::ExportRecord>,
}

struct OfferedBundle {
    purpose: Purpose,
    contents: Contents,
}

async fn export_page(
    State(app): State<App>,
    _: Admin,
    StudyCoordinator { study, .. }: StudyCoordinator,
    frame: Frame,
) -> Result<ExportPage> {
    let mut conn = app.db.acquire().await?;
    let mut bundles = Vec::new();
    for &purpose in Purpose::ALL {
        let options = BundleOptions { purpose, workbook: WorkbookChoice::Included };
        let contents = contents::of(&mut conn, &study, options).await?;
        bundles.push(OfferedBundle { purpose, contents });
    }
    let history = history::of(&mut *conn, &study).await?;
    let unhandled = personal_data::unhandled(&mut conn, &study).await?;
    Ok(ExportPage { frame, study, bundles, unhandled, history })
}

async fn download(
    State(app): State<App>,
    _: Admin,
    who: StudyCoordinator,
    headers: HeaderMap,
    Query(query): Query,
) -> Page {
    // A download is logged, so a link on another site must not be able to start one.
    if headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin" && site != "none") {
        return Err(Error::Forbidden("Start the download from the study's Export page.".into()));
    }
    bundle(app, who, bundle_options(&query)?).await
}

/// Reads a download's query, which is the same for the page and the API.
pub fn bundle_options(query: &Fields) -> Result<BundleOptions> {
    let purpose = query.word("purpose")?;
    let workbook = query.words("workbook")?.first().copied().unwrap_or(WorkbookChoice::Included);
    Ok(BundleOptions { purpose, workbook })
}

/// Streams the bundle. The caller has checked that an admin asks for it.
pub async fn bundle(app: App, who: StudyCoordinator, options: BundleOptions) -> Page {
    let turn = EXPORTS.acquire().await.map_err(Error::internal)?;
    let name = format!("{}-{}.zip", who.study.slug(), options.purpose);
    let (sender, mut receiver) = async_mpsc::channel(4);
    let job = tokio::spawn(async move {
        let written = export::write(&app.db, &who.actor, &who.study, options, Download(sender)).await;
        drop(turn);
        written.inspect_err(|error| tracing::error!("{error}"))
    });
    let chunks = stream::poll_fn(move |context| receiver.poll_recv(context)).map(Ok);
    // The last, empty chunk is the job's outcome. An error cuts the connection, so the browser says that it failed.
    let ending = stream::once(async { job.await?.map(|_| Bytes::new()) });
    Ok(attachment(&name, "application/zip", Body::from_stream(chunks.chain(ending))))
}

/// The export's end of the response's body. A write waits while the client is behind.
struct Download(async_mpsc::Sender<Bytes>);

impl Write for Download {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sender = self.0.clone();
        let chunk = Bytes::copy_from_slice(bytes);
        // `blocking_send` may not be called inside `block_on`, which is where this runs.
        let (outcome_sender, outcome) = mpsc::channel();
        tokio::spawn(async move { outcome_sender.send(sender.send_timeout(chunk, STALLED_AFTER).await.is_ok()) });
        if outcome.recv() == Ok(true) {
            Ok(bytes.len())
        } else {
            Err(io::Error::other("the download was cancelled or stalled"))
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
