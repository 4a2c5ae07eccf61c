//! Scales. A vote is the point that was chosen.

use super::{Listing, Method, Terms, each_system};
use crate::corpus::Criterion;
use crate::report::data::Data;
use crate::report::measure::{Figures, Measure};
use crate::report::panel::{Judge, Panel, Vote, by_item, on_item};
use crate::report::question::{Banded, HumanVsModel, JudgeReport, Score, Scores};
use crate::stats::{self, IccForm, Level, Observation, ScaleItem, Scoring, Verdict, Weights};
use crate::studies::Answer;

pub struct Scale {
    pub min: i32,
    pub max: i32,
}

fn average(votes: &[Vote]) -> Option<f64> {
    (!votes.is_empty()).then(|| votes.iter().map(|vote| f64::from(vote.value)).sum::<f64>() / votes.len() as f64)
}

impl Scale {
    fn mean(&self, observations: &[Observation]) -> stats::Figure {
        stats::mean(observations, self.min.into()..=self.max.into())
    }

    fn span(&self) -> f64 {
        (self.max - self.min).into()
    }
}

impl Method for Scale {
    fn terms(&self) -> Terms {
        Terms {
            agreement: Measure::AlphaOrdinal,
            pair: Measure::KappaQuadratic,
            score: Measure::Mean,
            unit: "item",
            listing: Listing::Lowest,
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

    fn verdict(&self, value: i32) -> Verdict {
        Verdict::Category(value.abs_diff(self.min) as usize)
    }

    fn ensemble(&self, values: &mut [i32]) -> Option<i32> {
        stats::ensemble_scale(values)
    }

    fn agreement(&self, Panel { ratings, .. }: &Panel) -> Figures {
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

    fn compare(&self, panel: &Panel, judge: &Judge, report: &mut JudgeReport) {
        let items = judge.votes.iter().filter_map(|vote| {
            let (system, people) = (panel.data.items[vote.item].a.system, average(on_item(&panel.people, vote.item))?);
            Some(ScaleItem { cluster: vote.dialogue, system, judge: vote.value.into(), people })
        });
        let compared = stats::compare_scale(&items.collect::<Vec<_>>(), self.span());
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
            report.bands.insert(measure, Banded { band: icc.band, dropped: icc.dropped });
        }
    }

    fn scores(&self, data: &Data, votes: &[Vote]) -> Scores {
        each_system(data, votes, |votes| {
            let values: Vec<_> = votes.iter().map(|vote| vote.observed(vote.value.into())).collect();
            let figures = [(Measure::Mean, self.mean(&values)), (Measure::Spread, stats::spread(&values))];
            Score { figures: figures.into(), ..Score::default() }
        })
    }

    /// Paired by dialogue, so that neither side gains from having answered the easier ones.
    fn human_vs_model(&self, data: &Data, votes: &[Vote]) -> Option<HumanVsModel> {
        let (mut humans, mut models) = (Vec::new(), Vec::new());
        for dialogue in votes.chunk_by(|x, y| x.dialogue == y.dialogue) {
            let (human, model): (Vec<_>, Vec<_>) =
                by_item(dialogue).partition(|item| data.systems[data.items[item[0].item].a.system].is_human);
            if !human.is_empty() && !model.is_empty() {
                let cluster = dialogue[0].dialogue;
                let observed = |item| Some(Observation { cluster, item: cluster, value: average(item)? });
                humans.extend(human.into_iter().filter_map(observed));
                models.extend(model.into_iter().filter_map(observed));
            }
        }
        (!humans.is_empty()).then(|| HumanVsModel {
            items: humans.len() + models.len(),
            record: None,
            figures: Figures::from([
                (Measure::HumanMean, self.mean(&humans)),
                (Measure::ModelMean, self.mean(&models)),
                (Measure::Difference, stats::difference(&humans, &models, -self.span()..=self.span())),
            ]),
        })
    }

    fn merit(&self, _: &Data, votes: &[Vote]) -> Option<f64> {
        average(votes)
    }
}
