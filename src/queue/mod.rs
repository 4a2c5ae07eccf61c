//! Who gets which item: slots, leases, check items and progress.
//!
//! Transactions lock the study, then participants, then slots in the order of their items' ids.

pub mod assignments;
pub mod checks;
pub mod leases;
pub mod places;
pub mod progress;
pub mod slots;
