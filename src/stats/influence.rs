//! What each rating adds to some sums, totalled by dialogue, by rater, and by both.
//!
//! A score is a weighted sum of these columns, to first order. Its variances follow from the totals alone, so the
//! ratings are read once however many scores and differences are asked for.

use std::collections::BTreeMap;

use super::matrix::Matrix;

/// What one rating adds to `N` of the columns.
#[derive(Clone, Copy)]
pub(super) struct Contribution<const N: usize> {
    pub cluster: usize,
    pub rater: usize,
    pub amounts: [(usize, f64); N],
}

/// Columns with their weights.
pub(super) type Levers = [(usize, f64)];

/// One rater's share of a sum.
#[derive(Clone, Copy, Default)]
pub(super) struct RaterPart {
    pub amount: f64,
    /// Their ratings behind it, or a multiple of that which is the same for every rater.
    pub ratings: f64,
}

pub(super) struct Influences {
    /// The dialogues, ascending.
    clusters: Vec<usize>,
    /// For each column, its total in each dialogue that adds to it. A dialogue is its place in `clusters`.
    by_dialogue: Vec<Vec<(usize, f64)>>,
    /// For each rater, their part of each column.
    by_rater: BTreeMap<usize, Vec<RaterPart>>,
    /// The sum over cells of the product of two columns' totals. A cell is one rater in one dialogue.
    cell_products: Matrix,
    /// The lower and the higher column of each rating that adds to two, with its rater. Sorted.
    meetings: Vec<([u32; 2], usize)>,
}

/// Totals by column, of which few are in use at a time.
struct SparseSums {
    sums: Vec<Option<f64>>,
    used: Vec<usize>,
}

impl SparseSums {
    fn new(columns: usize) -> Self {
        Self { sums: vec![None; columns], used: Vec::new() }
    }

    fn add(&mut self, column: usize, amount: f64) {
        *self.sums[column].get_or_insert_with(|| {
            self.used.push(column);
            0.0
        }) += amount;
    }

    fn drain(&mut self) -> impl Iterator<Item = (usize, f64)> {
        self.used.drain(..).filter_map(|column| Some((column, self.sums[column].take()?)))
    }
}

impl Influences {
    /// From contributions whose clusters ascend.
    pub fn new<const N: usize>(columns: usize, contributions: impl Iterator<Item = Contribution<N>>) -> Self {
        let mut influences = Self {
            clusters: Vec::new(),
            by_dialogue: vec![Vec::new(); columns],
            by_rater: BTreeMap::new(),
            cell_products: Matrix::filled(columns, 0.0),
            meetings: Vec::new(),
        };
        let mut contributions = contributions.peekable();
        let mut dialogue = Vec::new();
        while let Some(contribution) = contributions.next() {
            dialogue.push(contribution);
            if contributions.peek().is_none_or(|next| next.cluster != contribution.cluster) {
                influences.add_dialogue(&mut dialogue);
                dialogue.clear();
            }
        }
        influences
    }

    /// Notes which ratings are behind two columns, so that a difference of the two counts them once.
    pub fn with_meetings(mut self, meetings: impl Iterator<Item = ([usize; 2], usize)>) -> Self {
        self.meetings = meetings.map(|(columns, rater)| (ordered(columns), rater)).collect();
        self.meetings.sort_unstable();
        self
    }

    fn add_dialogue<const N: usize>(&mut self, contributions: &mut [Contribution<N>]) {
        debug_assert!(self.clusters.last().is_none_or(|last| *last < contributions[0].cluster));
        let columns = self.by_dialogue.len();
        let mut in_dialogue = SparseSums::new(columns);
        let mut in_cell = SparseSums::new(columns);
        let mut totals = Vec::new();
        contributions.sort_by_key(|each| each.rater);
        for cell in contributions.chunk_by(|x, y| x.rater == y.rater) {
            let parts = self.by_rater.entry(cell[0].rater).or_insert_with(|| vec![RaterPart::default(); columns]);
            for (column, amount) in cell.iter().flat_map(|each| each.amounts) {
                in_cell.add(column, amount);
                parts[column].ratings += 1.0;
            }
            totals.clear();
            totals.extend(in_cell.drain());
            for &(column, total) in &totals {
                parts[column].amount += total;
                in_dialogue.add(column, total);
                let products = &mut self.cell_products[column];
                totals.iter().for_each(|&(other, others_total)| products[other] += total * others_total);
            }
        }
        for (column, total) in in_dialogue.drain() {
            self.by_dialogue[column].push((self.clusters.len(), total));
        }
        self.clusters.push(contributions[0].cluster);
    }

    /// How many dialogues add to a column.
    pub fn dialogues_of(&self, column: usize) -> usize {
        self.by_dialogue[column].len()
    }

    /// The weighted sum in each dialogue that adds to it, by ascending cluster.
    pub fn by_dialogue(&self, levers: &Levers) -> Vec<(usize, f64)> {
        let mut sums = vec![None; self.clusters.len()];
        for &(column, lever) in levers {
            for &(place, total) in &self.by_dialogue[column] {
                *sums[place].get_or_insert(0.0) += lever * total;
            }
        }
        self.clusters.iter().zip(sums).filter_map(|(&cluster, sum)| Some((cluster, sum?))).collect()
    }

    /// The weighted sum of each rater who adds to it.
    pub fn by_rater(&self, levers: &Levers) -> BTreeMap<usize, RaterPart> {
        let parts = self.by_rater.iter().map(|(&rater, parts)| {
            let amount = levers.iter().map(|&(column, lever)| lever * parts[column].amount).sum();
            let ratings = levers.iter().map(|&(column, _)| parts[column].ratings).sum();
            (rater, RaterPart { amount, ratings })
        });
        parts.filter(|(_, part)| part.ratings > 0.0).collect()
    }

    /// The sum over cells of the product of two weighted sums.
    pub fn cell_product(&self, first: &Levers, second: &Levers) -> f64 {
        let with_second =
            |products: &[f64]| second.iter().map(|&(column, lever)| lever * products[column]).sum::<f64>();
        first.iter().map(|&(column, lever)| lever * with_second(&self.cell_products[column])).sum()
    }

    /// The rater of each rating that is behind both of these columns.
    pub fn raters_behind_both(&self, columns: [usize; 2]) -> impl Iterator<Item = usize> {
        let columns = ordered(columns);
        let start = self.meetings.partition_point(|(met, _)| *met < columns);
        self.meetings[start..].iter().take_while(move |(met, _)| *met == columns).map(|(_, rater)| *rater)
    }
}

fn ordered([first, second]: [usize; 2]) -> [u32; 2] {
    [first.min(second) as u32, first.max(second) as u32]
}
