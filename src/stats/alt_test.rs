//! The alternative annotator test of Calderon, Reichart and Dror: may a judge stand in for a rater?

use std::collections::BTreeMap;

use super::figure::{Figure, Reason};
use super::inference::{SIGNIFICANCE, benjamini_yekutieli, t_cdf};
use super::ratings::{RatedUnit, Ratings};
use super::verdict::{CodedVerdict, judged};

const MIN_UNITS: usize = 30;
const MIN_RATERS: usize = 3;

/// How an answer is scored against the other raters' answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scoring {
    /// The share of them that are the same.
    Accuracy,
    /// Minus the root mean squared distance from them, for a scale.
    NegativeRmse,
}

impl Scoring {
    /// Orders answers as the score does, but without the division and root, so ties are exact.
    fn merit(self, answer: CodedVerdict, unit: RatedUnit, left_out: usize) -> f64 {
        let of = |c: usize| match self {
            Self::Accuracy => unit.counts[c] - f64::from(c == left_out),
            Self::NegativeRmse => {
                let square = |k: usize| (c.abs_diff(k) as f64).powi(2);
                square(left_out) - unit.chosen().map(|(k, n)| n * square(k)).sum::<f64>()
            }
        };
        answer.votes().map(|(c, weight)| weight * of(c)).sum()
    }
}

/// The test's result. It ignores clustering, so its figures have no interval.
#[derive(Clone, Debug, PartialEq)]
pub struct AltTest {
    /// The share of raters whom the judge may replace.
    pub winning_rate: Figure,
    /// How often the judge scores at least as well as a rater, averaged over raters.
    pub advantage: Figure,
    /// The raters with 30 usable units, by number; empty if there are fewer than three.
    pub raters: Vec<RaterTest>,
}

impl AltTest {
    /// Whether the winning rate reaches one half; `None` if the test could not be run.
    pub fn passes(&self) -> Option<bool> {
        self.winning_rate.value().map(|rate| rate >= 0.5)
    }
}

/// The test against one rater.
#[derive(Clone, Debug, PartialEq)]
pub struct RaterTest {
    pub rater: usize,
    pub units: usize,
    /// Before correction.
    pub p_value: f64,
    /// Whether the judge may replace this rater, after Benjamini and Yekutieli's correction.
    pub rejected: bool,
}

/// One rater's units, and sums over them. A unit's lead is the part of the judge's vote that the rater scored higher
/// than, less the part that scored higher than the rater.
#[derive(Default)]
struct LeadCounts {
    units: usize,
    leads: f64,
    squared_leads: f64,
    rater_ahead: f64,
}

impl LeadCounts {
    /// The p-value of a one-sided t-test, against the rater leading by `epsilon` or more.
    fn p_value(&self, epsilon: f64) -> f64 {
        let n = self.units as f64;
        let lead = self.leads / n;
        let variance = (self.squared_leads - n * lead * lead) / (n - 1.0);
        if variance <= 0.0 {
            return if lead < epsilon { 0.0 } else { 1.0 };
        }
        t_cdf((lead - epsilon) / (variance / n).sqrt(), self.units - 1)
    }
}

/// Runs the test on units with a verdict and two ratings. `verdicts` is indexed by unit, and
/// `epsilon`, a finite number, is the lead that a rater is allowed for the judge being cheaper.
pub fn alt_test(ratings: &Ratings, verdicts: &[Option<CodedVerdict>], scoring: Scoring, epsilon: f64) -> AltTest {
    let mut by_rater = BTreeMap::<usize, LeadCounts>::new();
    for (unit, verdict) in judged(ratings, verdicts) {
        for rating in unit.ratings.iter().filter(|_| unit.is_pairable()).map(|rating| rating.get()) {
            let rater = scoring.merit(CodedVerdict::Category(rating.category), unit, rating.category);
            let counts = by_rater.entry(rating.rater).or_default();
            let mut lead = 0.0;
            for (answer, part) in verdict.orders() {
                let judge = scoring.merit(answer, unit, rating.category);
                lead += part * (f64::from(rater > judge) - f64::from(judge > rater));
                counts.rater_ahead += part * f64::from(rater > judge);
            }
            counts.units += 1;
            counts.leads += lead;
            counts.squared_leads += lead * lead;
        }
    }
    by_rater.retain(|_, counts| counts.units >= MIN_UNITS);
    if by_rater.len() < MIN_RATERS {
        let undefined = Figure::undefined(Reason::TooFewRaters);
        return AltTest { winning_rate: undefined, advantage: undefined, raters: Vec::new() };
    }

    let p_values: Vec<f64> = by_rater.values().map(|counts| counts.p_value(epsilon)).collect();
    let adjusted = benjamini_yekutieli(&p_values);
    let raters: Vec<RaterTest> = by_rater
        .iter()
        .enumerate()
        .map(|(i, (&rater, counts))| RaterTest {
            rater,
            units: counts.units,
            p_value: p_values[i],
            rejected: adjusted[i] <= SIGNIFICANCE,
        })
        .collect();
    let rejected = raters.iter().filter(|rater| rater.rejected).count();
    let advantage: f64 = by_rater.values().map(|counts| 1.0 - counts.rater_ahead / counts.units as f64).sum();
    AltTest {
        winning_rate: Figure::point(rejected as f64 / raters.len() as f64),
        advantage: Figure::point(advantage / raters.len() as f64),
        raters,
    }
}
