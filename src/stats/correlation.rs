//! Kendall's tau-b and Spearman's rho between two sets of scores for the same systems.

use super::figure::{Figure, Reason};

/// The largest difference that is a tie. Fitted scores that are equal in theory differ by rounding.
const TIE: f64 = 1e-7;

/// How far two rankings match. Neither figure has an interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RankCorrelation {
    pub kendall_tau_b: Figure,
    pub spearman: Figure,
}

impl RankCorrelation {
    pub(super) fn undefined(reason: Reason) -> Self {
        let figure = Figure::undefined(reason);
        Self { kendall_tau_b: figure, spearman: figure }
    }
}

/// Correlates two scores a system, such as a judge's mean and the people's.
pub fn rank_correlation(scores: &[[f64; 2]]) -> RankCorrelation {
    if scores.len() < 2 {
        return RankCorrelation::undefined(Reason::TooFewSystems);
    }
    // Both are cosines: tau-b of the signs of all differences, and rho of each system's total of
    // them, which is twice its centred mid-rank.
    let sign = |difference: f64| f64::from(difference > TIE) - f64::from(difference < -TIE);
    let mut kendall = Cosine::default();
    let mut spearman = Cosine::default();
    for system in scores {
        let mut x_rank = 0.0;
        let mut y_rank = 0.0;
        for other in scores {
            let x = sign(system[0] - other[0]);
            let y = sign(system[1] - other[1]);
            kendall.add(x, y);
            x_rank += x;
            y_rank += y;
        }
        spearman.add(x_rank, y_rank);
    }
    RankCorrelation { kendall_tau_b: kendall.figure(), spearman: spearman.figure() }
}

#[derive(Default)]
struct Cosine {
    xy: f64,
    xx: f64,
    yy: f64,
}

impl Cosine {
    fn add(&mut self, x: f64, y: f64) {
        self.xy += x * y;
        self.xx += x * x;
        self.yy += y * y;
    }

    fn figure(&self) -> Figure {
        match (self.xx * self.yy).sqrt() {
            0.0 => Figure::undefined(Reason::NoVariation),
            norm => Figure::point(self.xy / norm),
        }
    }
}
