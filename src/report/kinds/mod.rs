//! What each kind of question does with its votes. A new kind is a file here and a case in [`method`].

mod checklist;
mod preference;
mod scale;
mod yes_no;

use std::ops::RangeInclusive;

use super::data::Data;
use super::measure::{Figures, Measure};
use super::panel::{Judge, QuestionPanel, Vote, by_item};
use super::question::{Biases, HeadToHead, HumanVsModel, JudgeReport, Scores, SystemScore};
use crate::base::prose;
use crate::stats::{self, CodedVerdict, ItemValue, Level, Ratings, Scoring, Weights};
use crate::study::{Answer, Criterion, QuestionKind};

#[deny(clippy::wildcard_enum_match_arm)]
pub fn method(kind: &QuestionKind) -> Option<Box<dyn Method>> {
    Some(match *kind {
        QuestionKind::Preference { ties, strength } => Box::new(preference::Preference { ties, strength }),
        QuestionKind::Scale { min, max, .. } => Box::new(scale::Scale { min, max }),
        QuestionKind::YesNo => Box::new(yes_no::YesNo),
        QuestionKind::Checklist => Box::new(checklist::Checklist),
        QuestionKind::Text => return None,
    })
}

/// What the pages need to know of a kind.
#[derive(Clone, Copy)]
pub struct KindTerms {
    /// The headline of agreement among all raters.
    pub agreement: Measure,
    /// The headline of a pair of raters.
    pub pair: Measure,
    /// The headline of a system.
    pub score: Measure,
    /// What two answers agree on: one of them, and several.
    pub unit: &'static str,
    pub units: &'static str,
    pub listing: ReplyListing,
    /// How systems are scored, as a sentence of a methods section.
    pub scoring: &'static str,
}

impl KindTerms {
    pub fn count(&self, units: usize) -> String {
        format!("{} {}", prose::number(units), if units == 1 { self.unit } else { self.units })
    }
}

/// Which single replies the report lists.
#[derive(Clone, Copy, PartialEq)]
pub enum ReplyListing {
    Lowest,
    AnyNo,
}

pub trait Method: Send + Sync {
    fn terms(&self) -> KindTerms;

    /// The answers that the question offers, in order.
    fn categories(&self) -> Vec<String>;

    /// How many units an item has.
    fn units(&self, _checklist: &[Criterion]) -> usize {
        1
    }

    /// A vote's value; `None` for what is no answer to this question.
    fn value(&self, answer: &Answer, criterion: Option<&Criterion>) -> Option<i32>;

    fn verdict(&self, value: i32) -> CodedVerdict;

    /// A judge's one answer, from those it gave in each order.
    fn across_orders(&self, values: &mut [i32]) -> Option<i32> {
        self.ensemble(values)
    }

    fn ensemble(&self, values: &mut [i32]) -> Option<i32>;

    fn agreement(&self, panel: &QuestionPanel) -> Figures {
        nominal_agreement(&panel.ratings)
    }

    fn scoring(&self) -> Scoring {
        Scoring::Accuracy
    }

    /// Adds to what every kind says of a judge.
    fn compare(&self, _panel: &QuestionPanel, _judge: &Judge, _report: &mut JudgeReport) {}

    /// A judge's biases, or else the people's.
    fn biases(&self, _panel: &QuestionPanel, _judge: Option<&Judge>) -> Biases {
        Biases::default()
    }

    fn scores(&self, data: &Data, votes: &[Vote]) -> Scores;

    fn head_to_head(&self, _data: &Data, _votes: &[Vote]) -> Vec<HeadToHead> {
        Vec::new()
    }

    /// Human replies against models'; `None` if nothing sets one against the other.
    fn human_vs_model(&self, data: &Data, votes: &[Vote]) -> Option<HumanVsModel>;

    /// How well a single reply did, from the votes on it.
    fn merit(&self, _data: &Data, _votes: &[Vote]) -> Option<f64> {
        None
    }
}

fn nominal_agreement(ratings: &Ratings) -> Figures {
    Figures::from([
        (Measure::PercentAgreement, stats::percent_agreement(ratings)),
        (Measure::AlphaNominal, stats::alpha(ratings, Level::Nominal)),
        (Measure::FleissKappa, stats::fleiss_kappa(ratings)),
        (Measure::GwetAc1, stats::gwet(ratings, Weights::Identity)),
    ])
}

/// Scores each system from the votes on its single replies.
fn each_system(data: &Data, votes: &[Vote], score: impl Fn(&[Vote]) -> SystemScore) -> Scores {
    let mut by_system = vec![Vec::new(); data.systems.len()];
    for vote in votes {
        by_system[data.items[vote.item()].a.system].push(*vote);
    }
    let systems = (data.systems.iter().zip(by_system).filter(|(_, votes)| !votes.is_empty()))
        .map(|(system, votes)| (&system.name, SystemScore { items: by_item(&votes).count(), ..score(&votes) }));
    Scores { systems: systems.collect(), ranking: None }
}

/// Humans' single replies against models', paired by dialogue so that neither side gains from having
/// answered the easier ones. `range` holds the ends of a reply's merit.
fn by_merit(method: &dyn Method, data: &Data, votes: &[Vote], range: RangeInclusive<f64>) -> Option<HumanVsModel> {
    let span = range.end() - range.start();
    let mut humans = Vec::new();
    let mut models = Vec::new();
    for dialogue in votes.chunk_by(|x, y| x.dialogue() == y.dialogue()) {
        let cluster = dialogue[0].dialogue();
        let merits = |is_human: bool| -> Vec<_> {
            by_item(dialogue)
                .filter(|item| data.systems[data.items[item[0].item()].a.system].is_human == is_human)
                .filter_map(|item| Some(ItemValue { cluster, item: cluster, value: method.merit(data, item)? }))
                .collect()
        };
        let human = merits(true);
        let model = merits(false);
        if !human.is_empty() && !model.is_empty() {
            humans.extend(human);
            models.extend(model);
        }
    }
    (!humans.is_empty()).then(|| HumanVsModel {
        items: humans.len() + models.len(),
        record: None,
        figures: Figures::from([
            (Measure::HumanMean, stats::mean(&humans, range.clone())),
            (Measure::ModelMean, stats::mean(&models, range)),
            (Measure::Difference, stats::difference(&humans, &models, -span..=span)),
        ]),
    })
}
