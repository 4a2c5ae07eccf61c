//! The Bradley-Terry likelihood: its maximum by Newton's method, and the sandwich covariance.

use std::collections::BTreeMap;

use super::matrix::{Cholesky, Matrix, dot};

const TOLERANCE: f64 = 1e-10;
const MAX_STEPS: usize = 100;
const MAX_HALVINGS: usize = 40;

/// `games` comparisons of two systems, of which `a` won `points`, with `N` covariates.
#[derive(Clone, Copy)]
pub(super) struct DesignRow<const N: usize> {
    pub cluster: usize,
    pub a: usize,
    pub b: usize,
    pub covariates: [f64; N],
    pub points: f64,
    pub games: f64,
}

impl<const N: usize> DesignRow<N> {
    /// Visits the few cells of this row of the design matrix that are not zero.
    fn for_each_cell(&self, systems: usize, mut visit: impl FnMut(usize, f64)) {
        visit(self.a, 1.0);
        visit(self.b, -1.0);
        for (i, &value) in self.covariates.iter().enumerate() {
            visit(systems + i, value);
        }
    }

    /// The points of `a`, less those that these parameters expect.
    pub fn residual(&self, parameters: &[f64]) -> f64 {
        self.points - self.games / (1.0 + (-self.log_odds(parameters)).exp())
    }

    fn log_odds(&self, parameters: &[f64]) -> f64 {
        let coefficients = &parameters[parameters.len() - N..];
        parameters[self.a] - parameters[self.b] + dot(&self.covariates, coefficients)
    }
}

pub(super) struct Fit {
    /// The scores, which sum to zero, and then the covariates' coefficients.
    pub parameters: Vec<f64>,
    /// Clustered, and without the factor G/(G-1).
    pub covariance: Matrix,
    pub clusters: usize,
    /// H + J at the maximum.
    curvature: Cholesky,
}

impl Fit {
    /// How far one parameter moves with each parameter's sum of residuals: its row of the inverse of H + J.
    pub fn levers(&self, parameter: usize) -> Vec<f64> {
        let mut row = vec![0.0; self.parameters.len()];
        row[parameter] = 1.0;
        self.curvature.solve(&mut row);
        row
    }
}

/// Fits a strongly connected group from rows sorted by cluster; `None` if Newton's method fails.
pub(super) fn fit<const N: usize>(systems: usize, rows: &[DesignRow<N>]) -> Option<Fit> {
    let (parameters, bread) = match N {
        0 => maximise(systems, &merge_by_pair(rows)),
        _ => maximise(systems, rows),
    }?;
    let clusters = rows.chunk_by(|x, y| x.cluster == y.cluster).count();
    // H⁺ is (H+J)⁻¹ - J, but J times any cluster's score is zero, so the last term drops out.
    let covariance = bread.sandwich(sandwich_meat(systems, rows, &parameters));
    Some(Fit { parameters, covariance, clusters, curvature: bread })
}

/// The sum over clusters of the outer product of each one's score.
fn sandwich_meat<const N: usize>(systems: usize, rows: &[DesignRow<N>], parameters: &[f64]) -> Matrix {
    let size = systems + N;
    let mut meat = Matrix::filled(size, 0.0);
    let mut score = vec![0.0; size];
    for cluster in rows.chunk_by(|x, y| x.cluster == y.cluster) {
        score.fill(0.0);
        for row in cluster {
            let residual = row.residual(parameters);
            row.for_each_cell(systems, |i, x| score[i] += residual * x);
        }
        for (i, value) in score.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            meat[i].iter_mut().zip(&score).for_each(|(cell, other)| *cell += value * other);
        }
    }
    meat
}

/// One row for each pair of systems. Without covariates the likelihood depends only on each pair's totals.
fn merge_by_pair<const N: usize>(rows: &[DesignRow<N>]) -> Vec<DesignRow<N>> {
    let mut pairs = BTreeMap::new();
    for row in rows {
        let pair = pairs.entry((row.a, row.b)).or_insert(DesignRow { points: 0.0, games: 0.0, ..*row });
        pair.points += row.points;
        pair.games += row.games;
    }
    pairs.into_values().collect()
}

/// The log-likelihood and its derivatives at one point.
struct Surface {
    likelihood: f64,
    gradient: Vec<f64>,
    /// H + J: adding J fixes the sum of the scores, which the data leave free.
    curvature: Matrix,
}

fn surface<const N: usize>(systems: usize, rows: &[DesignRow<N>], parameters: &[f64]) -> Surface {
    let mut likelihood = 0.0;
    let mut gradient = vec![0.0; systems + N];
    let mut curvature = Matrix::filled(systems + N, 0.0);
    (0..systems).for_each(|i| curvature[i][..systems].fill(1.0 / systems as f64));
    for row in rows {
        // Working from the underdog's odds, which are at most 1, nothing overflows.
        let log_odds = row.log_odds(parameters);
        let odds = (-log_odds.abs()).exp();
        let underdog = odds / (1.0 + odds);
        let (upsets, sign) = if log_odds < 0.0 { (row.points, 1.0) } else { (row.games - row.points, -1.0) };
        likelihood -= upsets * log_odds.abs() + row.games * odds.ln_1p();
        let residual = sign * (upsets - row.games * underdog);
        let weight = row.games * underdog * (1.0 - underdog);
        row.for_each_cell(systems, |i, x| {
            gradient[i] += residual * x;
            let cells = &mut curvature[i];
            row.for_each_cell(systems, |j, y| cells[j] += weight * x * y);
        });
    }
    Surface { likelihood, gradient, curvature }
}

/// The parameters at the maximum, and H + J there.
fn maximise<const N: usize>(systems: usize, rows: &[DesignRow<N>]) -> Option<(Vec<f64>, Cholesky)> {
    let mut parameters = vec![0.0; systems + N];
    let mut here = surface(systems, rows, &parameters);
    for _ in 0..MAX_STEPS {
        let factor = here.curvature.cholesky()?;
        let mut step = here.gradient;
        factor.solve(&mut step);
        // Exact arithmetic would keep the scores centred; rounding in a long sum does not.
        let drift = step[..systems].iter().sum::<f64>() / systems as f64;
        step[..systems].iter_mut().for_each(|change| *change -= drift);
        let moved = |length: f64| -> Vec<f64> {
            parameters.iter().zip(&step).map(|(value, change)| value + length * change).collect()
        };
        if step.iter().all(|change| change.abs() < TOLERANCE) {
            return Some((moved(1.0), factor));
        }
        // Near the maximum a good step gains less than the rounding error of the likelihood.
        let floor = here.likelihood - TOLERANCE * (1.0 + here.likelihood.abs());
        (parameters, here) = (0..MAX_HALVINGS).find_map(|halvings| {
            let candidate = moved(0.5_f64.powi(halvings as i32));
            let there = surface(systems, rows, &candidate);
            (there.likelihood >= floor).then_some((candidate, there))
        })?;
    }
    None
}
