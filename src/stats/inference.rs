//! Student's t, Wilson's interval and corrections for multiple tests.

use std::sync::OnceLock;

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

/// The largest standard error that counts as zero, being only rounding error.
pub(super) const ZERO_SE: f64 = 1e-10;
pub(super) const SIGNIFICANCE: f64 = 0.05;

fn student(freedom: usize) -> StudentsT {
    StudentsT::new(0.0, 1.0, freedom.max(1) as f64).expect("the degrees of freedom are positive")
}

/// The multiplier of a standard error in a 95% interval.
pub(super) fn t_quantile(freedom: usize) -> f64 {
    // Each takes a search, and a report asks for the same few thousands of times.
    static KNOWN: [OnceLock<f64>; 1000] = [const { OnceLock::new() }; 1000];
    if let Some(known) = KNOWN.get(freedom) {
        return *known.get_or_init(|| t_quantile_among(freedom, 1));
    }
    // The series is good to 1e-11 here, where inverting the beta function starts to lose digits.
    let z = 1.959_963_984_540_054_f64;
    let n = freedom as f64;
    z + (z.powi(3) + z) / (4.0 * n)
        + (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / (96.0 * n.powi(2))
        + (3.0 * z.powi(7) + 19.0 * z.powi(5) + 17.0 * z.powi(3) - 15.0 * z) / (384.0 * n.powi(3))
}

/// The multiplier for so many intervals that are to hold together 95% of the time.
pub(super) fn t_quantile_among(freedom: usize, intervals: usize) -> f64 {
    student(freedom).inverse_cdf(1.0 - SIGNIFICANCE / 2.0 / intervals.max(1) as f64)
}

/// How many standard errors beyond the edge of significance a difference must lie to be found four times in five.
pub(super) fn t_for_power(freedom: usize) -> f64 {
    // Beyond this it moves by under 1e-5, and inverting the beta function loses digits.
    student(freedom.min(50_000)).inverse_cdf(0.8)
}

/// The chance of at most so many hits.
pub(super) fn binomial_cdf(hits: usize, trials: usize, chance: f64) -> f64 {
    Binomial::new(chance, trials as u64).map_or(1.0, |binomial| binomial.cdf(hits as u64))
}

pub(super) fn t_cdf(t: f64, freedom: usize) -> f64 {
    student(freedom).cdf(t)
}

pub(super) fn wilson(p: f64, trials: f64, quantile: f64) -> [f64; 2] {
    let pull = quantile * quantile / trials;
    let centre = (p + pull / 2.0) / (1.0 + pull);
    let half = (pull * p * (1.0 - p) + pull * pull / 4.0).sqrt() / (1.0 + pull);
    // Rounding must not push an end past p when p is 0 or 1.
    [(centre - half).max(0.0).min(p), (centre + half).min(1.0).max(p)]
}

fn ascending(p: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..p.len()).collect();
    order.sort_by(|&i, &j| p[i].total_cmp(&p[j]));
    order
}

/// Holm's adjusted p-values, in the order given.
pub(super) fn holm(p: &[f64]) -> Vec<f64> {
    let mut adjusted = vec![0.0; p.len()];
    let mut floor = 0.0_f64;
    for (rank, i) in ascending(p).into_iter().enumerate() {
        floor = floor.max(p[i] * (p.len() - rank) as f64);
        adjusted[i] = floor.min(1.0);
    }
    adjusted
}

/// Benjamini and Yekutieli's adjusted p-values, in the order given.
pub(super) fn benjamini_yekutieli(p: &[f64]) -> Vec<f64> {
    let factor: f64 = (1..=p.len()).map(|rank| p.len() as f64 / rank as f64).sum();
    let mut adjusted = vec![0.0; p.len()];
    let mut ceiling = 1.0_f64;
    for (rank, i) in ascending(p).into_iter().enumerate().rev() {
        ceiling = ceiling.min(p[i] * factor / (rank + 1) as f64);
        adjusted[i] = ceiling;
    }
    adjusted
}
