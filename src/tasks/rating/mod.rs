//! The task of rating: its form, the feedback on practice, and a rater's own ratings.

pub mod feedback;
pub mod form;
pub mod own;
