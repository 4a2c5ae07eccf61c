//! Cohen's kappa, and the pairs of raters that it is reported for.

use rayon::prelude::*;

use super::agreement::Weights;
use super::figure::{Figure, Reason};
use super::jackknife::{COEFFICIENT, jackknife};
use super::ratings::{Packed, Ratings};

const MIN_SHARED_UNITS: usize = 10;

/// Two raters' agreement on the units that both rated.
#[derive(Clone, Debug, PartialEq)]
pub struct RaterPair {
    /// The lower number first.
    pub raters: [usize; 2],
    /// Shared units: for a checklist these are criteria.
    pub items: usize,
    pub kappa: Figure,
    /// Meaningful for a scale only.
    pub kappa_quadratic: Figure,
}

/// Every pair of raters who share 10 units or more, in the order of their numbers.
pub fn rater_pairs(ratings: &Ratings) -> Vec<RaterPair> {
    // Each rating, with those of higher-numbered raters on the same unit. Going one rater at a
    // time keeps memory linear when hundreds of raters rate the same units.
    let mut by_rater: Vec<(&Packed, &[Packed])> = ratings
        .units()
        .flat_map(|unit| (1..unit.ratings.len()).map(move |i| (&unit.ratings[i - 1], &unit.ratings[i..])))
        .collect();
    by_rater.sort_by_key(|(own, _)| own.get().rater);
    by_rater
        .par_chunk_by(|x, y| x.0.get().rater == y.0.get().rater)
        .flat_map_iter(|own| pairs_of_one_rater(own, ratings.categories()))
        .collect()
}

fn pairs_of_one_rater(rated: &[(&Packed, &[Packed])], categories: usize) -> Vec<RaterPair> {
    let mut shared: Vec<(&Packed, &Packed)> =
        rated.iter().flat_map(|&(own, others)| others.iter().map(move |other| (own, other))).collect();
    shared.sort_by_key(|(_, other)| other.get().rater);
    shared
        .chunk_by(|x, y| x.1.get().rater == y.1.get().rater)
        .filter(|shared| shared.len() >= MIN_SHARED_UNITS)
        .map(|shared| {
            let cells = shared.iter().map(|(own, other)| (own.get(), other.get()));
            let cells = cells.map(|(own, other)| (own.cluster, (own.category, other.category, 1.0)));
            RaterPair {
                raters: [shared[0].0.get().rater, shared[0].1.get().rater],
                items: shared.len(),
                kappa: kappa(cells.clone(), categories, Weights::Identity),
                kappa_quadratic: kappa(cells, categories, Weights::Quadratic),
            }
        })
        .collect()
}

/// Cohen's kappa from `(cluster, (one side's category, the other's, weight))`, sorted by cluster.
pub(super) fn kappa(
    cells: impl Iterator<Item = (usize, (usize, usize, f64))> + Clone,
    q: usize,
    weights: Weights,
) -> Figure {
    let penalty = |c, k| 1.0 - weights.credit(c, k, q);
    // The sums are the two margins, then the observed disagreement.
    jackknife(
        cells,
        2 * q + 1,
        COEFFICIENT,
        |sums, (c, k, weight)| {
            sums[c] += weight;
            sums[q + k] += weight;
            sums[2 * q] += weight * penalty(c, k);
        },
        |sums| {
            let rows = &sums[..q];
            let columns = &sums[q..2 * q];
            let n: f64 = rows.iter().sum();
            if n == 0.0 {
                return Err(Reason::NoPairableUnits);
            }
            let against = |c| -> f64 { (0..q).map(|k| columns[k] * penalty(c, k)).sum() };
            let expected: f64 = (0..q).filter(|&c| rows[c] > 0.0).map(|c| rows[c] * against(c)).sum();
            if expected == 0.0 {
                return Err(Reason::NoVariation);
            }
            Ok(1.0 - n * sums[2 * q] / expected)
        },
    )
}
