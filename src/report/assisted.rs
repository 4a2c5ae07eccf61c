//! What people would say of all the items, estimated with the judges' help.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::data::Data;
use super::measure::{Figures, Measure};
use super::named::Named;
use super::panel::QuestionPanel;
use super::sample::Sample;
use super::scores::{HumanVsModel, Scores, SystemDifference};
use crate::stats::{Assisted, Corrections, Figure, Predictor, Reason, SampledItem, Weighing};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Assistance {
    Given(AssistedScores),
    Refused { value: (), reason: Reason },
}

#[derive(Serialize)]
pub struct AssistedScores {
    pub judge_weights: Named<f64>,
    pub scores: Named<BTreeMap<Measure, AssistedFigure>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub human_vs_model: BTreeMap<Measure, AssistedFigure>,
    pub differences: Vec<AssistedDifference>,
    /// Those that came after the first import, and could be rated in only some of the dialogues.
    pub late_systems: Vec<String>,
}

#[derive(Serialize)]
pub struct AssistedFigure {
    #[serde(flatten)]
    pub figure: Figure,
    #[serde(flatten)]
    pub worth: Option<Worth>,
}

/// What the judges added.
#[derive(Clone, Copy, Serialize)]
pub struct Worth {
    reliance: f64,
    pub gain: f64,
    pub effective_ratings: f64,
}

#[derive(Serialize)]
pub struct AssistedDifference {
    pub systems: [String; 2],
    #[serde(flatten)]
    pub figures: Figures,
}

impl From<&Result<Assisted, Reason>> for AssistedFigure {
    fn from(assisted: &Result<Assisted, Reason>) -> Self {
        match assisted {
            Err(reason) => Self { figure: Figure::undefined(*reason), worth: None },
            Ok(own) => {
                let worth =
                    Worth { reliance: own.reliance, gain: own.gain(), effective_ratings: own.gain() * own.ratings() };
                Self { figure: own.figure(), worth: Some(worth).filter(|worth| worth.gain.is_finite()) }
            }
        }
    }
}

impl Assistance {
    /// From the people's own figures, with their estimates.
    pub fn new(
        panel: &QuestionPanel,
        people: &Scores,
        pairs: &[SystemDifference],
        versus: Option<&HumanVsModel>,
    ) -> Self {
        let refused = |reason| Self::Refused { value: (), reason };
        if panel.data.hides_scores {
            return refused(Reason::ScoresHidden);
        }
        if !panel.question.kind.name().ranks() || ![Measure::Elo, Measure::Mean].contains(&panel.method.terms().score) {
            return refused(Reason::UnsupportedKind);
        }
        if !panel.data.is_random_sample && !panel.people.is_empty() {
            return refused(Reason::SampleNotRandom);
        }
        let sample = Sample::new(panel);
        match sample.predictor() {
            Ok(predictor) => Self::Given(AssistedScores {
                late_systems: late_systems(panel),
                ..AssistedScores::new(panel, &predictor, people, pairs, versus)
            }),
            Err(reason) => refused(reason),
        }
    }

    pub fn given(&self) -> Option<&AssistedScores> {
        if let Self::Given(scores) = self { Some(scores) } else { None }
    }
}

impl AssistedScores {
    fn new(
        panel: &QuestionPanel,
        predictor: &Predictor,
        people: &Scores,
        pairs: &[SystemDifference],
        versus: Option<&HumanVsModel>,
    ) -> Self {
        let data = panel.data;
        let groups: Vec<_> = data.systems.iter().map(|system| people.systems.get(&system.name)?.group()).collect();
        let by_item = predictor.corrections(Weighing::Items, groups.len(), SampledItem::sides);
        let by_rating = predictor.corrections(Weighing::Ratings, groups.len(), |item| {
            let is_within_a_group = item.second.is_some_and(|second| groups[second] == groups[item.first]);
            item.sides().filter(move |_| is_within_a_group)
        });
        let corrections = [(Measure::Elo, &by_rating), (Measure::WinRate, &by_item), (Measure::Mean, &by_item)];
        let assisted: Named<BTreeMap<Measure, Result<Assisted, Reason>>> = (people.systems.iter())
            .map(|(name, score)| {
                let own = corrections.iter().filter_map(|(measure, corrections)| {
                    let estimate = score.estimates.get(measure)?.as_ref().map_err(|reason| *reason);
                    Some((*measure, estimate.and_then(|estimate| corrections.apply(estimate))))
                });
                (name, own.collect())
            })
            .collect();
        let difference = |pair: &SystemDifference| {
            let [first, second] = [assisted.get(&pair.systems[0])?, assisted.get(&pair.systems[1])?];
            let figures = first.iter().zip(second.values()).map(|((measure, ours), theirs)| match (ours, theirs) {
                (Ok(ours), Ok(theirs)) => (*measure, ours.less(theirs)),
                (Err(reason), _) | (_, Err(reason)) => (*measure, Figure::undefined(*reason)),
            });
            Some(AssistedDifference { systems: pair.systems.clone(), figures: figures.collect() })
        };
        let win_rate = versus.filter(|met| met.headline() == Measure::WinRate).and_then(|met| met.estimate.as_ref());
        let win_rate =
            win_rate.map(|estimate| (Measure::WinRate, (&for_humans(data, predictor).apply(estimate)).into()));
        Self {
            judge_weights: predictor
                .weights
                .iter()
                .map(|&(judge, weight)| (panel.judges[judge].name, weight))
                .collect(),
            scores: (assisted.iter())
                .map(|(name, own)| (name, own.iter().map(|(measure, each)| (*measure, each.into())).collect()))
                .collect(),
            human_vs_model: win_rate.into_iter().collect(),
            differences: pairs.iter().filter_map(difference).collect(),
            late_systems: Vec::new(),
        }
    }
}

/// The corrections to the humans' win rate against models.
fn for_humans(data: &Data, predictor: &Predictor) -> Corrections {
    predictor.corrections(Weighing::Items, 1, |item| {
        let sign: f64 = item.sides().filter(|(system, _)| data.systems[*system].is_human).map(|(_, sign)| sign).sum();
        (sign != 0.0).then_some((0, sign))
    })
}

fn late_systems(panel: &QuestionPanel) -> Vec<String> {
    let data = panel.data;
    let mut first_batches = vec![i32::MAX; data.systems.len()];
    let mut dialogues = vec![BTreeSet::new(); data.systems.len()];
    for (_, item) in data.items.iter().enumerate().filter(|(n, item)| !item.retired && panel.view.has_item(data, *n)) {
        for system in item.systems() {
            first_batches[system] = first_batches[system].min(item.batch.unwrap_or(0));
            dialogues[system].extend((item.chance > Some(0.0)).then_some(item.dialogue));
        }
    }
    let first = first_batches.iter().min();
    let all = BTreeSet::from_iter(dialogues.iter().flatten()).len();
    let is_late = |&n: &usize| Some(&first_batches[n]) != first && (1..all).contains(&dialogues[n].len());
    (0..data.systems.len()).filter(is_late).map(|n| data.systems[n].name.clone()).collect()
}
