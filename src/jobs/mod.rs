//! x

pub mod housekeeping;
