//! Whether a judge notices the rare answers, where giving the common one every time would match the raters well.

use serde::Serialize;

use super::inference::{SIGNIFICANCE, binomial_cdf};
use super::ratings::Ratings;
use super::verdict::{CodedVerdict, judged};

/// With so many rare units, a judge that never gives a rare answer has missed them, whatever the raters' own record.
const PLAINLY_MISSED: usize = 3;

/// A unit is rare if at least half of its raters gave another answer than the common one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct RareAnswers {
    /// The rare units that the judge answered.
    pub items: usize,
    /// Those on which it did not give the common answer either. Parts of votes are added up, and rounded down.
    pub caught: usize,
    /// It caught under half, and fewer than chance explains if it were one more rater.
    pub misses: bool,
    /// It caught at least half, and clearly more than a third.
    pub catches: bool,
}

impl RareAnswers {
    pub fn caught_under_half(&self) -> bool {
        2 * self.caught < self.items
    }
}

/// `common` is the category of the common answer, and `verdicts` is indexed by unit.
pub fn rare_answers(ratings: &Ratings, verdicts: &[Option<CodedVerdict>], common: usize) -> RareAnswers {
    let mut found = RareAnswers { items: 0, caught: 0, misses: false, catches: false };
    let mut caught = 0.0;
    let mut ever_rare = false;
    // Over units with two ratings: the share of rare ratings, and of those the share that another rater gave too.
    let mut rare_shares = 0.0;
    let mut confirmed = 0.0;
    for (unit, verdict) in judged(ratings, verdicts) {
        let rare = unit.size() - unit.counts[common];
        let says_rare = verdict.votes().filter(|(category, _)| *category != common).map(|(_, part)| part).sum::<f64>();
        ever_rare |= says_rare > 0.0;
        if 2.0 * rare >= unit.size() {
            found.items += 1;
            caught += says_rare;
        }
        if unit.is_pairable() {
            rare_shares += rare / unit.size();
            confirmed += rare / unit.size() * (rare - 1.0) / (unit.size() - 1.0);
        }
    }
    found.caught = (caught + 1e-9) as usize;
    // Half a unit each way keeps a few unanimous units from setting the raters' rate at 1.
    let raters_rate = (confirmed + 0.5) / (rare_shares + 1.0);
    let is_unlikely = rare_shares > 0.0 && binomial_cdf(found.caught, found.items, raters_rate) < SIGNIFICANCE;
    found.misses = found.caught_under_half() && (is_unlikely || (!ever_rare && found.items >= PLAINLY_MISSED));
    let missed = found.items - found.caught;
    found.catches = !found.caught_under_half() && binomial_cdf(missed, found.items, 2.0 / 3.0) < SIGNIFICANCE;
    found
}
