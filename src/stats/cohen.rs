//! Cohen's kappa, and the pairs of raters that it is reported for.

use rayon::prelude::*;

use super::agreement::Weights;
use super::figure::{Figure, Reason};
use super::jackknife::{COEFFICIENT, jackknife};
use super::ratings::{PackedRating, Ratings};

const MIN_SHARED_UNITS: usize = 10;

/// Two raters' agreement on the units that both rated.
#[derive(Clone, Debug, PartialEq)]
pub struct PairAgreement {
    /// The lower number first.
    pub raters: [usize; 2],
    /// Shared units: for a checklist these are criteria.
    pub items: usize,
    pub kappa: Figure,
    /// Meaningful for a scale only.
    pub kappa_quadratic: Figure,
}

/// Two sides' answers on one unit, or a share of such a pair.
#[derive(Clone, Copy)]
pub(super) struct AnswerPair {
    pub first: usize,
    pub second: usize,
    pub weight: f64,
}

/// A rating, with those of higher-numbered raters on the same unit.
struct RatingAndOthers<'a> {
    rating: &'a PackedRating,
    others: &'a [PackedRating],
}

/// Two raters' ratings of one unit, the lower-numbered rater's first.
struct SharedUnit<'a> {
    first: &'a PackedRating,
    second: &'a PackedRating,
}

/// Every pair of raters who share 10 units or more, in the order of their numbers.
pub fn rater_pairs(ratings: &Ratings) -> Vec<PairAgreement> {
    // Going one rater at a time keeps memory linear when hundreds of raters rate the same units.
    let mut by_rater = Vec::new();
    for unit in ratings.units() {
        for i in 1..unit.ratings.len() {
            by_rater.push(RatingAndOthers { rating: &unit.ratings[i - 1], others: &unit.ratings[i..] });
        }
    }
    by_rater.sort_by_key(|each| each.rating.get().rater);
    by_rater
        .par_chunk_by(|x, y| x.rating.get().rater == y.rating.get().rater)
        .flat_map_iter(|rated| pairs_of_one_rater(rated, ratings.categories()))
        .collect()
}

fn pairs_of_one_rater(rated: &[RatingAndOthers], categories: usize) -> Vec<PairAgreement> {
    let mut shared: Vec<SharedUnit> = rated
        .iter()
        .flat_map(|each| each.others.iter().map(|second| SharedUnit { first: each.rating, second }))
        .collect();
    shared.sort_by_key(|unit| unit.second.get().rater);
    shared
        .chunk_by(|x, y| x.second.get().rater == y.second.get().rater)
        .filter(|shared| shared.len() >= MIN_SHARED_UNITS)
        .map(|shared| {
            let cells = shared.iter().map(|unit| {
                let first = unit.first.get();
                let second = unit.second.get();
                (first.cluster, AnswerPair { first: first.category, second: second.category, weight: 1.0 })
            });
            PairAgreement {
                raters: [shared[0].first.get().rater, shared[0].second.get().rater],
                items: shared.len(),
                kappa: kappa(cells.clone(), categories, Weights::Identity),
                kappa_quadratic: kappa(cells, categories, Weights::Quadratic),
            }
        })
        .collect()
}

/// Cohen's kappa over `q` categories, from `(cluster, pair)` sorted by cluster.
pub(super) fn kappa(cells: impl Iterator<Item = (usize, AnswerPair)> + Clone, q: usize, weights: Weights) -> Figure {
    let penalty = |c, k| 1.0 - weights.credit(c, k, q);
    // The sums are the two margins, then the observed disagreement.
    jackknife(
        cells,
        2 * q + 1,
        COEFFICIENT,
        |sums, AnswerPair { first, second, weight }| {
            sums[first] += weight;
            sums[q + second] += weight;
            sums[2 * q] += weight * penalty(first, second);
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
