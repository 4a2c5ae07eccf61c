//! Tests of the statistics: reference values, invariances, edge cases and simulations.

mod edge_cases;
mod intervals;
mod judges;
mod properties;
mod rankings;
mod reference;
mod simulation;
mod study;

use super::{CodedRating, Figure, Ratings};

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
