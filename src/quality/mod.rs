//! The quality board. It warns, and a person decides.

pub mod board;
pub mod exclusion;
mod signals;
#[cfg(test)]
mod simulation;
