//! The report, as JSON, text and pages.

pub const ROUTES: crate::routes::Table = &[];
