//! x

pub mod copy;
pub mod edit;
pub mod exclusion;
pub mod findings;
pub mod purge;
pub mod readiness;
pub mod retention;
pub mod withdrawal;
