//! The rules that make items of a dialogue's replies, and the balanced sampling of them.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::ItemShape;
use crate::base::prose::quoted;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Pairing {
    /// Every two replies of different systems.
    All,
    /// This system's replies against every other system's.
    Against(String),
    /// This many pairs a dialogue.
    Sample(usize),
    /// Each reply alone.
    Single,
    /// The dialogue alone, with none of its replies.
    Dialogue,
}

/// A possible item, as indexes into a dialogue's replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Candidate {
    pub a: usize,
    pub b: Option<usize>,
}

impl Candidate {
    /// The same for both orders of a pair.
    pub fn unordered(self) -> Self {
        match self.b {
            Some(b) if b < self.a => Self { a: b, b: Some(self.a) },
            _ => self,
        }
    }
}

impl Pairing {
    pub fn makes(&self) -> ItemShape {
        match self {
            Self::All | Self::Against(_) | Self::Sample(_) => ItemShape::Pair,
            Self::Single => ItemShape::Single,
            Self::Dialogue => ItemShape::Dialogue,
        }
    }

    /// Whether this is the system that every other is set against.
    pub fn is_against(&self, system: &str) -> bool {
        matches!(self, Self::Against(anchor) if anchor == system)
    }

    /// What the rule allows, given each reply's system and before any sampling. `a` is the earlier reply.
    pub fn candidates(&self, systems: &[&str]) -> Vec<Candidate> {
        let replies = 0..systems.len();
        if *self == Self::Single {
            return replies.map(|a| Candidate { a, b: None }).collect();
        }
        let allowed = |a: &str, b: &str| match self {
            Self::Against(system) => (a == system) != (b == system),
            Self::Dialogue => false,
            _ => a != b,
        };
        replies
            .flat_map(|a| (a + 1..systems.len()).map(move |b| (a, b)))
            .filter(|&(a, b)| allowed(systems[a], systems[b]))
            .map(|(a, b)| Candidate { a, b: Some(b) })
            .collect()
    }

    /// How many items it makes of a new dialogue whose replies are by these systems.
    pub fn count(&self, systems: &[&str]) -> usize {
        let candidates = self.candidates(systems).len();
        match self {
            Self::Sample(most) => candidates.min(*most),
            Self::Dialogue => 1,
            _ => candidates,
        }
    }
}

/// Picks items so that, across dialogues, each system and each pair of systems is met about
/// equally often, and a system's several replies take turns.
#[derive(Default)]
pub struct Sampler {
    numbers: HashMap<String, usize>,
    systems: Vec<u64>,
    meetings: HashMap<(usize, usize), u64>,
}

impl Sampler {
    fn number(&mut self, system: &str) -> usize {
        if let Some(&known) = self.numbers.get(system) {
            return known;
        }
        self.numbers.insert(system.to_owned(), self.systems.len());
        self.systems.push(0);
        self.systems.len() - 1
    }

    /// Takes account of items that exist already.
    pub fn note(&mut self, a: &str, b: Option<&str>, items: u64) {
        let a = self.number(a);
        let b = b.map(|b| self.number(b));
        self.add(a, b, items);
    }

    fn add(&mut self, a: usize, b: Option<usize>, items: u64) {
        self.systems[a] += items;
        if let Some(b) = b {
            self.systems[b] += items;
            *self.meetings.entry((a.min(b), a.max(b))).or_default() += items;
        }
    }

    /// Up to `wanted` of the candidates, in their given order. Ties are broken by a generator
    /// seeded from the study's seed and the dialogue's id.
    pub fn pick(
        &mut self,
        seed: u32,
        dialogue: &str,
        systems: &[&str],
        candidates: &[Candidate],
        wanted: usize,
    ) -> Vec<Candidate> {
        let numbers: Vec<usize> = systems.iter().map(|system| self.number(system)).collect();
        if wanted >= candidates.len() {
            for c in candidates {
                self.add(numbers[c.a], c.b.map(|b| numbers[b]), 1);
            }
            return candidates.to_vec();
        }
        let key = Sha256::new().chain_update(seed.to_be_bytes()).chain_update(dialogue).finalize();
        let mut left: Vec<usize> = (0..candidates.len()).collect();
        left.shuffle(&mut ChaCha8Rng::from_seed(key.into()));
        let mut picked = vec![false; candidates.len()];
        let mut uses = vec![0_u64; systems.len()];
        for _ in 0..wanted {
            let load = |&index: &usize| {
                let Candidate { a, b } = candidates[index];
                let b = b.unwrap_or(a);
                let x = numbers[a];
                let y = numbers[b];
                let met = self.meetings.get(&(x.min(y), x.max(y))).copied().unwrap_or(0);
                (self.systems[x] + self.systems[y], met, uses[a] + uses[b])
            };
            let Some(place) = (0..left.len()).min_by_key(|&place| load(&left[place])) else { break };
            let index = left.swap_remove(place);
            let Candidate { a, b } = candidates[index];
            self.add(numbers[a], b.map(|b| numbers[b]), 1);
            uses[a] += 1;
            uses[b.unwrap_or(a)] += 1;
            picked[index] = true;
        }
        candidates.iter().zip(picked).filter_map(|(&candidate, picked)| picked.then_some(candidate)).collect()
    }
}

impl FromStr for Pairing {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let rule = match text.trim().split_once(':') {
            None if text.trim() == "all" => Some(Self::All),
            None if text.trim() == "single" => Some(Self::Single),
            None if text.trim() == "none" => Some(Self::Dialogue),
            Some(("against", system)) if !system.trim().is_empty() => Some(Self::Against(system.trim().into())),
            Some(("sample", n)) => n.trim().parse().ok().filter(|&n| n > 0).map(Self::Sample),
            _ => None,
        };
        rule.ok_or_else(|| {
            format!(
                "{} is no pairing rule. Use `all`, `against:SYSTEM`, `sample:N` with N of 1 or more, `single`, or `none`.",
                quoted(text)
            )
        })
    }
}

impl fmt::Display for Pairing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all"),
            Self::Against(system) => write!(f, "against:{system}"),
            Self::Sample(n) => write!(f, "sample:{n}"),
            Self::Single => f.write_str("single"),
            Self::Dialogue => f.write_str("none"),
        }
    }
}

impl TryFrom<String> for Pairing {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Pairing> for String {
    fn from(pairing: Pairing) -> Self {
        pairing.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SYSTEMS: [&str; 7] = ["human", "human", "human", "w", "x", "y", "z"];

    #[test]
    fn rules_never_pair_a_system_with_itself() {
        assert_eq!(Pairing::All.candidates(&SYSTEMS).len(), 3 * 4 + 6);
        assert_eq!(Pairing::Against("human".into()).candidates(&SYSTEMS).len(), 3 * 4);
        assert_eq!(Pairing::Against("nobody".into()).candidates(&SYSTEMS), []);
        assert_eq!(Pairing::Single.candidates(&SYSTEMS).len(), 7);
    }

    fn sample(seed: u32) -> Vec<Candidate> {
        let mut sampler = Sampler::default();
        let all = Pairing::All.candidates(&SYSTEMS);
        (0..50).flat_map(|d| sampler.pick(seed, &format!("d{d}"), &SYSTEMS, &all, 2)).collect()
    }

    #[test]
    fn a_sample_balances_systems_though_one_has_three_replies() {
        let mut met: HashMap<&str, i32> = HashMap::new();
        let mut pairs: HashMap<(&str, &str), i32> = HashMap::new();
        for c in sample(1) {
            let a = SYSTEMS[c.a];
            let b = SYSTEMS[c.b.unwrap()];
            *met.entry(a).or_default() += 1;
            *met.entry(b).or_default() += 1;
            *pairs.entry((a, b)).or_default() += 1;
        }
        assert!(met.values().all(|&n| n == 40), "{met:?}");
        assert!(pairs.len() == 10 && pairs.values().all(|n| (8..=12).contains(n)), "{pairs:?}");
    }

    #[test]
    fn the_seed_decides_the_sample() {
        assert_eq!(sample(1), sample(1));
        assert_ne!(sample(1), sample(2));
    }
}
