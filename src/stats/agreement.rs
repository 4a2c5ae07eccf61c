//! Agreement among any number of raters: percent agreement, Krippendorff, Fleiss and Gwet.

use std::ops::RangeInclusive;

use super::figure::{Figure, Reason};
use super::jackknife::{AT_MOST_ONE, COEFFICIENT, PROPORTION, jackknife, ratio};
use super::ratings::{RatedUnit, Ratings};

/// How Krippendorff's alpha measures the distance between two categories.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Nominal,
    Ordinal,
    Interval,
}

/// How much credit two different answers get: none, or more the closer they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weights {
    Identity,
    Quadratic,
}

impl Weights {
    pub(super) fn credit(self, c: usize, k: usize, categories: usize) -> f64 {
        match self {
            _ if c == k => 1.0,
            Self::Identity => 0.0,
            Self::Quadratic => 1.0 - (c.abs_diff(k) as f64 / (categories - 1) as f64).powi(2),
        }
    }
}

/// The mean credit over the pairs of ratings of a pairable unit.
pub(super) fn unit_agreement(unit: RatedUnit, weights: Weights) -> f64 {
    let credit: f64 = match weights {
        Weights::Identity => unit.counts.iter().map(|n| n * n).sum(),
        Weights::Quadratic => {
            let near = |c| -> f64 { unit.chosen().map(|(k, n)| n * weights.credit(c, k, unit.counts.len())).sum() };
            unit.chosen().map(|(c, n)| n * near(c)).sum()
        }
    };
    (credit - unit.size()) / (unit.size() * (unit.size() - 1.0))
}

/// The share of an item's pairs of ratings that agree, averaged over items. From 0 to 1.
pub fn percent_agreement(ratings: &Ratings) -> Figure {
    let rows = ratings
        .units()
        .filter(RatedUnit::is_pairable)
        .map(|unit| (unit.cluster(), [unit_agreement(unit, Weights::Identity), 1.0]));
    ratio(rows, PROPORTION, Reason::NoPairableUnits)
}

/// Krippendorff's alpha, on the units with two ratings or more.
pub fn alpha(ratings: &Ratings, level: Level) -> Figure {
    let q = ratings.categories();
    // The sums are each category's total, then the coincidences of two different categories.
    jackknife(
        ratings.units().filter(RatedUnit::is_pairable).map(|unit| (unit.cluster(), unit)),
        q + q * q,
        COEFFICIENT,
        |sums, unit| {
            for (c, n_c) in unit.chosen() {
                sums[c] += n_c;
                for (k, n_k) in unit.chosen().take_while(|&(k, _)| k < c) {
                    sums[q + c * q + k] += n_c * n_k / (unit.size() - 1.0);
                }
            }
        },
        |sums| alpha_of(&sums[..q], &sums[q..], level),
    )
}

fn alpha_of(totals: &[f64], coincidences: &[f64], level: Level) -> Result<f64, Reason> {
    let n: f64 = totals.iter().sum();
    if n == 0.0 {
        return Err(Reason::NoPairableUnits);
    }
    let mut observed = 0.0;
    let mut expected = 0.0;
    for (c, n_c) in totals.iter().enumerate() {
        let mut between = 0.0;
        for (k, n_k) in totals[..c].iter().enumerate().rev() {
            let distance = match level {
                Level::Nominal => 1.0,
                Level::Ordinal => (between + (n_c + n_k) / 2.0).powi(2),
                Level::Interval => ((c - k) as f64).powi(2),
            };
            observed += coincidences[c * totals.len() + k] * distance;
            expected += n_c * n_k * distance;
            between += n_k;
        }
    }
    if expected == 0.0 {
        return Err(Reason::NoVariation);
    }
    Ok(1.0 - (n - 1.0) * observed / expected)
}

/// Fleiss' kappa, in Gwet's form for unequal numbers of raters.
pub fn fleiss_kappa(ratings: &Ratings) -> Figure {
    chance_corrected(ratings, Weights::Identity, COEFFICIENT, |sum_of_squares| sum_of_squares)
}

/// Gwet's AC1 with [`Weights::Identity`], and his AC2 with [`Weights::Quadratic`].
pub fn gwet(ratings: &Ratings, weights: Weights) -> Figure {
    let q = ratings.categories();
    let credit: f64 = (0..q * q).map(|cell| weights.credit(cell / q, cell % q, q)).sum();
    let range = match weights {
        Weights::Identity => COEFFICIENT,
        Weights::Quadratic => AT_MOST_ONE,
    };
    chance_corrected(ratings, weights, range, |sum_of_squares| match q {
        0 | 1 => 1.0,
        _ => credit / (q * (q - 1)) as f64 * (1.0 - sum_of_squares),
    })
}

/// `chance` gives the agreement expected by chance, from the sum of the squared category shares.
fn chance_corrected(
    ratings: &Ratings,
    weights: Weights,
    range: RangeInclusive<f64>,
    chance: impl Fn(f64) -> f64,
) -> Figure {
    // The sums are the agreement, the pairable units, then each category's share of every unit.
    jackknife(
        ratings.units().map(|unit| (unit.cluster(), unit)),
        2 + ratings.categories(),
        range,
        |sums, unit| {
            if unit.is_pairable() {
                sums[0] += unit_agreement(unit, weights);
                sums[1] += 1.0;
            }
            for (sum, count) in sums[2..].iter_mut().zip(unit.counts) {
                *sum += count / unit.size();
            }
        },
        |sums| {
            if sums[1] == 0.0 {
                return Err(Reason::NoPairableUnits);
            }
            let units: f64 = sums[2..].iter().sum();
            let expected = chance(sums[2..].iter().map(|sum| (sum / units).powi(2)).sum());
            if expected >= 1.0 {
                return Err(Reason::NoVariation);
            }
            Ok((sums[0] / sums[1] - expected) / (1.0 - expected))
        },
    )
}
