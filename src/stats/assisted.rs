//! What people would say of all items, from their ratings of a random sample and the judges' answers on the rest.
//!
//! The judges only say how far the sample is unlike the whole. Whatever bias they have for a system is the same in both, and
//! so drops out.

use std::collections::BTreeMap;

use super::estimate::{Estimate, squared_distance, sum_of_squares};
use super::figure::{Figure, MIN_CLUSTERS, Reason};
use super::matrix::{Matrix, dot};

/// The share of a cell's items, in percent, that a judge must have answered to be used there.
const COVERAGE: usize = 95;
const RIDGE: f64 = 10.0;
const FREEDOM_A_JUDGE: usize = 10;
/// A sum of squares below this is rounding error.
const NO_SPREAD: f64 = 1e-12;

/// An item that people may have rated. A pair is turned so that its systems are in one fixed order.
#[derive(Clone, Copy)]
pub struct SampledItem {
    pub cluster: usize,
    /// Numbered from 0. A cell is the items of the same systems that came in one import.
    pub cell: usize,
    /// Of being drawn for people.
    pub chance: f64,
    pub first: usize,
    pub second: Option<usize>,
    /// How many ratings it has, and the sums of their scores and of the squares of those.
    pub ratings: usize,
    pub total: f64,
    pub squares: f64,
}

impl SampledItem {
    pub fn is_rated(&self) -> bool {
        self.ratings > 0
    }

    pub fn mean(&self) -> f64 {
        self.total / self.ratings.max(1) as f64
    }

    /// Its systems, each with the sign of its side.
    pub fn sides(&self) -> impl Iterator<Item = (usize, f64)> + use<> {
        [(self.first, 1.0)].into_iter().chain(self.second.map(|second| (second, -1.0)))
    }
}

/// The judges' answers, weighted so as to predict the people's.
pub struct Predictor<'a> {
    items: &'a [SampledItem],
    /// Each judge that is used, by its place among those given.
    pub weights: Vec<(usize, f64)>,
    /// By item, how far above its cell the judges put it.
    predicted: Vec<f64>,
    freedom: usize,
}

/// What weighs the same in a figure.
#[derive(Clone, Copy)]
pub enum Weighing {
    /// As in a mean or a win rate.
    Items,
    /// As in Elo.
    Ratings,
}

/// For each cell, the sum of a value over its items.
fn by_cell(items: &[SampledItem], value: impl Fn(usize, &SampledItem) -> f64) -> Vec<f64> {
    let mut sums = vec![0.0; items.iter().map(|item| item.cell + 1).max().unwrap_or(0)];
    items.iter().enumerate().for_each(|(n, item)| sums[item.cell] += value(n, item));
    sums
}

/// Each value less the weighted mean of its cell. One that is missing gives 0.
fn centred(items: &[SampledItem], value: impl Fn(usize) -> Option<f64>, weight: fn(&SampledItem) -> f64) -> Vec<f64> {
    let totals = by_cell(items, |n, item| value(n).map_or(0.0, |value| value * weight(item)));
    let weights = by_cell(items, |n, item| value(n).map_or(0.0, |_| weight(item)));
    let each = items.iter().enumerate();
    each.map(|(n, item)| value(n).map_or(0.0, |value| value - totals[item.cell] / weights[item.cell])).collect()
}

impl<'a> Predictor<'a> {
    /// `items` are sorted by cluster, and each had a chance. A judge has a score for each item that it answered.
    pub fn fit(items: &'a [SampledItem], judges: &[Vec<Option<f64>>]) -> Result<Self, Reason> {
        let sizes = by_cell(items, |_, _| 1.0);
        let rated = by_cell(items, |_, item| item.is_rated().into());
        let is_partly_rated = |cell: usize| rated[cell] > 0.0 && rated[cell] < sizes[cell];
        if !items.iter().any(SampledItem::is_rated) {
            return Err(Reason::NoData);
        }
        if !(0..sizes.len()).any(is_partly_rated) {
            return Err(Reason::NoUnratedItems);
        }
        let mut covering = Vec::new();
        for (judge, scores) in judges.iter().enumerate() {
            let answered = by_cell(items, |n, _| scores[n].is_some().into());
            let covers = |cell: usize| 100.0 * answered[cell] >= COVERAGE as f64 * sizes[cell];
            if (0..sizes.len()).any(|cell| covers(cell) && is_partly_rated(cell)) {
                let x = centred(items, |n| scores[n].filter(|_| covers(items[n].cell)), |item| item.chance);
                let z = centred(items, |n| items[n].is_rated().then_some(x[n]), |_| 1.0);
                covering.push((judge, x, z));
            }
        }
        if covering.is_empty() {
            return Err(Reason::JudgesIncomplete);
        }
        covering.retain(|(_, _, z)| dot(z, z) > NO_SPREAD);
        let freedom = rated.iter().map(|rated| (*rated as usize).saturating_sub(1)).sum();
        if freedom < FREEDOM_A_JUDGE * covering.len().max(1) {
            return Err(Reason::TooFewRated);
        }
        if covering.is_empty() {
            return Err(Reason::NoVariation);
        }
        let weights = ridge(&Vec::from_iter(covering.iter().map(|(_, _, z)| &z[..])), items, freedom)?;
        let predict = |n: usize| covering.iter().zip(&weights).map(|((_, x, _), weight)| weight * x[n]).sum();
        let predicted = (0..items.len()).map(predict).collect();
        Ok(Self {
            items,
            predicted,
            freedom,
            weights: covering.iter().map(|(judge, ..)| *judge).zip(weights).collect(),
        })
    }

    /// The mean square of what it predicts for the rated items.
    pub(super) fn mean_square(&self) -> f64 {
        let of_rated = || self.predicted.iter().zip(self.items).filter(|(_, item)| item.is_rated());
        sum_of_squares(of_rated().map(|(predicted, _)| *predicted)) / of_rated().count() as f64
    }

    /// The corrections to figures about so many `columns`. `sides` gives those that an item counts in, with its sign in each.
    pub fn corrections<Sides: IntoIterator<Item = (usize, f64)>>(
        &self,
        weighing: Weighing,
        columns: usize,
        sides: impl Fn(&SampledItem) -> Sides,
    ) -> Corrections {
        let weight = |item: &SampledItem| match weighing {
            Weighing::Items => item.is_rated().into(),
            Weighing::Ratings => item.ratings as f64,
        };
        let weights = by_cell(self.items, |_, item| weight(item));
        let chances = by_cell(self.items, |_, item| item.chance);
        let mut by_dialogue = vec![Vec::<(usize, f64)>::new(); columns];
        let mut rated = vec![0.0; columns];
        for (item, predicted) in self.items.iter().zip(&self.predicted) {
            let excess = weight(item) - item.chance * weights[item.cell] / chances[item.cell];
            for (column, sign) in sides(item) {
                rated[column] += weight(item);
                match by_dialogue[column].last_mut() {
                    Some((cluster, sum)) if *cluster == item.cluster => *sum += sign * excess * predicted,
                    _ => by_dialogue[column].push((item.cluster, sign * excess * predicted)),
                }
            }
        }
        if let Weighing::Items = weighing {
            for (sums, rated) in by_dialogue.iter_mut().zip(rated) {
                sums.iter_mut().for_each(|(_, sum)| *sum /= f64::max(rated, 1.0));
            }
        }
        Corrections { by_dialogue, judges: self.weights.len() as f64, freedom: self.freedom as f64 }
    }
}

/// The weights with which these columns best give the items' means, drawn towards 0.
fn ridge(columns: &[&[f64]], items: &[SampledItem], freedom: usize) -> Result<Vec<f64>, Reason> {
    let mut products = Matrix::filled(columns.len(), 0.0);
    for (i, column) in columns.iter().enumerate() {
        columns.iter().enumerate().for_each(|(j, other)| products[i][j] = dot(column, other));
        products[i][i] *= 1.0 + RIDGE / freedom as f64;
    }
    let means: Vec<f64> = items.iter().map(SampledItem::mean).collect();
    let mut weights: Vec<f64> = columns.iter().map(|column| dot(column, &means)).collect();
    products.cholesky().ok_or(Reason::Unstable)?.solve(&mut weights);
    Ok(weights)
}

/// By how much the judges think that the rated items overstate each column.
pub struct Corrections {
    by_dialogue: Vec<Vec<(usize, f64)>>,
    judges: f64,
    freedom: f64,
}

/// A figure of the people's, corrected.
pub struct Assisted {
    people: Estimate,
    value: f64,
    /// By ascending cluster, scaled so that their squares add up to the variance.
    parts: Vec<(usize, f64)>,
    /// How much of the correction was made, from 0 to 1.
    pub reliance: f64,
}

impl Corrections {
    pub fn apply(&self, people: &Estimate) -> Result<Assisted, Reason> {
        if people.own_dialogues < MIN_CLUSTERS {
            return Err(Reason::TooFewRated);
        }
        let mut parts: BTreeMap<usize, [f64; 2]> =
            people.influences.by_dialogue(&people.levers).into_iter().map(|(cluster, a)| (cluster, [a, 0.0])).collect();
        if sum_of_squares(parts.values().map(|[a, _]| *a)) < NO_SPREAD.powi(2) {
            return Err(Reason::NoVariation);
        }
        for &(place, lever) in &people.levers {
            for &(cluster, sum) in &self.by_dialogue[people.peers.get(place).copied().unwrap_or(place)] {
                parts.entry(cluster).or_default()[1] += lever * sum;
            }
        }
        let sum = |of: fn(&[f64; 2]) -> f64| parts.values().map(of).sum::<f64>();
        let squares = sum(|[_, b]| b * b);
        let reliance = if squares > NO_SPREAD.powi(2) { (sum(|[a, b]| a * b) / squares).clamp(0.0, 1.0) } else { 0.0 };
        let g = people.dialogues as f64;
        let spent = reliance * self.judges;
        let scale = (g / (g - 1.0) * (self.freedom + spent) / (self.freedom - spent)).sqrt();
        Ok(Assisted {
            value: people.bounds.capping(people.value - reliance * sum(|[_, b]| *b)),
            parts: parts.iter().map(|(&cluster, [a, b])| (cluster, scale * (a - reliance * b))).collect(),
            people: people.clone(),
            reliance,
        })
    }
}

impl Assisted {
    fn variance(&self) -> f64 {
        squared_distance(&self.parts, &[])
    }

    pub fn figure(&self) -> Figure {
        self.people.uncertain().replaced(self.value, self.variance()).figure()
    }

    /// How many times as many ratings people alone would need to be as precise. It is infinite if nothing is left to chance.
    pub fn gain(&self) -> f64 {
        self.people.uncertain().variance / self.variance()
    }

    /// The people's ratings behind it.
    pub fn ratings(&self) -> f64 {
        let in_columns: f64 = self.people.by_rater().values().map(|part| part.ratings).sum();
        // Elo rests on every rating of its group, each of which is in two columns.
        if self.people.peers.is_empty() { in_columns } else { in_columns / 2.0 }
    }

    pub fn less(&self, other: &Self) -> Figure {
        let variance = squared_distance(&self.parts, &other.parts);
        match self.people.uncertain_less(&other.people) {
            Ok(difference) => difference.replaced(self.value - other.value, variance).figure(),
            Err(reason) => Figure::undefined(reason),
        }
    }
}
