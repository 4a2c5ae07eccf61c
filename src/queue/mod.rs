//! x

pub mod checks;
pub mod leases;
pub mod progress;
pub mod slots;
