//! The task of rating: what a rater is shown, what they send, and the ratings that are stored.

pub mod correction;
pub mod feedback;
pub mod form;
pub mod own;
pub mod records;
pub mod submit;
pub mod unsent;
pub mod view;
