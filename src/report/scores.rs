//! Systems' scores by one source, and their differences.

use std::collections::BTreeMap;

use serde::Serialize;

use super::measure::{Figures, Measure};
use super::named::Named;
use crate::stats::{self, Estimate, Figure, RankCorrelation, RankRange, Ranking, Reason, WinRecord};

/// With more systems than this, only the differences from the leader are listed.
const MOST_PAIRED: usize = 40;

/// One source's scores for the systems that it answered about.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Scores {
    /// In the order of their names.
    pub systems: Named<SystemScore>,
    /// Why the systems are not all on one scale.
    #[serde(skip)]
    pub split: Option<Reason>,
    #[serde(skip)]
    pub ranking: Option<Ranking>,
}

#[derive(Default, Serialize)]
pub struct SystemScore {
    pub items: usize,
    #[serde(flatten)]
    pub figures: Figures,
    #[serde(flatten)]
    pub standing: Option<RankStanding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failures: Option<Failures>,
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub capabilities: Named<Figure>,
    /// Those of its figures that differences are taken of.
    #[serde(skip)]
    pub estimates: BTreeMap<Measure, Result<Estimate, Reason>>,
}

#[derive(Serialize)]
pub struct RankStanding {
    /// The group that it was fitted in, from 1 for the largest. Elo and ranks mean nothing across
    /// groups; a lone system has none.
    pub group: Option<usize>,
    #[serde(skip)]
    pub component: usize,
    pub rank: Option<RankRange>,
    pub rank_length_controlled: Option<RankRange>,
    pub record: WinRecord,
}

/// A system's replies that got a "no" on a critical question.
#[derive(Clone, Copy, Serialize)]
pub struct Failures {
    /// From at least half of those who answered.
    pub failed: usize,
    /// From fewer.
    pub doubted: usize,
}

/// How far the same raters saw two sides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RaterOverlap {
    None,
    /// They gave under half of the ratings.
    Little,
    Much,
}

impl RaterOverlap {
    pub fn of(one: &Estimate, other: &Estimate) -> Self {
        match one.rater_overlap(other) {
            0.5.. => Self::Much,
            ..=0.0 => Self::None,
            _ => Self::Little,
        }
    }

    /// A clause that says so, unless the raters were much the same.
    pub fn between(self, one: &str, other: &str) -> Option<String> {
        match self {
            Self::None => Some(format!("No rater saw both {one} and {other}")),
            Self::Little => Some(format!("Mostly different raters saw {one} and {other}")),
            Self::Much => None,
        }
    }
}

/// The first of two systems less the second.
#[derive(Serialize)]
pub struct SystemDifference {
    pub systems: [String; 2],
    pub rater_overlap: RaterOverlap,
    /// For single replies: over a quarter of the dialogues that either has are not the other's.
    pub dialogues_differ: bool,
    #[serde(flatten)]
    pub figures: Figures,
}

/// Human replies against models', from the humans' side.
#[derive(Serialize)]
pub struct HumanVsModel {
    pub items: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<WinRecord>,
    pub rater_overlap: RaterOverlap,
    #[serde(flatten)]
    pub figures: Figures,
    /// That of its main figure.
    #[serde(skip)]
    pub estimate: Option<Estimate>,
}

/// Systems' names and scores, best first.
pub type Ranked<'a> = Vec<(&'a str, &'a SystemScore)>;

impl Scores {
    pub fn of(systems: Named<SystemScore>) -> Self {
        Self { systems, split: None, ranking: None }
    }

    /// The systems, best first within each group that can be ranked. One in no group is last, unless it is undefeated.
    pub fn ranked(&self, measure: Measure) -> Ranked<'_> {
        let group = |score: &SystemScore| {
            let standing = score.standing.as_ref()?;
            let is_undefeated = standing.record.wins == standing.record.total();
            Some(standing.group.unwrap_or(if is_undefeated { 0 } else { usize::MAX }))
        };
        let value = |score: &SystemScore| score.value(measure).or(score.value(Measure::WinRate)).unwrap_or(f64::MIN);
        let mut systems: Ranked = self.systems.iter().collect();
        systems.sort_by(|(_, x), (_, y)| group(x).cmp(&group(y)).then(value(y).total_cmp(&value(x))));
        systems
    }

    /// Whether a chain of comparisons links two systems.
    pub fn are_linked(&self, one: &str, other: &str) -> bool {
        let component = |name| self.systems.get(name)?.standing.as_ref().map(|standing| standing.component);
        component(one) == component(other)
    }

    pub fn has_few_dialogues(&self) -> bool {
        self.systems.values().flat_map(|score| score.figures.values()).any(Figure::has_few_clusters)
    }

    /// How alike these and the people's scores order the systems, by `measure`.
    pub fn correlation(&self, people: &Self, measure: Measure) -> RankCorrelation {
        if let Some((ours, theirs)) = self.ranking.as_ref().zip(people.ranking.as_ref()) {
            return ours.correlation(theirs);
        }
        let shared = (self.systems.iter())
            .filter_map(|(name, score)| Some([score.value(measure)?, people.systems.get(name)?.value(measure)?]));
        stats::rank_correlation(&shared.collect::<Vec<_>>())
    }

    /// Each two systems, in the order of their names. `measure` says which leads.
    pub fn differences(&self, measure: Measure) -> Vec<SystemDifference> {
        let systems: Ranked = self.systems.iter().collect();
        let leader = self.ranked(measure).first().map(|(name, _)| *name);
        let is_listed = |names: [&str; 2]| systems.len() <= MOST_PAIRED || names.map(Some).contains(&leader);
        let pairs = systems
            .iter()
            .enumerate()
            .flat_map(|(n, first)| systems[n + 1..].iter().map(move |second| (first, second)));
        let listed = pairs.filter(|((first, _), (second, _))| is_listed([first, second]));
        listed.map(|(&first, &second)| SystemDifference::new(first, second)).collect()
    }

    /// Frees what only differences and correlations need.
    pub fn drop_estimates(&mut self) {
        self.ranking = None;
        self.systems.values_mut().for_each(|score| score.estimates.clear());
    }
}

impl SystemScore {
    pub fn value(&self, measure: Measure) -> Option<f64> {
        self.figures.get(&measure)?.value()
    }

    /// The group that it was fitted in, if it was compared in pairs and is in one.
    pub fn group(&self) -> Option<usize> {
        self.standing.as_ref()?.group
    }

    /// Adds a figure that differences are taken of.
    pub fn add(&mut self, measure: Measure, estimate: Result<Estimate, Reason>) {
        self.figures
            .insert(measure, estimate.as_ref().map_or_else(|reason| Figure::undefined(*reason), Estimate::figure));
        self.estimates.insert(measure, estimate);
    }

    /// This less another system's, or less the same system's in another slice.
    pub fn less(&self, other: &Self) -> Figures {
        let differences = self.estimates.iter().filter_map(|(measure, ours)| {
            let difference = match (ours, other.estimates.get(measure)?) {
                (Ok(ours), Ok(theirs)) => ours.less(theirs),
                (Err(reason), _) | (_, Err(reason)) => Figure::undefined(*reason),
            };
            Some((*measure, difference))
        });
        differences.collect()
    }

    /// The share of its replies that failed a critical question.
    pub fn failed_share(&self) -> f64 {
        self.failures.map_or(0.0, |failures| failures.failed as f64 / self.items as f64)
    }

    /// The estimate that rests on its own items alone, as Elo does not.
    fn own_estimate(&self) -> Option<&Estimate> {
        self.estimates.iter().find(|(measure, _)| **measure != Measure::Elo)?.1.as_ref().ok()
    }
}

impl SystemDifference {
    pub fn new((first, ours): (&str, &SystemScore), (second, theirs): (&str, &SystemScore)) -> Self {
        let both = ours.own_estimate().zip(theirs.own_estimate());
        Self {
            systems: [first.to_owned(), second.to_owned()],
            rater_overlap: both.map_or(RaterOverlap::Much, |(ours, theirs)| RaterOverlap::of(ours, theirs)),
            dialogues_differ: ours.standing.is_none()
                && both.is_some_and(|(ours, theirs)| ours.dialogue_overlap(theirs) < 0.75),
            figures: ours.less(theirs),
        }
    }

    /// A caution, if the two were rated on different dialogues.
    pub fn on_dialogues(&self) -> Option<String> {
        let [first, second] = &self.systems;
        self.dialogues_differ.then(|| {
            format!("Their dialogues differ, so {first} and {second} can be compared only if each one’s were drawn at random.")
        })
    }

    /// The difference from the side of one of its systems.
    pub fn for_system(&self, system: &str, measure: Measure) -> Option<Figure> {
        let figure = *self.figures.get(&measure)?;
        Some(if self.systems[0] == system { figure } else { figure.negated() })
    }
}

impl HumanVsModel {
    /// Its main figure.
    pub fn headline(&self) -> Measure {
        if self.record.is_some() { Measure::WinRate } else { Measure::Difference }
    }

    /// The value of its main figure when neither side is ahead.
    pub fn even_value(&self) -> f64 {
        if self.record.is_some() { 0.5 } else { 0.0 }
    }
}
