//! Files of made-up dialogues, ratings and verdicts. The same call always writes the same file.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;

use rand::seq::{IndexedRandom, index};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

pub const QUESTIONS: [&str; 6] =
    ["overall", "human_alignment", "empathic_responsiveness", "attunement", "resonance", "task_following"];
const USUAL_RATERS: usize = 60;

/// Every dialogue has a reply from each system, and the items are spread evenly over the dialogues.
#[derive(Clone)]
pub struct Corpus {
    pub dialogues: Range<usize>,
    pub systems: usize,
    pub items: usize,
    /// How many people share the ratings.
    pub raters: usize,
}

/// An item, and the systems that wrote its two replies.
struct Pair {
    id: String,
    a: usize,
    b: usize,
}

/// A rater or a judge who answers an item, and the side that they saw first.
struct Author {
    name: String,
    shown_first: &'static str,
}

struct Prose {
    words: Vec<String>,
    rng: ChaCha8Rng,
}

impl Prose {
    /// Random text, with enough different words that it compresses no better than English.
    fn new(seed: usize) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed as u64);
        let word = |_| (0..rng.random_range(2..9)).map(|_| rng.random_range('a'..='z')).collect();
        Self { words: (0..2000).map(word).collect(), rng }
    }

    fn about(&mut self, bytes: usize) -> String {
        let mut text = String::new();
        let length = self.rng.random_range(bytes / 2..bytes * 3 / 2);
        while text.len() < length {
            text.extend([self.words.choose(&mut self.rng).unwrap(), " "]);
        }
        text
    }
}

fn system(n: usize) -> String {
    if n == 0 { "human".into() } else { format!("model-{n}") }
}

fn create(path: &Path) -> BufWriter<File> {
    BufWriter::new(File::create(path).unwrap())
}

/// Writes the file to disk now, so that the system does not do it while something is being timed.
fn store(file: BufWriter<File>) {
    file.into_inner().unwrap().sync_all().unwrap();
}

/// Dialogues of one gold item each.
pub fn write_gold(path: &Path, items: usize) {
    let mut file = create(path);
    let mut prose = Prose::new(usize::MAX);
    for n in 0..items {
        let turns = [json!({"role": "seeker", "text": prose.about(1200)})];
        let replies = [0, 1].map(|n| json!({"system": system(n), "text": prose.about(400)}));
        let pairs = [json!({"a": system(0), "b": system(1), "role": "gold", "expected": {"overall": "a"}})];
        writeln!(file, "{}", json!({"id": format!("gold-{n}"), "turns": turns, "replies": replies, "pairs": pairs}))
            .unwrap();
    }
    store(file);
}

impl Corpus {
    /// One pair a dialogue, of 2 KB of text.
    pub fn pairs(items: usize) -> Self {
        Self { dialogues: 0..items, systems: 2, items, raters: USUAL_RATERS }
    }

    /// All ten pairs of five systems.
    pub fn tournament(items: usize) -> Self {
        Self { dialogues: 0..items / 10, systems: 5, items, raters: USUAL_RATERS }
    }

    pub fn heart(times: usize) -> Self {
        Self { dialogues: 0..300 * times, systems: 17, items: 14_000 * times, raters: USUAL_RATERS }
    }

    fn pairs_of(&self, dialogue: usize) -> Vec<Pair> {
        let all: Vec<_> = (0..self.systems).flat_map(|a| (a + 1..self.systems).map(move |b| [a, b])).collect();
        let before = |dialogue: usize| (dialogue - self.dialogues.start) * self.items / self.dialogues.len();
        let mut rng = ChaCha8Rng::seed_from_u64(dialogue as u64);
        let chosen = index::sample(&mut rng, all.len(), before(dialogue + 1) - before(dialogue));
        let pairs = chosen.into_iter().map(|n| {
            let [a, b] = all[n];
            Pair { id: format!("d{dialogue}-p{n}"), a, b }
        });
        pairs.collect()
    }

    fn all_pairs(&self) -> impl Iterator<Item = Pair> {
        self.dialogues.clone().flat_map(|dialogue| self.pairs_of(dialogue))
    }

    pub fn write_items(&self, path: &Path) {
        let mut file = create(path);
        let mut prose = Prose::new(self.dialogues.start);
        for n in self.dialogues.clone() {
            let turns = ["seeker", "supporter", "seeker", "supporter", "seeker"]
                .map(|role| json!({"role": role, "text": prose.about(240)}));
            let replies: Vec<_> =
                (0..self.systems).map(|n| json!({"system": system(n), "text": prose.about(400)})).collect();
            let pairs: Vec<_> = (self.pairs_of(n).into_iter())
                .map(|Pair { id, a, b }| json!({"id": id, "a": system(a), "b": system(b)}))
                .collect();
            let turn_type = if n % 7 == 0 { "adversarial" } else { "regular" };
            let tags = json!({"turn_type": turn_type, "topic": format!("topic-{}", n % 10)});
            let line = json!({"id": format!("d{n}"), "tags": tags, "turns": turns, "replies": replies, "pairs": pairs});
            writeln!(file, "{line}").unwrap();
        }
        store(file);
    }

    /// Three an item.
    pub fn write_ratings(&self, path: &Path) {
        self.write_labels(path, "rater", |rng| {
            let raters = index::sample(rng, self.raters, 3).into_iter();
            raters
                .map(|n| Author { name: format!("person-{n}"), shown_first: if rng.random() { "a" } else { "b" } })
                .collect()
        });
    }

    /// By three judges, in both orders.
    pub fn write_verdicts(&self, path: &Path) {
        self.write_labels(path, "judge", |_| {
            (0..3)
                .flat_map(|n| ["a", "b"].map(|shown_first| Author { name: format!("judge-{n}"), shown_first }))
                .collect()
        });
    }

    fn write_labels(&self, path: &Path, by: &str, authors: impl Fn(&mut ChaCha8Rng) -> Vec<Author>) {
        let mut file = create(path);
        let mut rng = ChaCha8Rng::seed_from_u64(by.as_bytes()[0].into());
        writeln!(file, "item,{by},question,answer,strength,shown_first").unwrap();
        for Pair { id: item, a, b } in self.all_pairs() {
            let lead = (b - a) as f64 / self.systems as f64 + rng.random_range(-1.0..1.0);
            for Author { name: author, shown_first } in authors(&mut rng) {
                for question in QUESTIONS {
                    let felt = lead + rng.random_range(-1.0..1.0);
                    let overall = question == "overall";
                    let answer = match felt {
                        -0.2..0.2 if !overall => "tie",
                        ..0.0 => "b",
                        _ => "a",
                    };
                    let strength = if overall { rng.random_range(1..=5).to_string() } else { String::new() };
                    writeln!(file, "{item},{author},{question},{answer},{strength},{shown_first}").unwrap();
                }
            }
        }
        store(file);
    }
}
