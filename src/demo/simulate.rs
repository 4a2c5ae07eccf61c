//! Seeded ratings and verdicts: a model-labelled quality for each reply, plus each source's noise and bias.

use std::collections::HashMap;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::import::records::DialogueRecord;
use crate::study::{Choice, Definition, Pairing, Question, ScreenChoice, Side};

/// One item in this many is left a rating short, for the demo's rater.
const LEFT_TO_RATE: usize = 5;

/// A row of `quality.csv`: how good one reply is.
#[derive(Deserialize)]
struct Quality {
    dialogue: String,
    system: String,
    warmth: f64,
    role: f64,
}

/// A simulated rater or judge.
struct Labeller {
    name: &'static str,
    noise: f64,
    bias_for_first: f64,
    bias_for_longer: f64,
}

const RATERS: [Labeller; 5] = [
    Labeller { name: "synthetic-rater-1", noise: 0.7, bias_for_first: 0.0, bias_for_longer: 0.0 },
    Labeller { name: "synthetic-rater-2", noise: 0.8, bias_for_first: 0.1, bias_for_longer: 0.3 },
    Labeller { name: "synthetic-rater-3", noise: 0.9, bias_for_first: 0.0, bias_for_longer: -0.3 },
    Labeller { name: "synthetic-rater-4", noise: 1.0, bias_for_first: 0.0, bias_for_longer: 0.0 },
    Labeller { name: "synthetic-rater-5", noise: 1.4, bias_for_first: 0.2, bias_for_longer: 0.5 },
];
const JUDGES: [Labeller; 3] = [
    Labeller { name: "synthetic-judge-careful", noise: 0.6, bias_for_first: 0.1, bias_for_longer: 0.3 },
    Labeller { name: "synthetic-judge-wordy", noise: 0.8, bias_for_first: 0.1, bias_for_longer: 4.0 },
    Labeller { name: "synthetic-judge-hasty", noise: 1.6, bias_for_first: 1.2, bias_for_longer: 0.5 },
];

#[derive(Clone, Copy)]
struct ScoredReply<'a> {
    text: &'a str,
    quality: &'a Quality,
}

struct Simulation<'a> {
    definition: &'a Definition,
    rng: ChaCha8Rng,
}

/// The ratings file and the verdicts file.
pub fn labels(definition: &Definition, items: &str) -> Result<(String, String)> {
    let mut qualities = HashMap::new();
    for row in csv::Reader::from_reader(include_str!("quality.csv").as_bytes()).deserialize() {
        let row: Quality = row.map_err(Error::internal)?;
        qualities.insert((row.dialogue.clone(), row.system.clone()), row);
    }
    let mut simulation = Simulation { definition, rng: ChaCha8Rng::seed_from_u64(1) };
    let header = |by: &str| format!("item,{by},question,answer,strength,shown_first\n");
    let mut ratings = header("rater");
    let mut verdicts = header("judge");
    let mut items_made = 0;
    for line in items.lines() {
        let dialogue: DialogueRecord = serde_json::from_str(line).map_err(Error::internal)?;
        let systems: Vec<&str> = dialogue.replies.iter().map(|reply| reply.system.as_str()).collect();
        let scored = |n: usize| ScoredReply {
            text: dialogue.replies[n].text.as_deref().unwrap_or_default(),
            quality: &qualities[&(dialogue.id.clone(), systems[n].to_owned())],
        };
        for candidate in Pairing::All.candidates(&systems) {
            let a = candidate.a;
            let Some(b) = candidate.b else { continue };
            let item = format!("{}:{}:{}", dialogue.id, systems[a], systems[b]);
            let replies = [scored(a), scored(b)];
            items_made += 1;
            ratings += &simulation.ratings(&item, items_made, replies);
            verdicts += &simulation.verdicts(&item, replies);
        }
    }
    Ok((ratings, verdicts))
}

impl Simulation<'_> {
    /// The rows of a few raters, who take turns to see each side first. Items are numbered from 1.
    fn ratings(&mut self, item: &str, item_number: usize, replies: [ScoredReply<'_>; 2]) -> String {
        let rater_count = if item_number.is_multiple_of(LEFT_TO_RATE) { 2 } else { 3 };
        let raters: Vec<&Labeller> = RATERS.sample(&mut self.rng, rater_count).collect();
        let sides = Side::ALL.iter().cycle().skip(item_number % 2);
        let mut rows = String::new();
        for (rater, &shown_first) in raters.into_iter().zip(sides) {
            rows += &self.answers(item, rater, replies, shown_first);
        }
        rows
    }

    /// The rows of every judge, in both orders.
    fn verdicts(&mut self, item: &str, replies: [ScoredReply<'_>; 2]) -> String {
        let mut rows = String::new();
        for judge in &JUDGES {
            for &shown_first in Side::ALL {
                rows += &self.answers(item, judge, replies, shown_first);
            }
        }
        rows
    }

    /// A row for each question, from one labeller's look at an item.
    fn answers(&mut self, item: &str, by: &Labeller, mut replies: [ScoredReply<'_>; 2], shown_first: Side) -> String {
        if shown_first == Side::B {
            replies.reverse();
        }
        let [first, second] = replies;
        let longer =
            (first.text.len() as f64 - second.text.len() as f64) / (first.text.len() + second.text.len()) as f64;
        let impression = by.bias_for_first + by.bias_for_longer * longer + self.noise(by.noise * 0.8);
        let mut rows = String::new();
        for question in self.definition.questions.iter().filter(|question| !question.is_text()) {
            let lead = quality_lead(question, first.quality, second.quality) + impression + self.noise(by.noise * 0.6);
            let choice = match lead {
                _ if question.kind.allows_tie() && lead.abs() < 0.4 => ScreenChoice::Tie,
                _ if lead > 0.0 => ScreenChoice::First,
                _ => ScreenChoice::Second,
            };
            let choice = choice.unblind(shown_first);
            let strength = match question.kind.strength_levels() {
                Some(most) if choice != Choice::Tie => (lead.abs() * 1.3).ceil().clamp(1.0, most.into()).to_string(),
                _ => String::new(),
            };
            rows += &format!("{item},{},{},{choice},{strength},{shown_first}\n", by.name, question.id);
        }
        rows
    }

    /// Noise that is roughly normal, with this standard deviation.
    fn noise(&mut self, spread: f64) -> f64 {
        (0..3).map(|_| self.rng.random_range(-1.0..1.0)).sum::<f64>() * spread
    }
}

/// How much better the first reply is than the second, in what this question asks about.
fn quality_lead(question: &Question, first: &Quality, second: &Quality) -> f64 {
    let warmth_share = match question.group.as_deref() {
        Some("affective") => 0.9,
        Some(_) => 0.1,
        None => 0.7,
    };
    warmth_share * (first.warmth - second.warmth) + (1.0 - warmth_share) * (first.role - second.role)
}
