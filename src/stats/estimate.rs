//! A score with the influences behind it, from which come its two intervals and its difference from another.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::figure::{Figure, MIN_CLUSTERS, NoInterval, Reason};
use super::inference::{t_quantile, wilson};
use super::influence::{Influences, RaterPart};

/// The fewest raters from whom anything is said about other raters.
const MIN_RATERS: usize = 3;
/// The largest standard error, as a share of the figure's size, that is only rounding error.
const ROUNDING: f64 = 1e-8;

/// The values that a score can take.
#[derive(Clone, Copy)]
pub enum Bounds {
    /// A share from 0 to 1, with Wilson's interval.
    Rate,
    /// Any value between these, with a t interval that is capped at them.
    Between(f64, f64),
}

impl Bounds {
    pub(super) fn capping(self, value: f64) -> f64 {
        match self {
            Self::Rate => value.clamp(0.0, 1.0),
            Self::Between(low, high) => value.clamp(low, high),
        }
    }

    fn of_a_difference(self) -> Self {
        match self {
            Self::Rate => Self::Between(-1.0, 1.0),
            Self::Between(low, high) => Self::Between(low - high, high - low),
        }
    }
}

/// One system's score, by one source.
#[derive(Clone)]
pub struct Estimate {
    pub(super) value: f64,
    pub(super) bounds: Bounds,
    /// The dialogues behind it, which give the degrees of freedom.
    pub(super) dialogues: usize,
    /// Those that the system itself is in. For Elo they may be fewer.
    pub(super) own_dialogues: usize,
    /// The systems that it is centred among. A mean or a rate has none.
    pub(super) peers: Arc<[usize]>,
    pub(super) levers: Vec<(usize, f64)>,
    pub(super) influences: Arc<Influences>,
}

/// What other raters would add to a variance, and the degrees of freedom of that.
#[derive(Clone, Copy)]
struct RaterTerm {
    variance: f64,
    freedom: usize,
}

/// A figure before its intervals are drawn.
pub(super) struct Uncertain {
    value: f64,
    bounds: Bounds,
    /// The size of the numbers that it was computed from.
    size: f64,
    dialogues: usize,
    own_dialogues: usize,
    pub variance: f64,
    /// `None` with too few raters.
    rater_terms: Option<Vec<RaterTerm>>,
}

impl Estimate {
    pub fn figure(&self) -> Figure {
        self.uncertain().figure()
    }

    pub(super) fn uncertain(&self) -> Uncertain {
        let variance = sum_of_squares(self.scaled_parts().into_iter().map(|(_, part)| part));
        let rater_terms = self.rater_term(variance).map(|term| vec![term]);
        let Self { value, bounds, dialogues, own_dialogues, .. } = *self;
        Uncertain { value, bounds, size: value.abs(), dialogues, own_dialogues, variance, rater_terms }
    }

    /// This less another: that of another system by the same answers, or one from wholly other answers. The
    /// difference is paired by dialogue and by rater wherever the two have any in common.
    pub fn less(&self, other: &Self) -> Figure {
        self.uncertain_less(other).map_or_else(Figure::undefined, |difference| difference.figure())
    }

    pub(super) fn uncertain_less(&self, other: &Self) -> Result<Uncertain, Reason> {
        if self.peers != other.peers {
            return Err(Reason::Disconnected);
        }
        let ours = self.scaled_parts();
        let theirs = other.scaled_parts();
        let variance = squared_distance(&ours, &theirs);
        let rater_terms = if self.rater_overlap(other) > 0.0 {
            self.paired_rater_term(other, variance).map(|term| vec![term])
        } else {
            let own_term = |side: &Self, parts: &[(usize, f64)]| side.rater_term(squared_distance(parts, &[]));
            [own_term(self, &ours), own_term(other, &theirs)].into_iter().collect()
        };
        Ok(Uncertain {
            value: self.value - other.value,
            bounds: self.bounds.of_a_difference(),
            size: self.value.abs().max(other.value.abs()),
            dialogues: self.dialogues.min(other.dialogues),
            own_dialogues: self.own_dialogues.min(other.own_dialogues),
            variance,
            rater_terms,
        })
    }

    /// This less another system's by the same answers, as an estimate that can be set against one from other answers.
    pub fn contrast(&self, other: &Self) -> Self {
        let theirs = other.levers.iter().map(|&(column, lever)| (column, -lever));
        Self {
            value: self.value - other.value,
            bounds: self.bounds.of_a_difference(),
            levers: self.levers.iter().copied().chain(theirs).collect(),
            ..self.clone()
        }
    }

    /// How much of the two sides' ratings the same raters gave: 0 if no rater saw both, and 1 if each gave the same share of both.
    pub fn rater_overlap(&self, other: &Self) -> f64 {
        let [ours, theirs] = [self.by_rater(), other.by_rater()];
        let [our_total, their_total] =
            [&ours, &theirs].map(|parts| parts.values().map(|part| part.ratings).sum::<f64>());
        let shared = ours
            .iter()
            .filter_map(|(rater, part)| Some((part.ratings / our_total).min(theirs.get(rater)?.ratings / their_total)));
        shared.sum()
    }

    /// The share that both have, of the dialogues that either has.
    pub fn dialogue_overlap(&self, other: &Self) -> f64 {
        let [ours, theirs] = [self, other].map(|side| side.influences.by_dialogue(&side.levers));
        let both = ours
            .iter()
            .filter(|(cluster, _)| theirs.binary_search_by_key(cluster, |(other, _)| *other).is_ok())
            .count();
        both as f64 / (ours.len() + theirs.len() - both) as f64
    }

    pub(super) fn by_rater(&self) -> BTreeMap<usize, RaterPart> {
        self.influences.by_rater(&self.levers)
    }

    /// Each dialogue's influence, scaled so that their squares add up to the variance.
    fn scaled_parts(&self) -> Vec<(usize, f64)> {
        let g = self.dialogues as f64;
        let scale = (g / (g - 1.0).max(1.0)).sqrt();
        self.influences.by_dialogue(&self.levers).into_iter().map(|(cluster, part)| (cluster, scale * part)).collect()
    }

    fn cell_squares(&self) -> f64 {
        self.influences.cell_product(&self.levers, &self.levers)
    }

    fn rater_term(&self, variance: f64) -> Option<RaterTerm> {
        RaterTerm::new(variance, &self.by_rater(), || self.cell_squares())
    }

    fn paired_rater_term(&self, other: &Self, variance: f64) -> Option<RaterTerm> {
        let mut by_rater = self.by_rater();
        for (rater, theirs) in other.by_rater() {
            let part = by_rater.entry(rater).or_default();
            part.amount -= theirs.amount;
            part.ratings += theirs.ratings;
        }
        let same_answers = Arc::ptr_eq(&self.influences, &other.influences);
        if let (true, [(ours, _)], [(theirs, _)]) = (same_answers, &self.levers[..], &other.levers[..]) {
            for rater in self.influences.raters_behind_both([*ours, *theirs]) {
                by_rater.entry(rater).or_default().ratings -= 1.0;
            }
        }
        RaterTerm::new(variance, &by_rater, || {
            let shared = if same_answers { self.influences.cell_product(&self.levers, &other.levers) } else { 0.0 };
            self.cell_squares() + other.cell_squares() - 2.0 * shared
        })
    }
}

impl RaterTerm {
    fn new(variance: f64, by_rater: &BTreeMap<usize, RaterPart>, cell_squares: impl Fn() -> f64) -> Option<Self> {
        if by_rater.len() < MIN_RATERS {
            return None;
        }
        let workloads = || by_rater.values().map(|part| part.ratings);
        // As many raters as would weigh the same with equal workloads.
        let raters = workloads().sum::<f64>().powi(2) / sum_of_squares(workloads());
        let across_dialogues = sum_of_squares(by_rater.values().map(|part| part.amount)) - cell_squares();
        let total = (variance + across_dialogues) * raters / (raters - 1.0);
        Some(Self { variance: (total - variance).max(0.0), freedom: (raters.round() as usize).max(2) - 1 })
    }
}

impl Uncertain {
    /// With another value and another variance over dialogues. What other raters would add stays.
    pub fn replaced(self, value: f64, variance: f64) -> Self {
        Self { value, variance, ..self }
    }

    pub fn figure(&self) -> Figure {
        let has_intervals = self.own_dialogues >= MIN_CLUSTERS;
        let wider = self.rater_terms.as_ref().filter(|_| has_intervals).and_then(|terms| self.interval(terms));
        Figure::point(self.value)
            .clustered(self.own_dialogues, self.interval(&[]).ok_or(NoInterval::NoVariation))
            .with_other_raters(wider)
    }

    fn interval(&self, terms: &[RaterTerm]) -> Option<[f64; 2]> {
        let value = self.value;
        let quantile = t_quantile(self.dialogues - 1);
        let variance = self.variance + terms.iter().map(|term| term.variance).sum::<f64>();
        let from_raters: f64 = terms.iter().map(|term| t_quantile(term.freedom).powi(2) * term.variance).sum();
        let half = (quantile.powi(2) * self.variance + from_raters).sqrt();
        let varies = variance.sqrt() > ROUNDING * self.size.max(1.0);
        match self.bounds {
            Bounds::Between(low, high) => varies.then(|| [(value - half).max(low), (value + half).min(high)]),
            Bounds::Rate if varies && 0.0 < value && value < 1.0 => {
                Some(wilson(value, value * (1.0 - value) / variance, half / variance.sqrt()))
            }
            Bounds::Rate => Some(wilson(value, self.dialogues as f64, quantile)),
        }
    }
}

pub(super) fn sum_of_squares(values: impl Iterator<Item = f64>) -> f64 {
    values.map(|value| value * value).sum()
}

/// The sum over clusters of the squared difference of two lists, whose clusters ascend. One that a list lacks is 0 in it.
pub(super) fn squared_distance(first: &[(usize, f64)], second: &[(usize, f64)]) -> f64 {
    let mut second = second.iter().peekable();
    let mut sum = 0.0;
    for (cluster, part) in first {
        while let Some((_, alone)) = second.next_if(|(other, _)| other < cluster) {
            sum += alone * alone;
        }
        sum += (part - second.next_if(|(other, _)| other == cluster).map_or(0.0, |(_, part)| *part)).powi(2);
    }
    sum + sum_of_squares(second.map(|(_, alone)| *alone))
}
