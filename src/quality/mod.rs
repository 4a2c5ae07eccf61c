//! The quality board. It warns, and a person decides.

pub mod board;
mod signals;
#[cfg(test)]
mod simulation;
