//! Intraclass correlations: two-way on a complete table of items by raters, and one-way where raters differ by item.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::figure::{Figure, NoInterval, Reason};
use super::jackknife::{AT_MOST_ONE, COEFFICIENT, jackknife};
use super::ratings::{RatedUnit, Ratings};

/// The forms of Shrout and Fleiss.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IccForm {
    /// ICC(2,1): one rater's absolute agreement.
    Agreement,
    /// ICC(3,1): one rater's consistency, which forgives a constant offset.
    Consistency,
    /// ICC(2,k): the absolute agreement of the mean of all raters.
    AgreementOfMean,
}

/// The intraclass correlation on the units rated by everyone who rated anything.
pub fn icc(ratings: &Ratings, form: IccForm) -> Figure {
    if !ratings.units().any(|unit| unit.is_pairable()) {
        return Figure::undefined(Reason::NoPairableUnits);
    }
    let mut raters = BTreeSet::new();
    raters.extend(ratings.units().flat_map(|unit| unit.ratings).map(|rating| rating.get().rater));
    let rows = ratings
        .units()
        .filter(|unit| unit.ratings.len() == raters.len())
        .map(|unit| (unit.cluster(), unit.ratings.iter().map(|rating| rating.get().category as f64)));
    form.clustered(rows, raters.len())
}

/// The sums are the rows, the squared values and the squared row totals, then each column's total.
const COLUMNS: usize = 3;

fn add_row(sums: &mut [f64], row: impl IntoIterator<Item = f64>) {
    let mut total = 0.0;
    for (column, value) in row.into_iter().enumerate() {
        sums[1] += value * value;
        sums[COLUMNS + column] += value;
        total += value;
    }
    sums[0] += 1.0;
    sums[2] += total * total;
}

impl IccForm {
    /// With a jackknife interval, from `(cluster, one value a rater)` sorted by cluster.
    pub(super) fn clustered<Values: IntoIterator<Item = f64>>(
        self,
        rows: impl Iterator<Item = (usize, Values)> + Clone,
        raters: usize,
    ) -> Figure {
        jackknife(rows, COLUMNS + raters, self.range(), add_row, |sums| self.of_sums(sums))
    }

    pub(super) fn of_pairs(self, pairs: impl Iterator<Item = [f64; 2]>) -> Result<f64, Reason> {
        let mut sums = [0.0; COLUMNS + 2];
        pairs.for_each(|pair| add_row(&mut sums, pair));
        self.of_sums(&sums)
    }

    fn range(self) -> RangeInclusive<f64> {
        match self {
            Self::Agreement | Self::Consistency => COEFFICIENT,
            Self::AgreementOfMean => AT_MOST_ONE,
        }
    }

    fn of_sums(self, sums: &[f64]) -> Result<f64, Reason> {
        let columns = &sums[COLUMNS..];
        let n = sums[0];
        let k = columns.len() as f64;
        if n < 2.0 {
            return Err(Reason::TooFewCompleteUnits);
        }
        // Sums of squares are differences of large numbers, so what rounding leaves counts as zero.
        let noise = 1e-11 * sums[1].max(1.0);
        let denoise = |squares: f64| if squares > noise { squares } else { 0.0 };
        let correction = columns.iter().sum::<f64>().powi(2) / (n * k);
        let total = denoise(sums[1] - correction);
        if total == 0.0 {
            return Err(Reason::NoVariation);
        }
        let of_items = denoise(sums[2] / k - correction);
        let of_raters = denoise(columns.iter().map(|sum| sum * sum).sum::<f64>() / n - correction);
        let items = of_items / (n - 1.0);
        let raters = of_raters / (k - 1.0);
        let error = denoise(total - of_items - of_raters) / ((n - 1.0) * (k - 1.0));
        let denominator = match self {
            Self::Agreement => items + (k - 1.0) * error + k * (raters - error) / n,
            Self::Consistency => items + (k - 1.0) * error,
            Self::AgreementOfMean => items + (raters - error) / n,
        };
        // A negative denominator would turn the worst disagreement into a value above 1.
        if denominator <= noise / n {
            let constant = items == 0.0 && error == 0.0;
            return Err(if constant { Reason::NoVariation } else { Reason::NoItemVariance });
        }
        Ok((items - error) / denominator)
    }
}

/// The one-way intraclass correlation, on the units with two ratings or more.
pub struct OneWayIcc {
    /// ICC(1,1): the reliability of one rating.
    pub single: Figure,
    /// ICC(1,k): that of the mean of `k0` ratings.
    pub of_mean: Figure,
    /// The ratings of a unit, averaged as the analysis of variance needs.
    pub k0: Figure,
}

pub fn one_way_icc(ratings: &Ratings) -> OneWayIcc {
    let units = ratings.units().filter(RatedUnit::is_pairable);
    let mut sums = [0.0; ONE_WAY_SUMS];
    units.clone().for_each(|unit| add_unit(&mut sums, unit));
    let k0 = k0_of(&sums);
    let single = jackknife(units.map(|unit| (unit.cluster(), unit)), ONE_WAY_SUMS, COEFFICIENT, add_unit, one_way);
    let of_mean = match (single.result(), k0) {
        (Ok(value), Ok(k0)) => stepped_up(single, value, k0),
        _ => single,
    };
    OneWayIcc { single, of_mean, k0: k0.into() }
}

/// The units, their ratings, their squared sizes, the values, the squared values, and each unit's squared total over its size.
const ONE_WAY_SUMS: usize = 6;

fn add_unit(sums: &mut [f64], unit: RatedUnit) {
    let size = unit.size();
    let total: f64 = unit.chosen().map(|(point, count)| count * point as f64).sum();
    let squares: f64 = unit.chosen().map(|(point, count)| count * (point * point) as f64).sum();
    let parts = [1.0, size, size * size, total, squares, total * total / size];
    sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
}

fn k0_of(sums: &[f64]) -> Result<f64, Reason> {
    match *sums {
        [units, ratings, squared_sizes, ..] if units >= 2.0 => Ok((ratings - squared_sizes / ratings) / (units - 1.0)),
        [0.0, ..] => Err(Reason::NoPairableUnits),
        _ => Err(Reason::TooFewItems),
    }
}

fn one_way(sums: &[f64]) -> Result<f64, Reason> {
    let k0 = k0_of(sums)?;
    let [units, ratings, _, total, squares, explained] = *sums else { return Err(Reason::NoData) };
    let between = (explained - total * total / ratings) / (units - 1.0);
    let within = (squares - explained) / (ratings - units);
    if between + within < 1e-9 {
        return Err(Reason::NoVariation);
    }
    Ok((between - within) / (between + (k0 - 1.0) * within))
}

/// Spearman and Brown's formula, on the value and on both ends of its interval.
fn stepped_up(single: Figure, value: f64, k0: f64) -> Figure {
    let of_mean = |single: f64| {
        let denominator = 1.0 + (k0 - 1.0) * single;
        (denominator > 1e-9).then(|| k0 * single / denominator)
    };
    let Some(value) = of_mean(value) else { return Figure::undefined(Reason::NoItemVariance) };
    let interval = single.ci95().and_then(|[low, high]| Some([of_mean(low)?, of_mean(high)?]));
    let interval = interval.ok_or(single.no_interval().unwrap_or(NoInterval::Unbounded));
    Figure::point(value).clustered(single.clusters().unwrap_or_default(), interval)
}
