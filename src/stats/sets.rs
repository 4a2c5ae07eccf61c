//! Answers that are sets of options: agreement on them, a judge's F1 and overlap, and their variety.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::figure::{Figure, Reason};
use super::jackknife::{COEFFICIENT, PROPORTION, jackknife, ratio};
use super::scale::BOOTSTRAP_SEED;
use super::verdict::PairOutcome;

pub const SHUFFLES: usize = 200;
/// A sum of distances below this is only rounding error.
const NO_DISTANCE: f64 = 1e-6;

/// One rater's options on one item, or a judge's in one order. Functions take these sorted by item, with each cluster's together.
#[derive(Clone, Copy, Debug)]
pub struct ChosenSet {
    pub cluster: usize,
    pub item: usize,
    pub rater: usize,
    /// A bit for each option.
    pub options: u64,
    /// The preference that came with it.
    pub preference: Option<PairOutcome>,
}

impl ChosenSet {
    pub fn has(&self, option: usize) -> bool {
        self.options >> option & 1 == 1
    }
}

pub fn sets_by_item(sets: &[ChosenSet]) -> impl Iterator<Item = &[ChosenSet]> + Clone {
    sets.chunk_by(|x, y| x.item == y.item)
}

/// Two empty sets are the same.
fn jaccard(x: u64, y: u64) -> f64 {
    if x == y { 1.0 } else { f64::from((x & y).count_ones()) / f64::from((x | y).count_ones()) }
}

fn masi_distance(x: u64, y: u64) -> f64 {
    let both = x & y;
    let nesting = match (both == x, both == y) {
        (true, true) => 1.0,
        (true, false) | (false, true) => 2.0 / 3.0,
        (false, false) => 1.0 / 3.0,
    };
    1.0 - jaccard(x, y) * nesting
}

/// Each different set, with how often it comes.
fn tally<'a>(sets: impl Iterator<Item = &'a ChosenSet>) -> BTreeMap<u64, f64> {
    let mut counts = BTreeMap::new();
    sets.for_each(|set| *counts.entry(set.options).or_default() += 1.0);
    counts
}

fn distance_to_all(set: u64, counts: &BTreeMap<u64, f64>) -> f64 {
    counts.iter().map(|(&other, n)| n * masi_distance(set, other)).sum()
}

/// The distances of all ordered pairs.
fn distance_within(counts: &BTreeMap<u64, f64>) -> f64 {
    counts.iter().map(|(&set, n)| n * distance_to_all(set, counts)).sum()
}

/// Krippendorff's alpha with the MASI distance, on the items with two ratings or more.
pub fn alpha_masi(sets: &[ChosenSet]) -> Figure {
    let items: Vec<&[ChosenSet]> = sets_by_item(sets).filter(|item| item.len() >= 2).collect();
    let all = tally(items.iter().copied().flatten());
    let to_all: BTreeMap<u64, f64> = all.keys().map(|&set| (set, distance_to_all(set, &all))).collect();
    let expected: f64 = all.iter().map(|(set, n)| n * to_all[set]).sum();
    // A dialogue's row: its ratings, its observed disagreement, and what the expected one loses without it.
    let rows = items.chunk_by(|x, y| x[0].cluster == y[0].cluster).map(|dialogue| {
        let own = tally(dialogue.iter().copied().flatten());
        let observed = dialogue.iter().map(|item| distance_within(&tally(item.iter())) / (item.len() - 1) as f64);
        let lost = 2.0 * own.iter().map(|(set, n)| n * to_all[set]).sum::<f64>() - distance_within(&own);
        (dialogue[0][0].cluster, [own.values().sum(), observed.sum(), lost])
    });
    let rows: Vec<(usize, [f64; 3])> = rows.collect();
    let all_lost: f64 = rows.iter().map(|(_, [.., lost])| lost).sum();
    let alpha = |sums: &[f64]| match expected - (all_lost - sums[2]) {
        _ if sums[0] == 0.0 => Err(Reason::NoPairableUnits),
        ..NO_DISTANCE => Err(Reason::NoVariation),
        expected => Ok(1.0 - (sums[0] - 1.0) * sums[1] / expected),
    };
    jackknife(rows.into_iter(), 3, COEFFICIENT, add_row, alpha)
}

fn add_row(sums: &mut [f64], row: impl AsRef<[f64]>) {
    sums.iter_mut().zip(row.as_ref()).for_each(|(sum, part)| *sum += part);
}

/// The pairs of answers that are compared on one item. Together they weigh 1.
#[derive(Clone)]
struct Pairs {
    cluster: usize,
    sets: Vec<[u64; 2]>,
}

impl Pairs {
    fn within(item: &[ChosenSet]) -> Option<Self> {
        let sets = item.iter().enumerate().flat_map(|(n, x)| item[..n].iter().map(move |y| [x.options, y.options]));
        (item.len() >= 2).then(|| Self { cluster: item[0].cluster, sets: sets.collect() })
    }

    fn across(people: &[ChosenSet], judge: &[ChosenSet]) -> Self {
        let sets = people.iter().flat_map(|x| judge.iter().map(move |y| [x.options, y.options]));
        Self { cluster: people[0].cluster, sets: sets.collect() }
    }

    /// Twice the options in `mask` that both chose, and the options in it that each chose. F1 is their ratio.
    fn f1_parts(&self, mask: u64) -> [f64; 2] {
        let mean = |part: fn(u64, u64) -> u32| {
            self.sets.iter().map(|[x, y]| f64::from(part(x & mask, y & mask))).sum::<f64>() / self.sets.len() as f64
        };
        [mean(|x, y| 2 * (x & y).count_ones()), mean(|x, y| x.count_ones() + y.count_ones())]
    }
}

#[derive(Clone, Copy)]
pub struct F1 {
    pub micro: Figure,
    /// The mean over the options that anybody chose.
    pub mean_over_options: Figure,
}

impl F1 {
    fn of(options: usize, items: &[Pairs]) -> Self {
        let if_empty = if items.is_empty() { Reason::NoPairableUnits } else { Reason::NothingChosen };
        let by_option = |item: &Pairs| (0..options).flat_map(|option| item.f1_parts(1 << option)).collect::<Vec<_>>();
        let mean = |sums: &[f64]| {
            let scores: Vec<f64> =
                sums.chunks(2).filter(|parts| parts[1] > 0.0).map(|parts| parts[0] / parts[1]).collect();
            if scores.is_empty() { Err(if_empty) } else { Ok(scores.iter().sum::<f64>() / scores.len() as f64) }
        };
        let rows = items.iter().map(|item| (item.cluster, by_option(item)));
        Self {
            micro: ratio(items.iter().map(|item| (item.cluster, item.f1_parts(u64::MAX))), PROPORTION, if_empty),
            mean_over_options: jackknife(rows, 2 * options, PROPORTION, add_row, mean),
        }
    }

    pub fn between_raters(options: usize, people: &[ChosenSet]) -> Self {
        Self::of(options, &Vec::from_iter(sets_by_item(people).filter_map(Pairs::within)))
    }
}

/// The share of an item's pairs of ratings that are the same set, averaged over items.
pub fn same_sets(people: &[ChosenSet]) -> Figure {
    let rows = sets_by_item(people).filter_map(Pairs::within).map(|item| {
        (item.cluster, [item.sets.iter().filter(|[x, y]| x == y).count() as f64 / item.sets.len() as f64, 1.0])
    });
    ratio(rows, PROPORTION, Reason::NoPairableUnits)
}

/// The people's and a judge's sets on each item that both answered.
pub struct JudgedSets<'a>(Vec<(&'a [ChosenSet], &'a [ChosenSet])>);

/// The mean Jaccard index of a judge's set and a rater's, and what it is when the judge's sets go to other items.
pub struct Overlap {
    pub found: Figure,
    pub by_chance: Figure,
}

impl<'a> JudgedSets<'a> {
    pub fn new(people: &'a [ChosenSet], judge: &'a [ChosenSet]) -> Self {
        let judged: BTreeMap<usize, &[ChosenSet]> = sets_by_item(judge).map(|item| (item[0].item, item)).collect();
        Self(sets_by_item(people).filter_map(|item| Some((item, *judged.get(&item[0].item)?))).collect())
    }

    pub fn items(&self) -> usize {
        self.0.len()
    }

    /// Each item with two ratings or more: its pairs with the judge, and those among the raters.
    fn matched(&self) -> impl Iterator<Item = [Pairs; 2]> + Clone {
        self.0.iter().filter_map(|(people, judge)| Some([Pairs::across(people, judge), Pairs::within(people)?]))
    }

    pub fn matched_items(&self) -> usize {
        self.0.iter().filter(|(people, _)| people.len() >= 2).count()
    }

    /// Against each rater in turn.
    pub fn f1(&self, options: usize) -> F1 {
        F1::of(options, &Vec::from_iter(self.0.iter().map(|(people, judge)| Pairs::across(people, judge))))
    }

    pub fn raters_f1(&self, options: usize) -> F1 {
        F1::of(options, &Vec::from_iter(self.matched().map(|[_, raters]| raters)))
    }

    /// The judge's micro F1 less the raters' own, both on the items with two ratings or more.
    pub fn f1_gap(&self) -> Figure {
        let rows = self.matched().map(|both| (both[0].cluster, both.map(|pairs| pairs.f1_parts(u64::MAX)).concat()));
        let gap = |sums: &[f64]| match sums[3] {
            _ if self.matched_items() == 0 => Err(Reason::NoPairableUnits),
            ..=0.0 => Err(Reason::NothingChosen),
            _ => Ok(sums[0] / sums[1] - sums[2] / sums[3]),
        };
        jackknife(rows, 4, COEFFICIENT, add_row, gap)
    }

    pub fn overlap(&self) -> Overlap {
        self.overlap_of(|_, _| true)
    }

    /// Of the votes on which the two have the same preference.
    pub fn overlap_where_agreed(&self) -> Overlap {
        self.overlap_of(|rater, judge| rater.preference.is_some() && rater.preference == judge.preference)
    }

    fn overlap_of(&self, counts: fn(&ChosenSet, &ChosenSet) -> bool) -> Overlap {
        // For each item, each rater's set with the order of the judge that it meets.
        let meetings = self.0.iter().map(|&(people, judge)| {
            let met = people.iter().flat_map(|rater| (0..judge.len()).map(move |order| (rater, order)));
            (Vec::from_iter(met.filter(|&(rater, order)| counts(rater, &judge[order]))), judge)
        });
        let (meetings, mut judge): (Vec<_>, Vec<_>) = meetings.filter(|(met, _)| !met.is_empty()).unzip();
        let mean = |met: &[(&ChosenSet, usize)], sets: &[ChosenSet]| {
            let each = met.iter().map(|(rater, order)| jaccard(rater.options, sets[order % sets.len()].options));
            each.sum::<f64>() / met.len() as f64
        };
        let rows = meetings.iter().zip(&judge).map(|(met, sets)| (sets[0].cluster, [mean(met, sets), 1.0]));
        let found = ratio(rows, PROPORTION, Reason::NoData);
        let mut dice = ChaCha8Rng::seed_from_u64(BOOTSTRAP_SEED);
        let shuffled = (0..SHUFFLES).map(|_| {
            judge.shuffle(&mut dice);
            meetings.iter().zip(&judge).map(|(met, sets)| mean(met, sets)).sum::<f64>() / meetings.len() as f64
        });
        let by_chance = shuffled.sum::<f64>() / SHUFFLES as f64;
        Overlap { found, by_chance: found.result().map(|_| by_chance).into() }
    }
}

/// How many options an answer has on average, and how many equally common options would be as varied: one over the sum
/// of their squared shares. Each item weighs the same.
pub fn number_and_variety(options: usize, sets: &[ChosenSet]) -> [Figure; 2] {
    let rows = sets_by_item(sets).map(|item| {
        let share = |option| item.iter().filter(|set| set.has(option)).count() as f64 / item.len() as f64;
        (item[0].cluster, Vec::from_iter((0..options).map(share)))
    });
    let variety = |sums: &[f64]| match sums.iter().sum::<f64>() {
        ..=0.0 => Err(Reason::NothingChosen),
        total => Ok(total.powi(2) / sums.iter().map(|sum| sum * sum).sum::<f64>()),
    };
    let numbers = rows.clone().map(|(cluster, shares)| (cluster, [shares.iter().sum(), 1.0]));
    [
        ratio(numbers, 0.0..=options as f64, Reason::NoData),
        jackknife(rows, options, 1.0..=options as f64, add_row, variety),
    ]
}
