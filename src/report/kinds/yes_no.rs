//! Yes or no. A vote is 1 for yes and 0 for no, so a mean is the share of yes.

use super::scale::{Scale, system_means};
use super::{KindTerms, Method, ReplyListing, by_system};
use crate::report::data::Data;
use crate::report::measure::Measure;
use crate::report::panel::{Vote, by_item};
use crate::report::scores::{Failures, HumanVsModel, Scores};
use crate::stats::{self, Bounds, CodedVerdict};
use crate::study::{Answer, Criterion};

const AS_SCALE: Scale = Scale { min: 0, max: 1 };

pub struct YesNo {
    /// A "no" is a failure.
    pub critical: bool,
}

fn failures(votes: &[Vote]) -> Failures {
    let shares_of_no =
        || by_item(votes).map(|item| item.iter().filter(|vote| vote.value == 0).count() as f64 / item.len() as f64);
    Failures {
        failed: shares_of_no().filter(|share| *share >= 0.5).count(),
        doubted: shares_of_no().filter(|share| *share > 0.0 && *share < 0.5).count(),
    }
}

impl Method for YesNo {
    fn terms(&self) -> KindTerms {
        KindTerms {
            agreement: Measure::AlphaNominal,
            pair: Measure::Kappa,
            gap: Measure::Gap,
            score: Measure::Mean,
            gated: Measure::Mean,
            unit: "item",
            units: "items",
            listing: ReplyListing::AnyNo,
            scoring: "On a yes-or-no question, a system’s score is the mean over its replies of the share of yes.",
        }
    }

    fn categories(&self) -> Vec<String> {
        vec!["no".into(), "yes".into()]
    }

    fn value(&self, answer: &Answer, _: usize, _: &[Criterion]) -> Option<i32> {
        let &Answer::YesNo(yes) = answer else { return None };
        Some(yes.into())
    }

    fn answer(&self, votes: &[Vote], _: &[Criterion]) -> Option<Answer> {
        Some(Answer::YesNo(votes.first()?.value == 1))
    }

    fn verdict(&self, vote: &Vote) -> CodedVerdict {
        AS_SCALE.verdict(vote)
    }

    fn passing_answer(&self) -> Option<usize> {
        self.critical.then_some(1)
    }

    fn ensemble(&self, votes: &[Vote]) -> Option<i32> {
        stats::ensemble_yes_no(votes.iter().map(|vote| vote.value == 1)).map(i32::from)
    }

    /// A critical question has its failure rate, whose interval holds at an end too.
    fn crowds_an_end(&self, data: &Data, votes: &[Vote]) -> bool {
        !self.critical && AS_SCALE.has_share_at_an_end(data, votes, 0.8)
    }

    fn scores(&self, data: &Data, votes: &[Vote]) -> Scores {
        let mut scores = AS_SCALE.scores(data, votes);
        if self.critical {
            // All three lists have the systems with votes, in order.
            let rates = system_means(data, votes, |vote| (1 - vote.value).into(), Bounds::Rate).into_iter().flatten();
            let votes = by_system(data, votes).into_iter().filter(|votes| !votes.is_empty());
            for ((score, rate), votes) in scores.systems.values_mut().zip(rates).zip(votes) {
                score.add(Measure::FailureRate, Ok(rate));
                score.failures = Some(failures(&votes));
            }
        }
        scores
    }

    fn human_vs_model(&self, data: &Data, votes: &[Vote]) -> Option<HumanVsModel> {
        AS_SCALE.human_vs_model(data, votes)
    }

    fn merit(&self, data: &Data, votes: &[Vote]) -> Option<f64> {
        AS_SCALE.merit(data, votes)
    }
}
