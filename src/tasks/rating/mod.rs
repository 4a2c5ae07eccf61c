//! x

pub mod correction;
pub mod form;
pub mod own;
pub mod seats;
pub mod store;
pub mod submit;
pub mod view;
