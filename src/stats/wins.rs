//! Comparisons between two replies, and the records and win rates that they add up to.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::ops::Add;

use serde::Serialize;

use super::figure::Figure;
use super::means::rate;
use super::verdict::PairOutcome;

/// One rater's answer on one item, or a judge's one answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Comparison {
    pub cluster: usize,
    pub item: usize,
    /// The system that wrote reply `a`, numbered from 0.
    pub a: usize,
    /// The system that wrote reply `b`.
    pub b: usize,
    pub outcome: PairOutcome,
    /// The item's [`length_contrast`].
    pub length: f64,
}

impl Comparison {
    /// The same comparison with `a` and `b` exchanged.
    pub fn mirrored(self) -> Self {
        Self { a: self.b, b: self.a, outcome: self.outcome.mirrored(), length: -self.length, ..self }
    }
}

/// How much longer `a` is than `b`, from -1 to 1, given their lengths in characters.
pub fn length_contrast(a: usize, b: usize) -> f64 {
    (a as f64 - b as f64) / (a + b).max(1) as f64
}

/// Counts of answers, from one side's point of view.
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

    pub(super) fn points(self) -> f64 {
        self.wins as f64 + self.ties as f64 / 2.0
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
}

/// One contest an item, sorted by cluster. An item's comparisons mostly come together, and are
/// counted as they come, so that they are never all held.
pub(super) fn contests(comparisons: impl IntoIterator<Item = impl Borrow<Comparison>>) -> Vec<Contest> {
    let key = |each: &Contest| (each.cluster, each.item, each.a, each.b);
    let mut contests: Vec<Contest> = Vec::new();
    for each in comparisons {
        let &Comparison { cluster, item, a, b, length, outcome } = each.borrow();
        let next = Contest { cluster, item, a, b, length, record: outcome.into() };
        match contests.last_mut() {
            Some(last) if key(last) == key(&next) => last.record = last.record + next.record,
            _ => contests.push(next),
        }
    }
    contests.sort_by_key(key);
    contests.dedup_by(|later, kept| {
        let same = key(later) == key(kept);
        if same {
            kept.record = kept.record + later.record;
        }
        same
    });
    contests
}

/// How one side fared. In the figures each item weighs the same, so the three shares add up to 1
/// and `win_rate` is `wins` plus half of `ties`.
#[derive(Clone, Debug, PartialEq)]
pub struct Versus {
    pub items: usize,
    pub record: WinRecord,
    pub wins: Figure,
    pub ties: Figure,
    pub losses: Figure,
    pub win_rate: Figure,
}

impl Versus {
    /// From `(cluster, an item's record)`, sorted by cluster.
    fn new(items: &[(usize, WinRecord)]) -> Self {
        Self {
            items: items.len(),
            record: total_record(items),
            wins: item_rate(items, |record| record.wins as f64),
            ties: item_rate(items, |record| record.ties as f64),
            losses: item_rate(items, |record| record.losses as f64),
            win_rate: item_rate(items, WinRecord::points),
        }
    }
}

pub(super) fn total_record(items: &[(usize, WinRecord)]) -> WinRecord {
    items.iter().fold(WinRecord::default(), |sum, &(_, record)| sum + record)
}

/// The mean over items of the share of their answers that `part` counts.
pub(super) fn item_rate(items: &[(usize, WinRecord)], part: impl Fn(WinRecord) -> f64) -> Figure {
    let rows: Vec<_> = items.iter().map(|&(cluster, record)| (cluster, part(record) / record.total() as f64)).collect();
    rate(&rows)
}

/// How side `a` fared, whichever systems stand there. For human against model, pass the items with
/// one reply of each kind, [mirrored](Comparison::mirrored) where the human's is `b`.
pub fn versus(comparisons: impl IntoIterator<Item = impl Borrow<Comparison>>) -> Versus {
    let contests = contests(comparisons);
    let items: Vec<_> = contests.iter().map(|contest| (contest.cluster, contest.record)).collect();
    Versus::new(&items)
}

/// How system `i` fared against system `j`, under the key `(i, j)`. Two different systems that met
/// are there both ways round.
pub fn head_to_head(
    comparisons: impl IntoIterator<Item = impl Borrow<Comparison>>,
) -> BTreeMap<(usize, usize), Versus> {
    let mut pairs = BTreeMap::<_, Vec<_>>::new();
    let between_systems = comparisons.into_iter().filter(|each| each.borrow().a != each.borrow().b);
    for Contest { cluster, a, b, record, .. } in contests(between_systems) {
        pairs.entry((a, b)).or_default().push((cluster, record));
        pairs.entry((b, a)).or_default().push((cluster, record.mirrored()));
    }
    pairs.into_iter().map(|(pair, items)| (pair, Versus::new(&items))).collect()
}
