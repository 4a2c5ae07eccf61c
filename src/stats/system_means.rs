//! Each system's mean or win rate, as estimates that can be set against each other.

use std::sync::Arc;

use super::estimate::{Bounds, Estimate};
use super::influence::{Contribution, Influences};
use super::wins::{Comparison, contests};

/// One answer on a single reply, as a number.
#[derive(Clone, Copy)]
pub struct ReplyScore {
    pub cluster: usize,
    pub rater: usize,
    pub system: usize,
    pub value: f64,
    /// Its weight in the system's mean. For items to weigh the same, it is one over its item's answers.
    pub weight: f64,
}

/// One answer, as a score for each of `N` systems.
#[derive(Clone, Copy)]
struct Observation<const N: usize> {
    cluster: usize,
    rater: usize,
    weight: f64,
    scores: [(usize, f64); N],
}

/// The mean of each of the systems `0..systems` that has a score. The clusters must ascend.
pub fn system_means(
    systems: usize,
    scores: impl Iterator<Item = ReplyScore> + Clone,
    bounds: Bounds,
) -> Vec<Option<Estimate>> {
    let observations = scores.map(|ReplyScore { cluster, rater, system, value, weight }| Observation {
        cluster,
        rater,
        weight,
        scores: [(system, value)],
    });
    let (values, influences) = weighted_means(systems, observations);
    of_columns(values, influences, bounds)
}

/// The win rate of each of the systems `0..systems` that met another. Each item weighs the same.
pub fn win_rates(systems: usize, comparisons: impl Iterator<Item = Comparison> + Clone) -> Vec<Option<Estimate>> {
    let comparisons = comparisons.filter(|each| each.a != each.b);
    let sizes: Vec<usize> = contests(comparisons.clone()).map(|contest| contest.record.total()).collect();
    let sizes = sizes.iter().flat_map(|&size| std::iter::repeat_n(size, size));
    let observations = comparisons.clone().zip(sizes).map(|(each, size)| Observation {
        cluster: each.cluster,
        rater: each.rater,
        weight: 1.0 / size as f64,
        scores: [(each.a, each.score), (each.b, 1.0 - each.score)],
    });
    let (values, influences) = weighted_means(systems, observations);
    let meetings = comparisons.map(|each| ([each.a, each.b], each.rater));
    of_columns(values, influences.with_meetings(meetings), Bounds::Rate)
}

fn weighted_means<const N: usize>(
    systems: usize,
    observations: impl Iterator<Item = Observation<N>> + Clone,
) -> (Vec<f64>, Influences) {
    let mut totals = vec![0.0; systems];
    let mut weights = vec![0.0; systems];
    for observation in observations.clone() {
        for (system, score) in observation.scores {
            totals[system] += observation.weight * score;
            weights[system] += observation.weight;
        }
    }
    let values: Vec<f64> = totals.iter().zip(&weights).map(|(total, weight)| total / weight).collect();
    let contributions = observations.map(|Observation { cluster, rater, weight, scores }| Contribution {
        cluster,
        rater,
        amounts: scores.map(|(system, score)| (system, weight / weights[system] * (score - values[system]))),
    });
    let influences = Influences::new(systems, contributions);
    (values, influences)
}

/// An estimate for each column that any rating adds to.
pub(super) fn of_columns(values: Vec<f64>, influences: Influences, bounds: Bounds) -> Vec<Option<Estimate>> {
    let influences = Arc::new(influences);
    let estimates = values.into_iter().enumerate().map(|(column, value)| {
        let dialogues = influences.dialogues_of(column);
        (dialogues > 0).then(|| Estimate {
            // Rounding must not carry a mean past the end of its scale.
            value: bounds.capping(value),
            bounds,
            dialogues,
            own_dialogues: dialogues,
            peers: Arc::default(),
            levers: vec![(column, 1.0)],
            influences: influences.clone(),
        })
    });
    estimates.collect()
}
