//! The task of writing: its form, the replies that are stored, their marks, and keeping up with the rating study.

pub mod follow;
pub mod form;
mod likeness;
pub mod marks;
pub mod replies;
