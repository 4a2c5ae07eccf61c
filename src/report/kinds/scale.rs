//! Scales. A vote is the point that was chosen.

use super::{KindTerms, Method, ReplyListing, by_merit, by_system, each_system};
use crate::report::data::Data;
use crate::report::measure::{Figures, Measure};
use crate::report::panel::{Judge, QuestionPanel, Vote, by_item, on_item};
use crate::report::question::{IntervalBand, JudgeReport};
use crate::report::scores::{HumanVsModel, Scores, SystemScore};
use crate::stats::{
    self, Bounds, CodedVerdict, Estimate, IccForm, Level, Reason, ReplyScore, ScaleItem, Scoring, Weights,
};
use crate::study::{Answer, Criterion};

/// About the fewest replies at which a mean's interval holds although most marks are at one end.
const ENOUGH_AT_AN_END: usize = 100;

pub struct Scale {
    pub min: i32,
    pub max: i32,
}

fn average(votes: &[Vote]) -> Option<f64> {
    (!votes.is_empty()).then(|| votes.iter().map(|vote| f64::from(vote.value)).sum::<f64>() / votes.len() as f64)
}

/// Each system's mean over its replies of the mean of `value`.
pub fn system_means(data: &Data, votes: &[Vote], value: fn(&Vote) -> f64, bounds: Bounds) -> Vec<Option<Estimate>> {
    let scores = by_item(votes).flat_map(|item| {
        let system = data.items[item[0].item()].systems().next();
        let weight = 1.0 / item.len() as f64;
        item.iter().filter_map(move |vote| {
            Some(ReplyScore { cluster: vote.cluster(), rater: vote.by(), system: system?, value: value(vote), weight })
        })
    });
    stats::system_means(data.systems.len(), scores, bounds)
}

impl Scale {
    fn bounds(&self) -> Bounds {
        Bounds::Between(self.min.into(), self.max.into())
    }

    /// Whether over this share of some system's marks are at one end, on too few replies for its interval to hold.
    pub fn has_share_at_an_end(&self, data: &Data, votes: &[Vote], share: f64) -> bool {
        by_system(data, votes).iter().filter(|votes| by_item(votes).count() < ENOUGH_AT_AN_END).any(|votes| {
            let marks_at = |end| votes.iter().filter(|vote| vote.value == end).count();
            marks_at(self.min).max(marks_at(self.max)) as f64 > share * votes.len() as f64
        })
    }
}

impl Method for Scale {
    fn terms(&self) -> KindTerms {
        KindTerms {
            agreement: Measure::AlphaOrdinal,
            pair: Measure::KappaQuadratic,
            gap: Measure::Gap,
            score: Measure::Mean,
            gated: Measure::Mean,
            unit: "item",
            units: "items",
            listing: ReplyListing::Lowest,
            scoring: "On a scale, a system’s score is the mean of its replies’ mean ratings.",
        }
    }

    fn categories(&self) -> Vec<String> {
        (self.min..=self.max).map(|point| point.to_string()).collect()
    }

    fn span(&self) -> f64 {
        (self.max - self.min).into()
    }

    fn value(&self, answer: &Answer, _: usize, _: &[Criterion]) -> Option<i32> {
        let &Answer::Scale(point) = answer else { return None };
        (self.min..=self.max).contains(&point).then_some(point)
    }

    fn answer(&self, votes: &[Vote], _: &[Criterion]) -> Option<Answer> {
        Some(Answer::Scale(votes.first()?.value))
    }

    fn verdict(&self, vote: &Vote) -> CodedVerdict {
        CodedVerdict::Category(vote.value.abs_diff(self.min) as usize)
    }

    fn ensemble(&self, votes: &[Vote]) -> Option<i32> {
        stats::ensemble_scale(&mut votes.iter().map(|vote| vote.value).collect::<Vec<_>>())
    }

    fn crowds_an_end(&self, data: &Data, votes: &[Vote]) -> bool {
        self.has_share_at_an_end(data, votes, 0.5)
    }

    fn agreement(&self, QuestionPanel { ratings, .. }: &QuestionPanel) -> Figures {
        let one_way = stats::one_way_icc(ratings);
        Figures::from([
            (Measure::Icc11, one_way.single),
            (Measure::Icc1k, one_way.of_mean),
            (Measure::IccK0, one_way.k0),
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
            let system = panel.data.items[vote.item()].a?.system;
            let people = average(on_item(&panel.people, vote.item()))?;
            Some(ScaleItem { cluster: vote.cluster(), system, judge: vote.value.into(), people })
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
        let mut means = system_means(data, votes, |vote| vote.value.into(), self.bounds());
        each_system(data, votes, |system, votes| {
            let values: Vec<_> = votes.iter().map(|vote| vote.observed(vote.value.into())).collect();
            let mut score =
                SystemScore { figures: [(Measure::Spread, stats::spread(&values))].into(), ..SystemScore::default() };
            score.add(Measure::Mean, means[system].take().ok_or(Reason::NoData));
            score
        })
    }

    fn human_vs_model(&self, data: &Data, votes: &[Vote]) -> Option<HumanVsModel> {
        by_merit(self, data, votes, self.bounds())
    }

    fn merit(&self, _: &Data, votes: &[Vote]) -> Option<f64> {
        average(votes)
    }
}
