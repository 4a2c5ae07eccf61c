//! Long work: imports from the browser, model runs that end in an import, and what falls due with time.

pub mod housekeeping;
pub mod reply_run;
pub mod upload;
