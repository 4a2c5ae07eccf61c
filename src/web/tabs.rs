//! A study's pages, grouped by the order of the work.

use super::frame::Frame;
use crate::base::error::Result;
use crate::study::{ItemShape, Study, Task};

pub struct TabGroup {
    /// Empty for the overview, which stands alone.
    pub label: &'static str,
    /// Each page's address within the study, with its label.
    pub tabs: &'static [(&'static str, &'static str)],
    is_for_admins: bool,
}

const fn group(label: &'static str, tabs: &'static [(&'static str, &'static str)]) -> TabGroup {
    TabGroup { label, tabs, is_for_admins: false }
}

const DATA: TabGroup =
    TabGroup { is_for_admins: true, ..group("Data", &[("/export", "Export"), ("/privacy", "Privacy")]) };

const GROUPS: &[TabGroup] = &[
    group("", &[("", "Overview")]),
    group(
        "Design",
        &[("/questions", "Questions"), ("/plan", "Plan"), ("/settings", "Settings"), ("/consent-form", "Consent")],
    ),
    group(
        "Material",
        &[
            ("/dialogues", "Dialogues"),
            ("/import", "Import"),
            ("/systems", "Systems"),
            ("/models", "Models"),
            ("/blinding", "Blinding"),
        ],
    ),
    group(
        "People",
        &[("/raters", "Raters"), ("/quality", "Quality"), ("/quality/flags", "Flags"), ("/raters/payment", "Payment")],
    ),
    group("Results", &[("/report", "Report"), ("/reasons", "Reasons"), ("/paper", "For a paper")]),
    DATA,
];

const WRITING_GROUPS: &[TabGroup] = &[
    group("", &[("", "Overview")]),
    group("Design", &[("/settings", "Settings"), ("/consent-form", "Consent")]),
    group("People", &[("/raters", "Writers"), ("/quality/flags", "Flags"), ("/raters/payment", "Payment")]),
    group("Results", &[("/replies", "Replies")]),
    DATA,
];

fn groups(task: Task) -> &'static [TabGroup] {
    match task {
        Task::Rate(_) => GROUPS,
        Task::Write(_) => WRITING_GROUPS,
    }
}

/// The tab that a page is under: the one with the longest address that leads to it.
fn tab_of(task: Task, page: &str) -> Option<&'static str> {
    let leads_here = |tab: &&str| page == *tab || (!tab.is_empty() && page.starts_with(&format!("{tab}/")));
    groups(task).iter().flat_map(|group| group.tabs).map(|(tab, _)| *tab).filter(leads_here).max_by_key(|tab| tab.len())
}

/// A page's address within its study, such as `/raters/payment`.
fn study_page(path: &str) -> &str {
    path.match_indices('/').nth(2).map_or("", |(start, _)| &path[start..])
}

/// Refuses the pages that only a rating study has.
pub fn check_has_page(study: &Study, path: &str) -> Result<()> {
    let page = study_page(path);
    let is_for_rating =
        tab_of(Task::Rate(ItemShape::Pair), page).is_some() && tab_of(study.definition.task(), page).is_none();
    if is_for_rating || page == "/settings/copy" { study.check_rates() } else { Ok(()) }
}

impl Frame {
    /// The groups that this account may open.
    pub fn tab_groups(&self, study: &Study) -> impl Iterator<Item = &'static TabGroup> {
        groups(study.definition.task()).iter().filter(|group| !group.is_for_admins || self.is_admin())
    }

    pub fn current_tab(&self, study: &Study) -> Option<&'static str> {
        tab_of(study.definition.task(), study_page(&self.path))
    }

    /// The pages under the current tab, if it has several.
    pub fn lesser_tabs(&self, study: &Study) -> &'static [(&'static str, &'static str)] {
        match self.current_tab(study) {
            Some("/settings") if study.definition.task().is_writing() => {
                &[("/settings", "Study"), ("/settings/team", "Coordinators")]
            }
            Some("/settings") => {
                &[("/settings", "Study"), ("/settings/team", "Coordinators"), ("/settings/copy", "Copy")]
            }
            Some("/plan") => &[("/plan", "Size and cost"), ("/plan/frozen", "Say it beforehand")],
            Some("/raters") => &[("/raters", "Enrolled"), ("/raters/prolific", "Prolific")],
            Some("/reasons") => &[("/reasons", "Read"), ("/reasons/codebook", "Codebook"), ("/reasons/code", "Code")],
            _ => &[],
        }
    }

    pub fn is_study_page(&self, page: &str) -> bool {
        study_page(&self.path) == page
    }
}
