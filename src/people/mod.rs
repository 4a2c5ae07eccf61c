//! x

pub mod consent;
pub mod enrolment;
pub mod participants;
pub mod payment;
pub mod pools;
pub mod prolific;
pub mod topics;
