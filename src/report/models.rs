//! The judges, systems and seekers that were run from here, and what each left unanswered. Refusals are not missing at random.

use std::collections::BTreeMap;

use serde::Serialize;

use super::selection::Selection;
use crate::models::ModelRole;
use crate::models::record::{CallCounts, ModelRecord};

#[derive(Serialize)]
pub struct ModelReport {
    #[serde(flatten)]
    pub record: ModelRecord,
    /// Of the selected dialogues.
    #[serde(flatten)]
    pub counts: CallCounts,
    /// By each tag and its value. It is empty unless something was refused.
    pub refusals_by_tag: BTreeMap<String, BTreeMap<String, Refusals>>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Refusals {
    pub calls: i64,
    pub refused: i64,
}

impl ModelReport {
    /// `None` if the model has no call on a selected dialogue.
    pub fn new(record: &ModelRecord, selection: &Selection) -> Option<Self> {
        let selected = || record.by_tags.iter().filter(|(tags, _)| selection.has_tags(tags));
        let counts: CallCounts = selected().map(|(_, counts)| *counts).sum();
        let mut refusals_by_tag = BTreeMap::<String, BTreeMap<String, Refusals>>::new();
        for (tags, more) in selected().filter(|_| counts.refused > 0) {
            for (tag, value) in tags {
                let refusals = refusals_by_tag.entry(tag.clone()).or_default().entry(value.clone()).or_default();
                refusals.calls += more.calls;
                refusals.refused += more.refused;
            }
        }
        (counts.calls > 0).then(|| Self { record: record.clone(), counts, refusals_by_tag })
    }

    pub fn is_judge(&self) -> bool {
        self.record.role == ModelRole::Judge
    }

    /// What one of its calls was about, as a noun.
    pub fn unit(&self) -> &'static str {
        if self.record.role == ModelRole::System { "dialogue" } else { "request" }
    }

    /// Such as "the judge j".
    pub fn in_words(&self) -> String {
        format!("the {} {}", self.record.role, self.record.name)
    }
}
