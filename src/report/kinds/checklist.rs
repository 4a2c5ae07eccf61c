//! Weighted checklists. Each criterion is a unit, and a vote is 1 if it was met.

use std::collections::BTreeSet;

use super::yes_no::YesNo;
use super::{KindTerms, Method, ReplyListing, by_merit, by_system, each_system};
use crate::report::data::Data;
use crate::report::measure::Measure;
use crate::report::panel::Vote;
use crate::report::scores::{HumanVsModel, Scores, SystemScore};
use crate::stats::{self, Bounds, CodedVerdict, Mark};
use crate::study::{Answer, Criterion};

pub struct Checklist;

const EACH_CRITERION: YesNo = YesNo { critical: false };

/// The votes as marks, and the names of the capabilities that those number.
fn marks<'a>(data: &'a Data, votes: &[Vote]) -> (Vec<Mark>, Vec<&'a str>) {
    let criterion = |vote: &Vote| &data.checklist(vote.item())[vote.part()];
    let names: BTreeSet<&str> = votes.iter().filter_map(|vote| criterion(vote).capability.as_deref()).collect();
    let names: Vec<&str> = names.into_iter().collect();
    let marks = votes.iter().filter_map(|vote| {
        let criterion = match criterion(vote) {
            Criterion { veto: true, .. } => stats::CriterionEffect::Veto,
            Criterion { capability, weight, .. } => stats::CriterionEffect::Weighted {
                capability: names.binary_search(&capability.as_deref()?).ok()?,
                weight: (*weight)?,
            },
        };
        Some(Mark {
            cluster: vote.cluster(),
            item: vote.item(),
            rater: vote.by as usize,
            criterion,
            met: vote.value == 1,
        })
    });
    (marks.collect(), names)
}

impl Method for Checklist {
    fn terms(&self) -> KindTerms {
        KindTerms {
            score: Measure::Overall,
            gated: Measure::Overall,
            unit: "criterion",
            units: "criteria",
            listing: ReplyListing::Lowest,
            scoring: "Checklists were scored as in HeartBench: for each capability the weights met are put on a \
                      logarithmic scale from 0 to 100, a met veto scores 0, and the overall score is the mean of the \
                      capabilities. Agreement was computed criterion by criterion.",
            ..EACH_CRITERION.terms()
        }
    }

    fn categories(&self) -> Vec<String> {
        vec!["not met".into(), "met".into()]
    }

    fn span(&self) -> f64 {
        100.0
    }

    fn units(&self, checklist: &[Criterion]) -> usize {
        checklist.len()
    }

    fn value(&self, answer: &Answer, part: usize, checklist: &[Criterion]) -> Option<i32> {
        let Answer::Checklist(met) = answer else { return None };
        Some(met.contains(&checklist.get(part)?.id).into())
    }

    fn answer(&self, votes: &[Vote], checklist: &[Criterion]) -> Option<Answer> {
        let met = votes.iter().filter(|vote| vote.value == 1).map(|vote| checklist[vote.part()].id.clone());
        (!votes.is_empty()).then(|| Answer::Checklist(met.collect()))
    }

    fn verdict(&self, vote: &Vote) -> CodedVerdict {
        EACH_CRITERION.verdict(vote)
    }

    fn ensemble(&self, votes: &[Vote]) -> Option<i32> {
        EACH_CRITERION.ensemble(votes)
    }

    fn scores(&self, data: &Data, votes: &[Vote]) -> Scores {
        let (marks, names): (Vec<_>, Vec<_>) = by_system(data, votes).iter().map(|votes| marks(data, votes)).unzip();
        let estimates = stats::checklist_estimates(&marks);
        each_system(data, votes, |system, _| {
            let mut scores = stats::checklist_scores(&marks[system]);
            if let Some(estimate) = &estimates[system] {
                scores = scores.with_other_raters(estimate);
            }
            SystemScore {
                figures: [(Measure::Overall, scores.overall)].into(),
                estimates: estimates[system].iter().map(|estimate| (Measure::Overall, Ok(estimate.clone()))).collect(),
                capabilities: scores
                    .capabilities
                    .into_iter()
                    .map(|(number, figure)| (names[system][number], figure))
                    .collect(),
                ..SystemScore::default()
            }
        })
    }

    fn human_vs_model(&self, data: &Data, votes: &[Vote]) -> Option<HumanVsModel> {
        by_merit(self, data, votes, Bounds::Between(0.0, 100.0))
    }

    fn merit(&self, data: &Data, votes: &[Vote]) -> Option<f64> {
        stats::checklist_scores(&marks(data, votes).0).overall.value()
    }
}
