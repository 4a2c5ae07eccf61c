//! A study's pages, grouped by the order of the work.

use super::frame::Frame;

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

const GROUPS: &[TabGroup] = &[
    group("", &[("", "Overview")]),
    group("Design", &[("/questions", "Questions"), ("/settings", "Settings"), ("/consent-form", "Consent")]),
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
    group("Results", &[("/report", "Report")]),
    TabGroup { is_for_admins: true, ..group("Data", &[("/export", "Export"), ("/privacy", "Privacy")]) },
];

impl Frame {
    /// The groups that this account may open.
    pub fn tab_groups(&self) -> impl Iterator<Item = &'static TabGroup> {
        GROUPS.iter().filter(|group| !group.is_for_admins || self.is_admin())
    }

    /// The page's address within its study, such as `/raters/payment`.
    fn study_page(&self) -> &str {
        self.path.match_indices('/').nth(2).map_or("", |(start, _)| &self.path[start..])
    }

    /// The tab that this page is under: the one with the longest address that leads to it.
    pub fn current_tab(&self) -> Option<&'static str> {
        let page = self.study_page();
        let leads_here = |tab: &&str| page == *tab || (!tab.is_empty() && page.starts_with(&format!("{tab}/")));
        GROUPS.iter().flat_map(|group| group.tabs).map(|(tab, _)| *tab).filter(leads_here).max_by_key(|tab| tab.len())
    }

    /// The pages under the current tab, if it has several.
    pub fn lesser_tabs(&self) -> &'static [(&'static str, &'static str)] {
        match self.current_tab() {
            Some("/settings") => {
                &[("/settings", "Study"), ("/settings/team", "Coordinators"), ("/settings/copy", "Copy")]
            }
            Some("/raters") => &[("/raters", "Enrolled"), ("/raters/prolific", "Prolific")],
            _ => &[],
        }
    }

    pub fn is_study_page(&self, page: &str) -> bool {
        self.study_page() == page
    }
}
