//! A bar on a terminal, and a line for each tenth of the work in a log.

use indicatif::{ProgressBar, ProgressStyle};

use crate::base::prose::{count, number};

pub struct Progress {
    bar: ProgressBar,
    calls: u64,
}

impl Progress {
    pub fn new(calls: usize) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} calls, {eta} left");
        let bar = ProgressBar::new(calls as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { bar, calls: calls as u64 }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
        let done = self.bar.position();
        let tenth = |done: u64| done * 10 / self.calls.max(1);
        if self.bar.is_hidden() && tenth(done) > tenth(done - 1) {
            eprintln!("{} of {}", number(done), count(self.calls, "call"));
        }
    }

    pub fn warn(&self, warning: &str) {
        self.bar.suspend(|| eprintln!("warning: {warning}"));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
