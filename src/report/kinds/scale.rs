//! Scales. A vote is the point that was chosen.

use super::{KindTerms, Method, ReplyListing, by_merit, each_system};
use crate::report::data::Data;
use crate::report::measure::{Figures, Measure};
use crate::report::panel::{Judge, QuestionPanel, Vote, on_item};
use crate::report::question::{HumanVsModel, IntervalBand, JudgeReport, Scores, SystemScore};
use crate::stats::{self, CodedVerdict, IccForm, Level, ScaleItem, Scoring, Weights};
use crate::study::{Answer, Criterion};

pub struct Scale {
    pub min: i32,
    pub max: i32,
}

fn average(votes: &[Vote]) -> Option<f64> {
    (!votes.is_empty()).then(|| votes.iter().map(|vote| f64::from(vote.value)).sum::<f64>() / votes.len() as f64)
}

impl Method for Scale {
    fn terms(&self) -> KindTerms {
        KindTerms {
            agreement: Measure::AlphaOrdinal,
            pair: Measure::KappaQuadratic,
            score: Measure::Mean,
            unit: "item",
            units: "items",
            listing: ReplyListing::Lowest,
            scoring: "On a scale, a system’s score is the mean of its replies’ mean ratings.",
        }
    }

    fn categories(&self) -> Vec<String> {
        (self.min..=self.max).map(|point| point.to_string()).collect()
    }

    fn value(&self, answer: &Answer, _: Option<&Criterion>) -> Option<i32> {
        let &Answer::Scale(point) = answer else { return None };
        (self.min..=self.max).contains(&point).then_some(point)
    }

    fn verdict(&self, value: i32) -> CodedVerdict {
        CodedVerdict::Category(value.abs_diff(self.min) as usize)
    }

    fn ensemble(&self, values: &mut [i32]) -> Option<i32> {
        stats::ensemble_scale(values)
    }

    fn agreement(&self, QuestionPanel { ratings, .. }: &QuestionPanel) -> Figures {
        Figures::from([
            (Measure::PercentAgreement, stats::percent_agreement(ratings)),
            (Measure::AlphaOrdinal, stats::alpha(ratings, Level::Ordinal)),
            (Measure::AlphaInterval, stats::alpha(ratings, Level::Interval)),
            (Measure::GwetAc2, stats::gwet(ratings, Weights::Quadratic)),
            (Measure::Icc21, stats::icc(ratings, IccForm::Agreement)),
            (Measure::Icc31, stats::icc(ratings, IccForm::Consistency)),
            (Measure::Icc2k, stats::icc(ratings, IccForm::AgreementOfMean)),
        ])
    }

    fn scoring(&self) -> Scoring {
        Scoring::NegativeRmse
    }

    fn compare(&self, panel: &QuestionPanel, judge: &Judge, report: &mut JudgeReport) {
        let items = judge.votes.iter().filter_map(|vote| {
            let system = panel.data.items[vote.item()].a.system;
            let people = average(on_item(&panel.people, vote.item()))?;
            Some(ScaleItem { cluster: vote.dialogue(), system, judge: vote.value.into(), people })
        });
        let compared = stats::compare_scale(&items.collect::<Vec<_>>(), (self.max - self.min).into());
        report.figures.extend([
            (Measure::Bias, compared.bias),
            (Measure::IccConsistency, compared.icc_consistency),
            (Measure::IccAgreement, compared.icc_agreement),
        ]);
        for (measure, icc) in [
            (Measure::IccConsistencySystems, compared.icc_consistency_systems),
            (Measure::IccAgreementSystems, compared.icc_agreement_systems),
        ] {
            report.figures.insert(measure, icc.figure);
            report.bands.insert(measure, IntervalBand { band: icc.band, dropped: icc.dropped });
        }
    }

    fn scores(&self, data: &Data, votes: &[Vote]) -> Scores {
        each_system(data, votes, |votes| {
            let values: Vec<_> = votes.iter().map(|vote| vote.observed(vote.value.into())).collect();
            let figures = [
                (Measure::Mean, stats::mean(&values, self.min.into()..=self.max.into())),
                (Measure::Spread, stats::spread(&values)),
            ];
            SystemScore { figures: figures.into(), ..SystemScore::default() }
        })
    }

    fn human_vs_model(&self, data: &Data, votes: &[Vote]) -> Option<HumanVsModel> {
        by_merit(self, data, votes, self.min.into()..=self.max.into())
    }

    fn merit(&self, _: &Data, votes: &[Vote]) -> Option<f64> {
        average(votes)
    }
}
