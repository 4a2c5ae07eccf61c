//! Drawing some of the files' dialogues, by the study's seed and their ids alone.
//!
//! So the order of the rows does not matter, and a larger sample holds every smaller one.

use std::collections::{BTreeMap, HashSet};

use crate::base::problems::Place;
use crate::import::records::Entry;
use crate::study::sampling;

pub struct DialogueSample {
    seed: u32,
    size: usize,
    /// The rows of the dialogues with the lowest draws so far, each with its number among all rows.
    kept: BTreeMap<u64, Vec<(u64, Place, Entry)>>,
    draws: HashSet<u64>,
    rows: u64,
}

impl DialogueSample {
    pub fn new(seed: u32, size: usize) -> Self {
        Self { seed, size, kept: BTreeMap::new(), draws: HashSet::new(), rows: 0 }
    }

    pub fn offer(&mut self, place: Place, entry: Entry) {
        let draw = sampling::draw(self.seed, "sample", &entry.record.id);
        self.draws.insert(draw);
        self.rows += 1;
        self.kept.entry(draw).or_default().push((self.rows, place, entry));
        if self.kept.len() > self.size {
            self.kept.pop_last();
        }
    }

    /// How many dialogues there were to draw from.
    pub fn offered(&self) -> u64 {
        self.draws.len() as u64
    }

    /// The rows of those that were drawn, in the order of the files.
    pub fn into_rows(self) -> impl Iterator<Item = (Place, Entry)> {
        let mut rows: Vec<_> = self.kept.into_values().flatten().collect();
        rows.sort_by_key(|(number, ..)| *number);
        rows.into_iter().map(|(_, place, entry)| (place, entry))
    }
}
