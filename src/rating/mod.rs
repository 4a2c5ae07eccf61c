//! The rater's work: who takes part, what they get next, what they see, and what they send.
//!
//! Transactions lock a participant first and then slots, in the order of their items' ids.

pub mod checks;
pub mod correction;
pub mod enrolment;
pub mod flags;
pub mod form;
pub mod own;
pub mod participants;
pub mod payment;
pub mod progress;
mod queue;
pub mod seats;
pub mod slots;
pub mod step;
mod store;
pub mod submit;
pub mod topics;
pub mod view;
