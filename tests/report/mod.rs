//! The report, as JSON, text and pages.

use crate::routes::{STUDY_TEAM, Table};

pub const ROUTES: Table = &[
    ("GET", "/studies/{slug}/report", STUDY_TEAM),
    ("GET", "/studies/{slug}/report/report.html", STUDY_TEAM),
    ("GET", "/studies/{slug}/report/report.json", STUDY_TEAM),
    ("GET", "/studies/{slug}/report/chart.svg", STUDY_TEAM),
    ("GET", "/studies/{slug}/report/items", STUDY_TEAM),
];
