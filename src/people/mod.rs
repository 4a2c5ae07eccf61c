//! The people in studies: participants, their consent and enrolment, pools, Prolific and payment.
//!
//! Nothing here knows of items or leases. An act that also ends a lease is in `tasks` or `manage`.

pub mod consent;
pub mod enrolment;
pub mod erasure;
pub mod imported;
pub mod obstacles;
pub mod participants;
pub mod payment;
pub mod pools;
pub mod prolific;
pub mod topics;
pub mod work;
