//! Long work: the table of jobs and its worker, the imports and model runs that it does, and what falls due with time.

pub mod housekeeping;
pub mod model_run;
mod progress;
pub mod reply_run;
mod table;
pub mod upload;
mod work;
mod worker;

pub use table::{Job, JobState};
pub use work::{Told, Work};
pub use worker::{Jobs, Worker};
