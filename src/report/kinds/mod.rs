//! What each kind of question does with its votes. A new kind is a file here and a case in [`method`].

mod checklist;
mod choice;
mod preference;
mod scale;
mod yes_no;

pub use preference::Orders;

use super::data::Data;
use super::measure::{Figures, Measure};
use super::panel::{Judge, QuestionPanel, Vote, by_item, by_rater};
use super::question::{Biases, HeadToHead, JudgeReport};
use super::scores::{HumanVsModel, RaterOverlap, Scores, SystemScore};
use crate::base::prose;
use crate::stats::{self, Bounds, CodedVerdict, Level, Ratings, ReplyScore, Scoring, Weights};
use crate::study::{Answer, Criterion, Question, QuestionKind};

#[deny(clippy::wildcard_enum_match_arm)]
pub fn method(question: &Question) -> Option<Box<dyn Method>> {
    let ids = question.kind.options().iter().map(|option| option.id.clone()).collect();
    Some(match question.kind {
        QuestionKind::Choice { multiple: false, .. } => Box::new(choice::OneOption { ids }),
        QuestionKind::Choice { multiple: true, .. } => Box::new(choice::SeveralOptions { ids }),
        QuestionKind::Preference { ties, strength } => Box::new(preference::Preference { ties, strength }),
        QuestionKind::Scale { min, max, .. } => Box::new(scale::Scale { min, max }),
        QuestionKind::YesNo => Box::new(yes_no::YesNo { critical: question.critical }),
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
    /// The headline of a judge.
    pub gap: Measure,
    /// The headline of a system.
    pub score: Measure,
    /// The score that a margin is in.
    pub gated: Measure,
    /// What two answers agree on: one of them, and several.
    pub unit: &'static str,
    pub units: &'static str,
    pub listing: ReplyListing,
    /// How systems are scored, as a sentence of a methods section.
    pub scoring: &'static str,
}

impl KindTerms {
    /// Whether an answer is a set. Most options are in no set, so counting matches option by option would flatter everyone.
    pub fn compares_sets(&self) -> bool {
        self.gap == Measure::F1Gap
    }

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

    /// The highest less the lowest value of the score that a margin is in.
    fn span(&self) -> f64 {
        1.0
    }

    /// How many units an item has.
    fn units(&self, _checklist: &[Criterion]) -> usize {
        1
    }

    /// The value of a vote on this `part` of an item; `None` for what is no answer to this question.
    fn value(&self, answer: &Answer, part: usize, checklist: &[Criterion]) -> Option<i32>;

    /// The answer that one source's votes on an item stand for.
    fn answer(&self, votes: &[Vote], checklist: &[Criterion]) -> Option<Answer>;

    fn verdict(&self, vote: &Vote) -> CodedVerdict;

    /// The share of the ratings from which one answer is the common one, and the others are rare.
    fn common_share(&self) -> f64 {
        0.75
    }

    /// The category of the only answer that is no failure, if the question is critical.
    fn passing_answer(&self) -> Option<usize> {
        None
    }

    /// A judge's one vote on a unit, from those it gave in each order.
    fn across_orders(&self, votes: &[Vote]) -> Option<Vote> {
        Some(votes[0].merged(self.ensemble(votes)?))
    }

    /// The value of the ensemble's vote on a unit, from its members'.
    fn ensemble(&self, votes: &[Vote]) -> Option<i32>;

    /// Whether the members' votes on a unit leave the ensemble with no side.
    fn cancel_out(&self, votes: &[Vote]) -> bool {
        self.ensemble(votes).is_none()
    }

    /// Whether some system's marks lie so much at one end that its interval is too narrow.
    fn crowds_an_end(&self, _data: &Data, _votes: &[Vote]) -> bool {
        false
    }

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

    /// How far the humans' side is ahead where this item is, as a number and in words. For single replies that is in
    /// the item's dialogue. `None` if nothing there sets humans against models.
    fn humans_lead(&self, data: &Data, _item: &[Vote], dialogue: &[Vote]) -> Option<(f64, String)> {
        let mean = |is_human: bool| {
            let own = by_item(dialogue).filter(|item| is_by_a_human(data, item) == is_human);
            let merits: Vec<f64> = own.filter_map(|item| self.merit(data, item)).collect();
            (!merits.is_empty()).then(|| merits.iter().sum::<f64>() / merits.len() as f64)
        };
        let lead = mean(true)? - mean(false)?;
        let written = self.terms().score.notation().of_a_difference().write(lead);
        Some((lead, format!("Humans less models in this dialogue: {written}")))
    }

    /// What one source's votes on an item give its reply `a`. In a pair that is its share of the win.
    fn merit_of_a(&self, data: &Data, votes: &[Vote]) -> Option<f64> {
        self.merit(data, votes)
    }

    /// How well a single reply did, from the votes on it.
    fn merit(&self, _data: &Data, _votes: &[Vote]) -> Option<f64> {
        None
    }
}

pub fn nominal_agreement(ratings: &Ratings) -> Figures {
    Figures::from([
        (Measure::PercentAgreement, stats::percent_agreement(ratings)),
        (Measure::AlphaNominal, stats::alpha(ratings, Level::Nominal)),
        (Measure::FleissKappa, stats::fleiss_kappa(ratings)),
        (Measure::GwetAc1, stats::gwet(ratings, Weights::Identity)),
    ])
}

/// Whether the single reply that these votes are on is a human's.
fn is_by_a_human(data: &Data, item: &[Vote]) -> bool {
    data.items[item[0].item()].systems().any(|system| data.systems[system].is_human)
}

/// The votes on each system's single replies.
fn by_system(data: &Data, votes: &[Vote]) -> Vec<Vec<Vote>> {
    let mut by_system = vec![Vec::new(); data.systems.len()];
    for vote in votes {
        data.items[vote.item()].systems().for_each(|system| by_system[system].push(*vote));
    }
    by_system
}

/// Scores each system that has votes, from its number and those votes.
fn each_system(data: &Data, votes: &[Vote], mut score: impl FnMut(usize, &[Vote]) -> SystemScore) -> Scores {
    let rated = by_system(data, votes).into_iter().enumerate().filter(|(_, votes)| !votes.is_empty());
    let systems = rated
        .map(|(n, votes)| (&data.systems[n].name, SystemScore { items: by_item(&votes).count(), ..score(n, &votes) }));
    Scores::of(systems.collect())
}

/// Humans' single replies against models', paired by dialogue so that neither side gains from having
/// answered the easier ones. `bounds` holds the ends of a reply's merit.
fn by_merit(method: &dyn Method, data: &Data, votes: &[Vote], bounds: Bounds) -> Option<HumanVsModel> {
    let mut scores = Vec::new();
    let mut items = 0;
    for dialogue in votes.chunk_by(|x, y| x.dialogue(data) == y.dialogue(data)) {
        let sides = [true, false].map(|is_human| {
            let own = by_item(dialogue).filter(|item| is_by_a_human(data, item) == is_human);
            own.map(|item| merits(method, data, item)).filter(|merits| !merits.is_empty()).collect::<Vec<_>>()
        });
        for (side, replies) in sides.iter().enumerate().filter(|_| sides.iter().all(|replies| !replies.is_empty())) {
            items += replies.len();
            let weighted =
                |score: &ReplyScore| ReplyScore { system: side, weight: score.weight / replies.len() as f64, ..*score };
            scores.extend(replies.iter().flatten().map(weighted));
        }
    }
    let [Some(humans), Some(models)] = &stats::system_means(2, scores.iter().copied(), bounds)[..] else { return None };
    Some(HumanVsModel {
        items,
        record: None,
        rater_overlap: RaterOverlap::of(humans, models),
        figures: Figures::from([
            (Measure::HumanMean, humans.figure()),
            (Measure::ModelMean, models.figure()),
            (Measure::Difference, humans.less(models)),
        ]),
        estimate: Some(humans.contrast(models)),
    })
}

/// The merit that each rater gave one reply. Their weights add up to 1.
fn merits(method: &dyn Method, data: &Data, item: &[Vote]) -> Vec<ReplyScore> {
    let given: Vec<_> = by_rater(item).filter_map(|votes| Some((votes[0], method.merit(data, votes)?))).collect();
    let Some(system) = data.items[item[0].item()].systems().next() else { return Vec::new() };
    let weight = 1.0 / given.len() as f64;
    given
        .iter()
        .map(|&(vote, value)| ReplyScore { cluster: vote.cluster(), rater: vote.by(), system, value, weight })
        .collect()
}
