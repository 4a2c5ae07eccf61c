//! Weighted checklists. Each criterion is a unit, and a vote is 1 if it was met.

use std::collections::BTreeSet;

use super::yes_no::YesNo;
use super::{KindTerms, Method, ReplyListing, by_merit, each_system};
use crate::report::data::Data;
use crate::report::measure::Measure;
use crate::report::panel::Vote;
use crate::report::question::{HumanVsModel, Scores, SystemScore};
use crate::stats::{self, CodedVerdict, Mark};
use crate::study::{Answer, Criterion};

pub struct Checklist;

fn score(data: &Data, votes: &[Vote]) -> SystemScore {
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
            cluster: vote.dialogue(),
            item: vote.item(),
            rater: vote.by as usize,
            criterion,
            met: vote.value == 1,
        })
    });
    let scores = stats::checklist_scores(&marks.collect::<Vec<_>>());
    SystemScore {
        figures: [(Measure::Overall, scores.overall)].into(),
        capabilities: scores.capabilities.into_iter().map(|(number, figure)| (names[number], figure)).collect(),
        ..SystemScore::default()
    }
}

impl Method for Checklist {
    fn terms(&self) -> KindTerms {
        KindTerms {
            score: Measure::Overall,
            unit: "criterion",
            units: "criteria",
            listing: ReplyListing::Lowest,
            scoring: "Checklists were scored as in HeartBench: for each capability the weights met are put on a \
                      logarithmic scale from 0 to 100, a met veto scores 0, and the overall score is the mean of the \
                      capabilities. Agreement was computed criterion by criterion.",
            ..YesNo.terms()
        }
    }

    fn categories(&self) -> Vec<String> {
        vec!["not met".into(), "met".into()]
    }

    fn units(&self, checklist: &[Criterion]) -> usize {
        checklist.len()
    }

    fn value(&self, answer: &Answer, criterion: Option<&Criterion>) -> Option<i32> {
        let Answer::Checklist(met) = answer else { return None };
        Some(met.contains(&criterion?.id).into())
    }

    fn verdict(&self, value: i32) -> CodedVerdict {
        YesNo.verdict(value)
    }

    fn ensemble(&self, values: &mut [i32]) -> Option<i32> {
        YesNo.ensemble(values)
    }

    fn scores(&self, data: &Data, votes: &[Vote]) -> Scores {
        each_system(data, votes, |votes| score(data, votes))
    }

    fn human_vs_model(&self, data: &Data, votes: &[Vote]) -> Option<HumanVsModel> {
        by_merit(self, data, votes, 0.0..=100.0)
    }

    fn merit(&self, data: &Data, votes: &[Vote]) -> Option<f64> {
        score(data, votes).figures.get(&Measure::Overall)?.value()
    }
}
