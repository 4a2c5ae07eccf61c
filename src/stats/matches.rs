//! The headline shares of matching answers, as sums by cluster, so that questions can be pooled.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::agreement::{Weights, unit_agreement};
use super::figure::{Figure, Reason};
use super::jackknife::{COEFFICIENT, PROPORTION, ratio};
use super::ratings::{RatedUnit, Ratings};
use super::verdict::{CodedVerdict, judged};

/// One cluster's sums. `hh` is human against human, and `jh` judge against human.
#[derive(Clone, Copy, Default)]
struct MatchSums {
    /// Units with two ratings, and their shares of matching pairs.
    pairable: f64,
    hh: f64,
    jh: f64,
    /// Ratings beside a verdict, and how many of them it matches.
    votes: f64,
    hits: f64,
}

/// The sums of each cluster.
#[derive(Default)]
pub struct Matches(BTreeMap<usize, MatchSums>);

impl Matches {
    /// On the units with a verdict. `verdicts` is indexed by unit.
    pub fn with_judge(ratings: &Ratings, verdicts: &[Option<CodedVerdict>]) -> Self {
        Self::of(&judged(ratings, verdicts))
    }

    /// On every unit. Its `hh_matched` is the percent agreement.
    pub fn among_people(ratings: &Ratings) -> Self {
        let mut matches = Self::default();
        ratings.units().for_each(|unit| matches.count(unit, None));
        matches
    }

    pub(super) fn of(judged: &[(RatedUnit, CodedVerdict)]) -> Self {
        let mut matches = Self::default();
        judged.iter().for_each(|&(unit, verdict)| matches.count(unit, Some(verdict)));
        matches
    }

    fn count(&mut self, unit: RatedUnit, verdict: Option<CodedVerdict>) {
        let sums = self.0.entry(unit.cluster()).or_default();
        let hits = verdict.map_or(0.0, |verdict| verdict.matches(unit));
        sums.votes += unit.size();
        sums.hits += hits;
        if unit.is_pairable() {
            sums.pairable += 1.0;
            sums.hh += unit_agreement(unit, Weights::Identity);
            sums.jh += hits / unit.size();
        }
    }

    /// Adds another question's units, each to its own cluster.
    pub fn pool(&mut self, other: &Self) {
        for (&cluster, more) in &other.0 {
            let sums = self.0.entry(cluster).or_default();
            sums.pairable += more.pairable;
            sums.hh += more.hh;
            sums.jh += more.jh;
            sums.votes += more.votes;
            sums.hits += more.hits;
        }
    }

    fn share(&self, range: RangeInclusive<f64>, part: impl Fn(&MatchSums) -> [f64; 2]) -> Figure {
        ratio(self.0.iter().map(|(&cluster, sums)| (cluster, part(sums))), range, Reason::NoPairableUnits)
    }

    pub fn hh_matched(&self) -> Figure {
        self.share(PROPORTION, |sums| [sums.hh, sums.pairable])
    }

    pub fn jh_matched(&self) -> Figure {
        self.share(PROPORTION, |sums| [sums.jh, sums.pairable])
    }

    pub fn gap(&self) -> Figure {
        self.share(COEFFICIENT, |sums| [sums.jh - sums.hh, sums.pairable])
    }

    pub fn jh_pooled(&self) -> Figure {
        self.share(PROPORTION, |sums| [sums.hits, sums.votes])
    }
}
