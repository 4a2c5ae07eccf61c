//! The rater's work: who takes part, what they get next, what they see, and what they send.
//!
//! Transactions lock a participant first and then slots, in the order of their items' ids.

pub mod form;
pub mod own;
pub mod participants;
pub mod progress;
mod queue;
pub mod slots;
pub mod step;
pub mod submit;
pub mod view;
