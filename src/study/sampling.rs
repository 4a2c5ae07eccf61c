//! Seeded draws, and further items for people where a system has too few.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};

use sha2::{Digest, Sha256};

/// A system is short of items if it has under this share of what the others have.
const ENOUGH: f64 = 0.75;
const BLOCK: u64 = 10;

/// A number that only the study's seed, the purpose and the name decide.
pub fn draw(seed: u32, purpose: &str, name: &str) -> u64 {
    let hash =
        Sha256::new().chain_update(seed.to_be_bytes()).chain_update(purpose).chain_update([0]).chain_update(name);
    hash.finalize().iter().take(8).fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Whether people rate the dialogue that comes at this place in the study, when they are to rate this share. Each block of
/// dialogues is shuffled and gives its share, so the count is close to it at any size and the files' order does not matter.
pub fn is_for_people(seed: u32, place: u64, share: f64) -> bool {
    let start = place - place % BLOCK;
    let lot = |place: u64| draw(seed, "dialogue", &place.to_string());
    let own = lot(place);
    let shuffled = start + (start..start + BLOCK).filter(|&other| lot(other) < own).count() as u64;
    let offset = draw(seed, "dialogues", "") as f64 / u64::MAX as f64;
    let due = |dialogues: u64| (dialogues as f64 * share + offset).floor();
    due(shuffled + 1) > due(shuffled)
}

/// How often people meet one system.
#[derive(Clone, Copy, Default)]
pub struct Exposure {
    /// Its items that people rate, and those that they do not.
    pub items: u64,
    pub undrawn: u64,
    /// The dialogues in which it has either.
    pub dialogues: u64,
    /// The pairing sets it against every other system, so it is no measure for them.
    pub is_anchor: bool,
}

impl Exposure {
    fn rate(&self) -> f64 {
        self.items as f64 / self.dialogues.max(1) as f64
    }

    /// The items that it would have at this rate a dialogue. Every system needs one.
    fn due(&self, rate: f64) -> f64 {
        (rate * self.dialogues as f64).round().max(1.0)
    }
}

/// The middle one of the items a dialogue that the rated systems have, other than those left out.
fn usual_rate(systems: &[Exposure], is_left_out: impl Fn(usize) -> bool) -> f64 {
    let counts = |(n, system): &(usize, &Exposure)| system.items > 0 && !system.is_anchor && !is_left_out(*n);
    let mut rates: Vec<f64> = systems.iter().enumerate().filter(counts).map(|(_, system)| system.rate()).collect();
    rates.sort_by(f64::total_cmp);
    rates.get(rates.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
}

/// The systems that people rate far less than the others, and that have items left to draw.
pub fn short_systems(systems: &[Exposure]) -> Vec<usize> {
    let is_short = |&n: &usize| {
        let system = &systems[n];
        let due = system.due(usual_rate(systems, |other| other == n));
        // One item more or less is what any balanced sample leaves.
        system.items == 0 || (system.items as f64) < (ENOUGH * due).min(due - 1.0)
    };
    (0..systems.len()).filter(|&n| systems[n].undrawn > 0).filter(is_short).collect()
}

/// A live study item, by the numbers of its dialogue and its systems.
#[derive(Clone, Copy)]
pub struct Drawable {
    pub dialogue: usize,
    /// The same system twice for a single reply.
    pub systems: [usize; 2],
    pub for_people: bool,
    /// Its [`draw`], which breaks ties.
    pub lot: u64,
}

impl Drawable {
    fn each_system(self) -> impl Iterator<Item = usize> {
        self.systems.into_iter().take(if self.systems[0] == self.systems[1] { 1 } else { 2 })
    }

    fn meeting(&self) -> [usize; 2] {
        [self.systems[0].min(self.systems[1]), self.systems[0].max(self.systems[1])]
    }
}

/// Draws items for people, and keeps the systems and their meetings as even as it can.
pub struct Draw {
    items: Vec<Drawable>,
    /// Each dialogue's items.
    dialogues: BTreeMap<usize, Vec<usize>>,
    systems: Vec<Exposure>,
    meetings: HashMap<[usize; 2], u64>,
    /// The items drawn so far, by their places in the list that was given.
    pub drawn: Vec<usize>,
}

impl Draw {
    pub fn new(items: Vec<Drawable>, systems: usize, anchor: Option<usize>) -> Self {
        let systems = (0..systems).map(|n| Exposure { is_anchor: Some(n) == anchor, ..Exposure::default() }).collect();
        let mut draw = Self { items, dialogues: BTreeMap::new(), systems, meetings: HashMap::new(), drawn: Vec::new() };
        for (n, item) in draw.items.iter().enumerate() {
            draw.dialogues.entry(item.dialogue).or_default().push(n);
            *draw.meetings.entry(item.meeting()).or_default() += u64::from(item.for_people);
            for system in item.each_system() {
                draw.systems[system].items += u64::from(item.for_people);
                draw.systems[system].undrawn += u64::from(!item.for_people);
            }
        }
        for items in draw.dialogues.values() {
            let mut present: Vec<usize> = items.iter().flat_map(|&n| draw.items[n].each_system()).collect();
            present.sort_unstable();
            present.dedup();
            present.into_iter().for_each(|system| draw.systems[system].dialogues += 1);
        }
        draw
    }

    /// Brings each dialogue to this many items for people, as far as it has them.
    pub fn fill_dialogues(&mut self, size: usize) {
        for dialogue in Vec::from_iter(self.dialogues.keys().copied()) {
            let has = self.dialogues[&dialogue].iter().filter(|&&n| self.items[n].for_people).count();
            for _ in has..size {
                if !self.take_best(dialogue, None) {
                    break;
                }
            }
        }
    }

    /// Gives each system that is short as many items a dialogue as the others have, spread evenly over its dialogues.
    pub fn even_out(&mut self) {
        let short = short_systems(&self.systems);
        let mut queues: Vec<_> = short.iter().map(|&system| (system, self.dialogues_to_draw_from(system))).collect();
        loop {
            let rate = usual_rate(&self.systems, |system| short.contains(&system));
            let systems = &self.systems;
            let wanting = queues
                .iter_mut()
                .filter(|(n, queue)| (systems[*n].items as f64) < systems[*n].due(rate) && !queue.is_empty());
            let Some((system, queue)) = wanting.min_by(|x, y| systems[x.0].rate().total_cmp(&systems[y.0].rate()))
            else {
                return;
            };
            if let Some(Reverse((has, lot, dialogue))) = queue.pop()
                && self.take_best(dialogue, Some(*system))
            {
                queue.push(Reverse((has + 1, lot, dialogue)));
            }
        }
    }

    /// The system's dialogues, each with how many of its items people rate there and a lot. The fewest come first.
    fn dialogues_to_draw_from(&self, system: usize) -> BinaryHeap<Reverse<(usize, u64, usize)>> {
        let entry = |(&dialogue, items): (&usize, &Vec<usize>)| {
            let mut own =
                items.iter().map(|&n| &self.items[n]).filter(|item| item.systems.contains(&system)).peekable();
            let lot = own.peek()?.lot;
            Some(Reverse((own.filter(|item| item.for_people).count(), lot, dialogue)))
        };
        self.dialogues.iter().filter_map(entry).collect()
    }

    /// Draws the dialogue's item whose systems are rated least, among those `with` a system. Returns whether it had one.
    fn take_best(&mut self, dialogue: usize, with: Option<usize>) -> bool {
        let is_candidate =
            |&n: &usize| !self.items[n].for_people && with.is_none_or(|own| self.items[n].systems.contains(&own));
        let load = |&n: &usize| {
            let item = &self.items[n];
            (
                item.systems.iter().map(|&system| self.systems[system].items).sum::<u64>(),
                self.meetings[&item.meeting()],
                item.lot,
            )
        };
        let Some(best) = self.dialogues[&dialogue].iter().copied().filter(is_candidate).min_by_key(load) else {
            return false;
        };
        self.items[best].for_people = true;
        *self.meetings.entry(self.items[best].meeting()).or_default() += 1;
        for system in self.items[best].each_system() {
            self.systems[system].items += 1;
            self.systems[system].undrawn -= 1;
        }
        self.drawn.push(best);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 60 dialogues. People rate `size` items of each among the `early` systems, and none of the `late` ones.
    fn study(early: usize, late: usize, size: usize, anchor: Option<usize>) -> Draw {
        let items = |systems: std::ops::Range<usize>| {
            let pairs = systems.flat_map(|b| (0..b).map(move |a| [a, b]));
            let pairs: Vec<_> = pairs.filter(|pair| anchor.is_none_or(|anchor| pair.contains(&anchor))).collect();
            let item = |dialogue, systems| Drawable {
                dialogue,
                systems,
                for_people: false,
                lot: draw(1, "", &format!("{dialogue}{systems:?}")),
            };
            (0..60).flat_map(|dialogue| pairs.iter().map(move |&systems| item(dialogue, systems))).collect::<Vec<_>>()
        };
        let mut first = Draw::new(items(0..early), early, anchor);
        first.fill_dialogues(size);
        assert_eq!((first.drawn.len(), short_systems(&first.systems)), (60 * size, vec![]));
        Draw::new([first.items, items(early..early + late)].concat(), early + late, anchor)
    }

    #[test]
    fn late_systems_end_with_as_many_items_as_the_others_and_a_second_draw_adds_none() {
        for (early, late, size) in [(6, 1, 3), (6, 1, 1), (2, 3, 1), (4, 2, 4)] {
            let mut draw = study(early, late, size, None);
            assert_eq!(short_systems(&draw.systems), Vec::from_iter(early..early + late));
            draw.even_out();
            let items: Vec<u64> = draw.systems.iter().map(|system| system.items).collect();
            assert!(items.iter().max().unwrap() - items.iter().min().unwrap() <= 3, "{items:?}");
            let drawn = draw.drawn.len();
            draw.even_out();
            assert_eq!(draw.drawn.len(), drawn);
        }
    }

    #[test]
    fn each_dialogue_has_the_same_chance_and_their_count_is_the_share() {
        let drawn = |seed| Vec::from_iter((0..60).filter(|&place| is_for_people(seed, place, 1.0 / 3.0)));
        assert!((0..900).all(|seed| drawn(seed).len() == 20));
        let times = |place| (0..900).filter(|&seed| is_for_people(seed, place, 1.0 / 3.0)).count();
        assert!((0..12).map(times).all(|times| (250..350).contains(&times)));
    }

    #[test]
    fn the_draw_is_spread_over_the_dialogues() {
        let mut draw = study(6, 1, 3, None);
        draw.even_out();
        let in_each =
            (0..60).map(|dialogue| draw.drawn.iter().filter(|&&n| draw.items[n].dialogue == dialogue).count());
        assert!(in_each.into_iter().all(|items| (1..=2).contains(&items)));
    }

    #[test]
    fn the_system_that_all_are_set_against_is_no_measure() {
        let mut draw = study(3, 1, 1, Some(0));
        draw.even_out();
        assert_eq!(draw.systems.iter().map(|system| system.items).collect::<Vec<_>>(), [90, 30, 30, 30]);
    }
}
