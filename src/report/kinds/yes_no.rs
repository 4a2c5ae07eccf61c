//! Yes or no. A vote is 1 for yes and 0 for no, so a mean is the share of yes.

use super::scale::Scale;
use super::{KindTerms, Method, ReplyListing};
use crate::report::data::Data;
use crate::report::measure::Measure;
use crate::report::panel::Vote;
use crate::report::question::{HumanVsModel, Scores};
use crate::stats::{self, CodedVerdict};
use crate::study::{Answer, Criterion};

const AS_SCALE: Scale = Scale { min: 0, max: 1 };

pub struct YesNo;

impl Method for YesNo {
    fn terms(&self) -> KindTerms {
        KindTerms {
            agreement: Measure::AlphaNominal,
            pair: Measure::Kappa,
            score: Measure::Mean,
            unit: "item",
            units: "items",
            listing: ReplyListing::AnyNo,
            scoring: "On a yes-or-no question, a system’s score is the mean over its replies of the share of yes.",
        }
    }

    fn categories(&self) -> Vec<String> {
        vec!["no".into(), "yes".into()]
    }

    fn value(&self, answer: &Answer, _: Option<&Criterion>) -> Option<i32> {
        let &Answer::YesNo(yes) = answer else { return None };
        Some(yes.into())
    }

    fn verdict(&self, value: i32) -> CodedVerdict {
        AS_SCALE.verdict(value)
    }

    fn ensemble(&self, values: &mut [i32]) -> Option<i32> {
        stats::ensemble_yes_no(values.iter().map(|&value| value == 1)).map(i32::from)
    }

    fn scores(&self, data: &Data, votes: &[Vote]) -> Scores {
        AS_SCALE.scores(data, votes)
    }

    fn human_vs_model(&self, data: &Data, votes: &[Vote]) -> Option<HumanVsModel> {
        AS_SCALE.human_vs_model(data, votes)
    }

    fn merit(&self, data: &Data, votes: &[Vote]) -> Option<f64> {
        AS_SCALE.merit(data, votes)
    }
}
