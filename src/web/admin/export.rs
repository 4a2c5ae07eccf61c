//! What an export holds, its download, and the exports made so far.

use std::io::{self, Write};
use std::sync::mpsc;
use std::time::Duration;

use askama::Template;
use askama_web::WebTemplate;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::HeaderMap;
use tokio::sync::{Semaphore, mpsc as async_mpsc};

use crate::base::error::{Error, Result};
use crate::export::contents::{self, Contents};
use crate::export::{self, Purpose, history};
use crate::study::Study;
use crate::web::extract::{Admin, Query, StudyCoordinator};
use crate::web::frame::{Frame, attachment};
use crate::web::{App, Page, Routes};

/// Each holds a database connection and a thread for as long as its download takes.
static EXPORTS: Semaphore = Semaphore::const_new(2);
const STALLED_AFTER: Duration = Duration::from_secs(120);

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/export", choices).get("/studies/{slug}/export/bundle", download)
}

#[derive(Template, WebTemplate)]
#[template(path = "admin/export.html")]
struct ExportPage {
    frame: Frame,
    study: Study,
    bundles: Vec<(Purpose, Contents)>,
    history: Vec<history::Record>,
}

async fn choices(
    State(app): State<App>,
    _: Admin,
    StudyCoordinator { study, .. }: StudyCoordinator,
    frame: Frame,
) -> Result<ExportPage> {
    let mut conn = app.db.acquire().await?;
    let mut bundles = Vec::new();
    for &purpose in Purpose::ALL {
        bundles.push((purpose, contents::of(&mut conn, &study, purpose).await?));
    }
    Ok(ExportPage { frame, bundles, history: history::of(&mut *conn, &study).await?, study })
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
    bundle(app, who, query.word("purpose")?).await
}

/// Streams the bundle. The caller has checked that an admin asks for it.
pub async fn bundle(app: App, who: StudyCoordinator, purpose: Purpose) -> Page {
    let turn = EXPORTS.acquire().await.map_err(Error::internal)?;
    let name = format!("{}-{purpose}.zip", who.study.slug());
    let (chunks, mut receiver) = async_mpsc::channel(4);
    let job = tokio::spawn(async move {
        let written = export::write(&app.db, &who.actor, &who.study, purpose, Download(chunks)).await;
        drop(turn);
        written.inspect_err(|error| tracing::error!("{error}"))
    });
    // The body ends well only if the job did. Otherwise the connection is cut, and the browser says that the download failed.
    let ending = futures_util::stream::once(async { job.await?.map(|_| Bytes::new()) });
    let body = futures_util::stream::poll_fn(move |context| receiver.poll_recv(context).map(|chunk| chunk.map(Ok)));
    Ok(attachment(&name, "application/zip", Body::from_stream(futures_util::StreamExt::chain(body, ending))))
}

/// Hands what the export's thread writes to the response, and waits while the client is behind.
struct Download(async_mpsc::Sender<Bytes>);

impl Write for Download {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sender = self.0.clone();
        let chunk = Bytes::copy_from_slice(bytes);
        // `blocking_send` may not be called inside `block_on`, which is where this runs.
        let (done, sent) = mpsc::channel();
        tokio::spawn(async move { done.send(sender.send_timeout(chunk, STALLED_AFTER).await.is_ok()) });
        if sent.recv() == Ok(true) {
            Ok(bytes.len())
        } else {
            Err(io::Error::other("the download was cancelled or stalled"))
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
