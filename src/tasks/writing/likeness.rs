//! Finding texts that are nearly the same, by the share of their runs of letters that they have in common.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::base::prose::counted_words;

const RUN: usize = 4;
/// Jaccard's index from which two texts are nearly the same. A word or two changed in twenty stays above it.
const ALIKE: f64 = 0.7;
/// Shorter replies are often alike by chance.
const FEWEST_WORDS: usize = 8;

/// A text's different runs of letters and digits, whatever their case, hashed and sorted. A short text has none.
pub struct Runs(Vec<u64>);

impl Runs {
    pub fn of(text: &str) -> Self {
        if counted_words(text) < FEWEST_WORDS {
            return Self(Vec::new());
        }
        let letters: Vec<char> = text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
        let hash = |run: &[char]| {
            let mut hasher = DefaultHasher::new();
            run.hash(&mut hasher);
            hasher.finish()
        };
        let mut runs: Vec<u64> = letters.windows(RUN).map(hash).collect();
        runs.sort_unstable();
        runs.dedup();
        Self(runs)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let needed = (ALIKE / (1.0 + ALIKE) * (self.0.len() + other.0.len()) as f64).ceil() as usize;
        let mut missing = self.0.iter().filter(|run| other.0.binary_search(run).is_err());
        needed > 0 && self.0.len().checked_sub(needed).is_some_and(|allowed| missing.nth(allowed).is_none())
    }
}

/// Whether each text is nearly the same as another of them. Two such texts must share one of their rarest runs, so only
/// those that do are compared.
pub fn have_twins(texts: &[Runs]) -> Vec<bool> {
    let mut frequency = HashMap::<u64, u32>::new();
    texts.iter().flat_map(|text| &text.0).for_each(|&run| *frequency.entry(run).or_default() += 1);
    let mut holders = HashMap::<u64, Vec<usize>>::new();
    let mut has_twin = vec![false; texts.len()];
    for (n, text) in texts.iter().enumerate() {
        let mut rarest = text.0.clone();
        rarest.sort_by_cached_key(|run| (frequency[run], *run));
        rarest.truncate(rarest.len() - (ALIKE * rarest.len() as f64).floor() as usize + 1);
        let mut candidates: Vec<usize> = rarest.iter().filter_map(|run| holders.get(run)).flatten().copied().collect();
        candidates.sort_unstable();
        candidates.dedup();
        for other in candidates {
            if !(has_twin[n] && has_twin[other]) && text.is_like(&texts[other]) {
                has_twin[n] = true;
                has_twin[other] = true;
            }
        }
        rarest.into_iter().for_each(|run| holders.entry(run).or_default().push(n));
    }
    has_twin
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_with_a_word_changed_is_a_twin_and_a_short_or_merely_similar_one_is_not() {
        let cases = [
            ("That sounds really hard, and I am sorry that you are carrying it alone. Who could you talk to?", true),
            ("that sounds so hard and I am sorry that you are carrying it alone! Who could you talk to", true),
            ("That sounds really hard. Have you been able to sleep at all since the news came?", false),
            ("I am so sorry.", false),
            ("I am so sorry.", false),
            ("听起来你最近真的很不容易，愿意和我多说一点发生了什么吗？", true),
            ("听起来你最近真的很不容易，愿意和我多说一点发生了什么", true),
        ];
        assert_eq!(have_twins(&cases.map(|(text, _)| Runs::of(text))), cases.map(|(_, is_twin)| is_twin));
    }
}
