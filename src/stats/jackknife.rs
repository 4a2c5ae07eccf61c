//! The leave-one-dialogue-out jackknife, for any statistic that is a function of sums.

use std::ops::RangeInclusive;

use super::figure::{Figure, MIN_CLUSTERS, NoInterval, Reason};
use super::inference::{ZERO_SE, t_quantile};

pub(super) const PROPORTION: RangeInclusive<f64> = 0.0..=1.0;
pub(super) const COEFFICIENT: RangeInclusive<f64> = -1.0..=1.0;
pub(super) const AT_MOST_ONE: RangeInclusive<f64> = f64::NEG_INFINITY..=1.0;

/// A statistic of `width` sums, with its interval capped at `range`.
///
/// `rows` yields `(cluster, row)` with each cluster's rows together, and only rows that contribute.
/// A replicate is the total less one cluster's sums, so the data are read twice however many
/// clusters there are.
pub(super) fn jackknife<T>(
    rows: impl Iterator<Item = (usize, T)> + Clone,
    width: usize,
    range: RangeInclusive<f64>,
    add: impl Fn(&mut [f64], T),
    statistic: impl Fn(&[f64]) -> Result<f64, Reason>,
) -> Figure {
    let mut total = vec![0.0; width];
    let mut clusters = 0;
    let mut current = None;
    for (cluster, row) in rows.clone() {
        clusters += usize::from(current.replace(cluster) != Some(cluster));
        add(&mut total, row);
    }
    let figure = Figure::from(statistic(&total));
    let Some(value) = figure.value().filter(|_| clusters >= MIN_CLUSTERS) else {
        return figure.clustered(clusters, Err(NoInterval::TooFewDialogues));
    };

    let mut replicates = Vec::with_capacity(clusters);
    let mut sums = vec![0.0; width];
    let mut rows = rows.peekable();
    while let Some((cluster, row)) = rows.next() {
        add(&mut sums, row);
        if rows.peek().is_some_and(|(next, _)| *next == cluster) {
            continue;
        }
        // A sum that only this cluster fed was added up in the same order both times, so it
        // cancels exactly, and a statistic may test it against zero.
        for (sum, total) in sums.iter_mut().zip(&total) {
            *sum = total - *sum;
        }
        match statistic(&sums) {
            Ok(replicate) => replicates.push(replicate),
            Err(_) => return figure.clustered(clusters, Err(NoInterval::RestsOnOneDialogue)),
        }
        sums.fill(0.0);
    }
    figure.clustered(clusters, interval(value, &replicates, range).ok_or(NoInterval::NoVariation))
}

fn interval(value: f64, replicates: &[f64], range: RangeInclusive<f64>) -> Option<[f64; 2]> {
    let g = replicates.len() as f64;
    let shift = replicates.iter().map(|t| t - value).sum::<f64>() / g;
    let squares: f64 = replicates.iter().map(|t| (t - value - shift).powi(2)).sum();
    let se = ((g - 1.0) / g * squares).sqrt();
    (se > ZERO_SE * value.abs().max(1.0)).then(|| {
        let half = t_quantile(replicates.len() - 1) * se;
        // Unbalanced data can put a coefficient below its usual floor, which then caps nothing.
        let floor = if value < range.start() - ZERO_SE { f64::NEG_INFINITY } else { *range.start() };
        [(value - half).max(floor).min(value), (value + half).min(*range.end()).max(value)]
    })
}

/// The ratio of two sums, from rows of `(cluster, [numerator, denominator])`.
pub(super) fn ratio(
    rows: impl Iterator<Item = (usize, [f64; 2])> + Clone,
    range: RangeInclusive<f64>,
    if_empty: Reason,
) -> Figure {
    jackknife(
        rows.filter(|(_, [_, denominator])| *denominator > 0.0),
        2,
        range,
        |sums, [numerator, denominator]| {
            sums[0] += numerator;
            sums[1] += denominator;
        },
        |sums| if sums[1] > 0.0 { Ok(sums[0] / sums[1]) } else { Err(if_empty) },
    )
}
