//! Whoever started a run, and follows it.

use futures_util::future::LocalBoxFuture;

/// Is told how a run goes, and can stop it.
pub trait Watcher {
    /// Something that the run is about to do, or waits for.
    fn announce(&self, line: &str);
    fn warn(&self, warning: &str);
    /// The run begins to make this many calls.
    fn begin(&self, calls: usize);
    /// One call has ended, answered or not.
    fn advance(&self);
    /// How its user goes on with a run that has stopped, such as "Run this again".
    fn how_to_resume(&self) -> &'static str;
    /// Ends when the run is to stop. What it has stored by then is kept.
    fn stop_requested(&self) -> LocalBoxFuture<'_, ()>;
}
