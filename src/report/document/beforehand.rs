//! The sentences of the methods on the frozen plan, and on when the team could see the scores.

use super::Writer;
use crate::base::prose::count;
use crate::study::hiding::{HidingStep, Step};

impl Writer<'_> {
    pub fn registration(&self) -> Option<String> {
        let plan = self.report.plan.as_ref()?;
        Some(format!("{} Its SHA-256 is {}. {}", plan.intent_in_words(), plan.frozen.sha256, plan.changes_in_words()))
    }

    pub fn hiding(&self) -> Vec<String> {
        let mut steps: Vec<&HidingStep> = self.report.score_hiding.iter().collect();
        steps.dedup_by_key(|each| (each.step, each.at.date_naive()));
        let sentence = |(n, HidingStep { step, at, ratings }): (usize, &HidingStep)| {
            let when = format!("on {}, with {} in", at.date_naive(), count(ratings, "rating"));
            match step {
                Step::Hidden if n > 0 => format!("They were hidden again {when}."),
                Step::Hidden => format!("Scores by system were hidden from the study team {when}."),
                Step::Lifted => format!("The hiding was lifted before the study closed, {when}."),
                Step::Closed => format!("They were shown when the study was closed, {when}."),
                Step::Exported => {
                    format!("While they were hidden, the ratings were exported with their systems {when}.")
                }
            }
        };
        steps.into_iter().enumerate().map(sentence).collect()
    }
}
