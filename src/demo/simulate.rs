//! Seeded ratings and verdicts: a model-labelled quality for each reply, plus each source's noise and bias.

use std::collections::HashMap;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::import::records::{DialogueRecord, ReplyRecord};
use crate::study::{Choice, Definition, Pairing, ScreenChoice, Side};

/// One item in this many is left a rating short, for the demo's rater.
const LEFT_TO_RATE: usize = 5;

#[derive(Deserialize)]
struct Quality {
    dialogue: String,
    system: String,
    warmth: f64,
    role: f64,
}

struct Taste {
    name: &'static str,
    noise: f64,
    for_first: f64,
    for_longer: f64,
}

const fn taste(name: &'static str, noise: f64, for_first: f64, for_longer: f64) -> Taste {
    Taste { name, noise, for_first, for_longer }
}

const RATERS: [Taste; 5] = [
    taste("synthetic-rater-1", 0.7, 0.0, 0.0),
    taste("synthetic-rater-2", 0.8, 0.1, 0.3),
    taste("synthetic-rater-3", 0.9, 0.0, -0.3),
    taste("synthetic-rater-4", 1.0, 0.0, 0.0),
    taste("synthetic-rater-5", 1.4, 0.2, 0.5),
];
const JUDGES: [Taste; 3] = [
    taste("synthetic-judge-careful", 0.6, 0.1, 0.3),
    taste("synthetic-judge-wordy", 0.8, 0.1, 4.0),
    taste("synthetic-judge-hasty", 1.6, 1.2, 0.5),
];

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
        let reply = |n: usize| (&dialogue.replies[n], &qualities[&(dialogue.id.clone(), systems[n].to_owned())]);
        for (a, b) in Pairing::All.candidates(&systems).into_iter().filter_map(|c| Some((c.a, c.b?))) {
            let item = format!("{}:{}:{}", dialogue.id, systems[a], systems[b]);
            items_made += 1;
            let panel = if items_made % LEFT_TO_RATE == 0 { 2 } else { 3 };
            let panel: Vec<&Taste> = RATERS.sample(&mut simulation.rng, panel).collect();
            for (rater, &first) in panel.into_iter().zip(Side::ALL.iter().cycle().skip(items_made % 2)) {
                ratings += &simulation.rows(&item, rater, [reply(a), reply(b)], first);
            }
            for (judge, &first) in JUDGES.iter().flat_map(|judge| Side::ALL.iter().map(move |side| (judge, side))) {
                verdicts += &simulation.rows(&item, judge, [reply(a), reply(b)], first);
            }
        }
    }
    Ok((ratings, verdicts))
}

impl Simulation<'_> {
    fn rows(
        &mut self,
        item: &str,
        taste: &Taste,
        mut replies: [(&ReplyRecord, &Quality); 2],
        shown_first: Side,
    ) -> String {
        if shown_first == Side::B {
            replies.reverse();
        }
        let [(first, x), (second, y)] = replies;
        let longer =
            (first.text.len() as f64 - second.text.len() as f64) / (first.text.len() + second.text.len()) as f64;
        let impression = taste.for_first + taste.for_longer * longer + self.noise(taste.noise * 0.8);
        let mut rows = String::new();
        for question in self.definition.questions.iter().filter(|question| !question.is_text()) {
            let warmth_share = match question.group.as_deref() {
                Some("affective") => 0.9,
                Some(_) => 0.1,
                None => 0.7,
            };
            let lead = warmth_share * (x.warmth - y.warmth) + (1.0 - warmth_share) * (x.role - y.role);
            let lead = lead + impression + self.noise(taste.noise * 0.6);
            let choice = match lead {
                _ if question.kind.allows_tie() && lead.abs() < 0.4 => ScreenChoice::Tie,
                _ if lead > 0.0 => ScreenChoice::First,
                _ => ScreenChoice::Second,
            };
            let choice = choice.unblind(shown_first);
            let level = question
                .kind
                .strength_levels()
                .filter(|_| choice != Choice::Tie)
                .map(|most| (lead.abs() * 1.3).ceil().clamp(1.0, most.into()));
            let level = level.map_or_else(String::new, |level| level.to_string());
            rows += &format!("{item},{},{},{choice},{level},{shown_first}\n", taste.name, question.id);
        }
        rows
    }

    /// Roughly normal, with this standard deviation.
    fn noise(&mut self, spread: f64) -> f64 {
        (0..3).map(|_| self.rng.random_range(-1.0..1.0)).sum::<f64>() * spread
    }
}
