//! Comparisons between two replies, and the records and win rates that they add up to.

use std::collections::BTreeMap;
use std::ops::Add;

use serde::Serialize;

use super::figure::Figure;
use super::means::rate;
use super::verdict::{PairOutcome, PairVote};

/// One rater's or judge's vote on one item. Functions take these with their clusters ascending, and each item's together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Comparison {
    pub cluster: usize,
    pub item: usize,
    /// Any one number will do for a judge.
    pub rater: usize,
    /// The system that wrote reply `a`, numbered from 0.
    pub a: usize,
    /// The system that wrote reply `b`.
    pub b: usize,
    pub vote: PairVote,
    /// What `a` gets, from 0 to 1: the vote's [score](PairVote::score), unless that is weighted by strength.
    pub score: f64,
    /// The item's [`length_contrast`].
    pub length: f64,
}

impl Comparison {
    /// The same comparison with `a` and `b` exchanged.
    pub fn mirrored(self) -> Self {
        Self { a: self.b, b: self.a, vote: self.vote.mirrored(), score: 1.0 - self.score, length: -self.length, ..self }
    }
}

/// How much longer `a` is than `b`, from -1 to 1, given their lengths in characters.
pub fn length_contrast(a: usize, b: usize) -> f64 {
    (a as f64 - b as f64) / (a + b).max(1) as f64
}

/// Counts of votes, from one side's point of view. A vote that is divided between two answers is among the ties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct WinRecord {
    pub wins: usize,
    pub ties: usize,
    pub losses: usize,
}

impl WinRecord {
    pub fn total(self) -> usize {
        self.wins + self.ties + self.losses
    }

    pub(super) fn mirrored(self) -> Self {
        Self { wins: self.losses, losses: self.wins, ..self }
    }
}

impl From<PairOutcome> for WinRecord {
    fn from(outcome: PairOutcome) -> Self {
        match outcome {
            PairOutcome::A => Self { wins: 1, ties: 0, losses: 0 },
            PairOutcome::Tie => Self { wins: 0, ties: 1, losses: 0 },
            PairOutcome::B => Self { wins: 0, ties: 0, losses: 1 },
        }
    }
}

impl Add for WinRecord {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { wins: self.wins + other.wins, ties: self.ties + other.ties, losses: self.losses + other.losses }
    }
}

/// All the comparisons of one item, from the side of `a`.
#[derive(Clone, Copy)]
pub(super) struct Contest {
    pub cluster: usize,
    pub item: usize,
    pub a: usize,
    pub b: usize,
    pub length: f64,
    pub record: WinRecord,
    /// The sum of the comparisons' scores, and the parts of their votes that are ties.
    pub points: f64,
    pub tied: f64,
}

impl Contest {
    pub fn games(&self) -> f64 {
        self.record.total() as f64
    }

    fn mirrored(self) -> Self {
        let points = self.games() - self.points;
        Self { a: self.b, b: self.a, length: -self.length, record: self.record.mirrored(), points, ..self }
    }
}

/// One contest an item. Comparisons are counted as they come, so that they are never all held.
pub(super) fn contests(comparisons: impl Iterator<Item = Comparison>) -> impl Iterator<Item = Contest> {
    let mut comparisons = comparisons.peekable();
    std::iter::from_fn(move || {
        let &Comparison { cluster, item, a, b, length, .. } = comparisons.peek()?;
        let mut contest = Contest { cluster, item, a, b, length, record: WinRecord::default(), points: 0.0, tied: 0.0 };
        while let Some(each) = comparisons.next_if(|each| each.item == contest.item) {
            contest.record = contest.record + each.vote.common_answer().into();
            contest.points += each.score;
            contest.tied += each.vote.share_of(PairOutcome::Tie);
        }
        Some(contest)
    })
}

/// How one side fared. Each item weighs the same in the figures, and its shares add up to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Versus {
    pub items: usize,
    pub record: WinRecord,
    pub wins: Figure,
    pub ties: Figure,
    pub losses: Figure,
}

/// How one system fared against another.
#[derive(Clone, Debug, PartialEq)]
pub struct Meeting {
    pub items: usize,
    pub record: WinRecord,
    pub win_rate: Figure,
}

fn total_record(contests: &[Contest]) -> WinRecord {
    contests.iter().fold(WinRecord::default(), |sum, contest| sum + contest.record)
}

/// The mean over items of the share of their votes that `part` counts.
fn item_rate(contests: &[Contest], part: impl Fn(&Contest) -> f64) -> Figure {
    let share = |contest: &Contest| (contest.cluster, (part(contest) / contest.games()).clamp(0.0, 1.0));
    rate(&contests.iter().map(share).collect::<Vec<_>>())
}

/// How side `a` fared, whichever systems stand there. For human against model, pass the items with
/// one reply of each kind, [mirrored](Comparison::mirrored) where the human's is `b`.
pub fn versus(comparisons: impl Iterator<Item = Comparison>) -> Versus {
    let contests: Vec<Contest> = contests(comparisons).collect();
    let wins = |contest: &Contest| contest.points - contest.tied / 2.0;
    Versus {
        items: contests.len(),
        record: total_record(&contests),
        wins: item_rate(&contests, wins),
        ties: item_rate(&contests, |contest| contest.tied),
        losses: item_rate(&contests, |contest| wins(&contest.mirrored())),
    }
}

/// How system `i` fared against system `j`, under the key `(i, j)`. Two different systems that met
/// are there both ways round.
pub fn head_to_head(comparisons: impl Iterator<Item = Comparison>) -> BTreeMap<(usize, usize), Meeting> {
    let mut pairs = BTreeMap::<_, Vec<_>>::new();
    for contest in contests(comparisons.filter(|each| each.a != each.b)).flat_map(|each| [each, each.mirrored()]) {
        pairs.entry((contest.a, contest.b)).or_default().push(contest);
    }
    let meeting = |contests: &[Contest]| Meeting {
        items: contests.len(),
        record: total_record(contests),
        win_rate: item_rate(contests, |contest| contest.points),
    };
    pairs.into_iter().map(|(pair, contests)| (pair, meeting(&contests))).collect()
}
