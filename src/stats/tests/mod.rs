//! Tests of the statistics: reference values, invariances, edge cases and simulations.

mod edge_cases;
mod intervals;
mod judges;
mod properties;
mod rankings;
mod reference;
mod sets;
mod simulation;
mod study;

use super::{
    Bounds, CodedRating, CodedVerdict, Comparison, EloRating, Figure, ItemValue, LengthControl, PairOutcome, Ranking,
    Ratings, Reason, ReplyScore,
};

/// A comparison that is a dialogue of its own, with no difference in length.
fn game(item: usize, a: usize, b: usize, outcome: PairOutcome) -> Comparison {
    let vote = super::PairVote::from(outcome);
    Comparison { cluster: item, item, rater: 0, a, b, vote, score: vote.score(), length: 0.0 }
}

fn verdict(outcome: PairOutcome, has_tie: bool) -> Option<CodedVerdict> {
    Some(CodedVerdict::Pair { vote: outcome.into(), has_tie })
}

fn ranking(systems: usize, comparisons: &[Comparison]) -> Ranking {
    super::bradley_terry(systems, comparisons.iter().copied(), LengthControl::Fitted)
}

fn elo(rating: &Result<EloRating, Reason>) -> Figure {
    rating.as_ref().map_or_else(|reason| Figure::undefined(*reason), |rating| rating.elo.figure())
}

fn win_rates(systems: usize, comparisons: &[Comparison]) -> Vec<Figure> {
    let rates = super::win_rates(systems, comparisons.iter().copied());
    rates.iter().map(|rate| rate.as_ref().map_or(Figure::undefined(Reason::NoData), super::Estimate::figure)).collect()
}

/// The mean of item means, on a scale with these ends.
fn mean(values: &[ItemValue], low: f64, high: f64) -> Figure {
    let mut values = values.to_vec();
    values.sort_by_key(|each| (each.cluster, each.item));
    let scores = values.chunk_by(|x, y| x.item == y.item).flat_map(|item| {
        let weight = 1.0 / item.len() as f64;
        item.iter().map(move |each| ReplyScore {
            cluster: each.cluster,
            rater: 0,
            system: 0,
            value: each.value,
            weight,
        })
    });
    super::system_means(1, scores, Bounds::Between(low, high))[0]
        .as_ref()
        .map_or(Figure::undefined(Reason::NoData), super::Estimate::figure)
}

/// Ratings from one row of categories a unit, with a rater a column and a dialogue a unit.
fn table(categories: usize, rows: &[&[usize]]) -> Ratings {
    let ratings = rows.iter().enumerate().flat_map(|(unit, row)| {
        row.iter().enumerate().map(move |(rater, &category)| CodedRating { cluster: unit, unit, rater, category })
    });
    Ratings::new(categories, ratings)
}

#[track_caller]
fn assert_value(figure: Figure, expected: f64) {
    assert!(figure.value().is_some_and(|value| (value - expected).abs() < 1e-8), "{figure:?} is not {expected}");
}

#[track_caller]
fn assert_same(x: &[Figure], y: &[Figure]) {
    let numbers = |figure: &Figure| -> Vec<f64> {
        figure.value().into_iter().chain(figure.ci95().into_iter().flatten()).collect()
    };
    assert_eq!(x.len(), y.len());
    for (i, (x, y)) in x.iter().zip(y).enumerate() {
        let same = x.reason() == y.reason()
            && numbers(x).len() == numbers(y).len()
            && numbers(x).iter().zip(numbers(y)).all(|(x, y)| (x - y).abs() < 1e-6);
        assert!(same, "figure {i}: {x:?} is not {y:?}");
    }
}
