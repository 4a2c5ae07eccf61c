//! x

pub mod admission;
pub mod flags;
pub mod rating;
pub mod step;
