//! What a job's work and its heartbeat tell each other.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Mutex, PoisonError};

use futures_util::future::LocalBoxFuture;
use tokio::sync::SetOnce;

use crate::models::Watcher;

#[derive(Default)]
pub struct Progress {
    done: AtomicI64,
    total: AtomicI64,
    /// A note that has not been stored yet.
    note: Mutex<Option<String>>,
    has_begun: SetOnce<()>,
    cancelled: SetOnce<()>,
}

pub struct Reading {
    pub done: i64,
    pub total: i64,
    pub new_note: Option<String>,
}

impl Progress {
    pub fn set_total(&self, total: i64) {
        self.total.store(total, Ordering::Relaxed);
    }

    pub fn add(&self, done: i64) {
        self.done.fetch_add(done, Ordering::Relaxed);
    }

    pub fn read(&self) -> Reading {
        Reading {
            done: self.done.load(Ordering::Relaxed),
            total: self.total.load(Ordering::Relaxed),
            new_note: self.note.lock().unwrap_or_else(PoisonError::into_inner).take(),
        }
    }

    pub fn cancel(&self) {
        // A second time changes nothing.
        self.cancelled.set(()).ok();
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.initialized()
    }

    /// Ends if the work is cancelled before its first call. After that, a run stops by itself and sums up.
    pub async fn cancelled_early(&self) {
        self.cancelled.wait().await;
        if self.has_begun.initialized() {
            std::future::pending().await
        }
    }
}

impl Watcher for Progress {
    fn announce(&self, line: &str) {
        *self.note.lock().unwrap_or_else(PoisonError::into_inner) = Some(line.to_owned());
    }

    fn warn(&self, warning: &str) {
        self.announce(warning);
    }

    fn begin(&self, calls: usize) {
        // What was announced is over now.
        self.announce("");
        self.set_total(calls as i64);
        self.has_begun.set(()).ok();
    }

    fn advance(&self) {
        self.add(1);
    }

    fn how_to_resume(&self) -> &'static str {
        "Resume the run"
    }

    fn stop_requested(&self) -> LocalBoxFuture<'_, ()> {
        Box::pin(async {
            self.cancelled.wait().await;
        })
    }
}
