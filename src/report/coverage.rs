//! What was planned and what was rated. Skips that fall on some kinds of item would otherwise not show.

use std::collections::BTreeMap;

use serde::Serialize;

use super::data::{Data, Item};
use super::selection::View;

#[derive(Default, Serialize)]
pub struct Coverage {
    pub all: CoverageCounts,
    pub tags: BTreeMap<String, BTreeMap<String, CoverageCounts>>,
    pub systems: BTreeMap<String, CoverageCounts>,
    /// Raters who opted out of each topic, in the whole study.
    pub opt_outs: BTreeMap<String, i64>,
    /// Dialogues that share their cluster with an earlier one, as variants do with their original.
    pub variants: usize,
    /// The most items for people that one dialogue has.
    #[serde(skip)]
    pub most_of_a_dialogue: usize,
}

/// How far a set of items has been rated. `k` is the number of ratings that each item takes.
#[derive(Default, Serialize)]
pub struct CoverageCounts {
    /// Items meant for people, retired ones included.
    pub planned: usize,
    pub rated: usize,
    pub under_k: usize,
    pub over_k: usize,
    pub skips: usize,
    pub retired: usize,
    /// Items outside the human sample.
    pub judges_only: usize,
}

impl Coverage {
    pub fn new(data: &Data, view: &View) -> Self {
        let mut ratings = vec![0; data.items.len()];
        for row in data.ratings.iter().filter(|row| view.has_rating(data, row)) {
            ratings[row.item()] += 1;
        }
        let k = usize::from(data.definition.ratings_per_item);
        let mut coverage = Self { opt_outs: data.opt_outs.iter().cloned().collect(), ..Self::default() };
        let clusters: Vec<usize> =
            data.dialogues.iter().zip(&view.dialogues).filter(|(_, kept)| **kept).map(|(own, _)| own.cluster).collect();
        coverage.variants = clusters.len() - clusters.chunk_by(usize::eq).count();
        let selected =
            data.items.chunk_by(|x, y| x.dialogue == y.dialogue).filter(|items| view.dialogues[items[0].dialogue]);
        let for_people = selected.map(|items| items.iter().filter(|item| !item.judges_only && !item.retired).count());
        coverage.most_of_a_dialogue = for_people.max().unwrap_or(0);
        for (n, item) in data.items.iter().enumerate().filter(|&(n, _)| view.has_item(data, n)) {
            let skips = data.skips.get(&n).into_iter().flatten().filter(|group| view.has_group(group)).count();
            let add = |counts: &mut CoverageCounts| counts.add(item, ratings[n], skips, k);
            add(&mut coverage.all);
            for (tag, value) in data.dialogues[item.dialogue].tags.iter() {
                add(coverage.tags.entry(tag.clone()).or_default().entry(value.clone()).or_default());
            }
            for system in item.systems() {
                add(coverage.systems.entry(data.systems[system].name.clone()).or_default());
            }
        }
        coverage
    }
}

impl CoverageCounts {
    fn add(&mut self, item: &Item, ratings: usize, skips: usize, k: usize) {
        let k = if item.rated_once { 1 } else { k };
        self.planned += usize::from(!item.judges_only);
        self.judges_only += usize::from(item.judges_only);
        self.rated += usize::from(ratings > 0);
        self.under_k += usize::from(!item.judges_only && !item.retired && ratings < k);
        self.over_k += usize::from(ratings > k);
        self.skips += skips;
        self.retired += usize::from(item.retired);
    }
}
