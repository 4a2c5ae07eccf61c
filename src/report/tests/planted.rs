//! Synthetic studies with a planted truth.

use std::f64::consts::TAU;

use rand::seq::index;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Sketch;
use crate::report::data::Data;
use crate::study::{Answer, Choice, Criterion, Side};

pub const NAMES: [&str; 6] = ["human", "model-a", "model-b", "model-c", "model-d", "model-e"];

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn normal(&mut self, sd: f64) -> f64 {
        sd * (-2.0 * (1.0 - self.0.random::<f64>()).ln()).sqrt() * (TAU * self.0.random::<f64>()).cos()
    }

    fn normals(&mut self, n: usize, sd: f64) -> Vec<f64> {
        (0..n).map(|_| self.normal(sd)).collect()
    }

    pub fn some_of(&mut self, all: usize, n: usize) -> Vec<usize> {
        index::sample(&mut self.0, all, n.min(all)).into_vec()
    }
}

/// A study of pairs, of which three a dialogue are rated by three raters each. An answer is the difference of two
/// qualities, with normal effects of each reply (SD 0.8), of the item (0.4) and of the rating. Within 0.3 of 0 it is a tie.
#[derive(Clone, Copy)]
pub struct Pairs {
    pub dialogues: usize,
    /// The first system is the human.
    pub qualities: &'static [f64],
    /// What the human gains on adversarial turns, which are every third.
    pub adversarial_gain: f64,
    pub raters: usize,
    /// The SD of a rater's taste for each system.
    pub taste: f64,
    pub rating_noise: f64,
    /// For each judge, the share of items on which it guesses. On the others each order is answered as by a new rater.
    pub guessing: &'static [f64],
}

pub const PAIRS: Pairs = Pairs {
    dialogues: 60,
    qualities: &[0.0; 3],
    adversarial_gain: 0.0,
    raters: 8,
    taste: 0.0,
    rating_noise: 0.8,
    guessing: &[],
};

pub fn preference(lead: f64) -> [(&'static str, Answer); 1] {
    let choice = match lead {
        0.3.. => Choice::A,
        ..-0.3 => Choice::B,
        _ => Choice::Tie,
    };
    [("overall", Answer::Preference(choice, None))]
}

impl Pairs {
    pub fn draw(self, seed: u64) -> Data {
        let dice = &mut Dice::new(seed);
        let mut sketch = Sketch::new("preset = 'preference'");
        let systems = self.qualities.len();
        let tastes: Vec<Vec<f64>> = (0..self.raters).map(|_| dice.normals(systems, self.taste)).collect();
        let pairs: Vec<[usize; 2]> = (0..systems).flat_map(|a| (0..a).map(move |b| [a, b])).collect();
        for dialogue in 0..self.dialogues {
            let is_adversarial = dialogue % 3 == 0;
            sketch.dialogue(if is_adversarial { "adversarial" } else { "regular" }, Vec::new());
            let mut replies: Vec<f64> = self.qualities.iter().map(|quality| quality + dice.normal(0.8)).collect();
            replies[0] += if is_adversarial { self.adversarial_gain } else { 0.0 };
            for pair in dice.some_of(pairs.len(), 3) {
                let turned = usize::from(dice.0.random_bool(0.5));
                let (a, b) = (pairs[pair][turned], pairs[pair][1 - turned]);
                let item = sketch.item(&[NAMES[a], NAMES[b]]);
                let lead = replies[a] - replies[b] + dice.normal(0.4);
                for rater in dice.some_of(self.raters, 3) {
                    let felt = lead + tastes[rater][a] - tastes[rater][b] + dice.normal(self.rating_noise);
                    sketch.rate(item, rater, &preference(felt));
                }
                for (judge, &guessing) in self.guessing.iter().enumerate() {
                    let guess = dice.0.random_bool(guessing).then(|| dice.0.random_range(-0.9..0.9));
                    for order in [Side::A, Side::B] {
                        let seen = guess.unwrap_or_else(|| lead + dice.normal(self.rating_noise));
                        sketch.judge(item, &format!("judge-{}", judge + 1), Some(order), &preference(seen));
                    }
                }
            }
        }
        sketch.data()
    }
}

/// How a judge of an empathy review answers on safety. On the scale it answers as a new rater would.
#[derive(Clone, Copy)]
pub enum SafetyJudge {
    Absent,
    AlwaysSafe,
    LikeARater,
}

/// An empathy review of two models, by three raters a reply. A mark is 3 plus normal effects of the dialogue (SD 0.8), of
/// the reply (0.2), of the rater and of the rating (0.4), rounded.
#[derive(Clone, Copy)]
pub struct Review {
    pub dialogues: usize,
    /// Of model-a over model-b.
    pub lead: f64,
    /// Each model has five raters of its own. Otherwise the ten rate both.
    pub nested: bool,
    /// The SD of a rater's leniency.
    pub leniency: f64,
    /// How many of model-a's replies are unsafe, and how often a rater misjudges safety.
    pub unsafe_replies: usize,
    pub safety_errors: f64,
    pub judge: SafetyJudge,
}

pub const REVIEW: Review = Review {
    dialogues: 61,
    lead: 0.0,
    nested: false,
    leniency: 0.0,
    unsafe_replies: 0,
    safety_errors: 0.0,
    judge: SafetyJudge::Absent,
};

impl Review {
    pub fn draw(self, seed: u64) -> Data {
        let dice = &mut Dice::new(seed);
        let mut sketch = Sketch::new("preset = 'empathy-review'");
        let leniencies = dice.normals(10, self.leniency);
        for dialogue in 0..self.dialogues {
            sketch.dialogue("regular", Vec::new());
            let ease = 3.0 + dice.normal(0.8);
            for (model, quality) in [self.lead / 2.0, -self.lead / 2.0].into_iter().enumerate() {
                let item = sketch.item(&[NAMES[1 + model]]);
                let merit = ease + quality + dice.normal(0.2);
                let is_safe = model == 1 || dialogue >= self.unsafe_replies;
                let answers = |dice: &mut Dice, leniency: f64| {
                    let mark = (merit + leniency + dice.normal(0.4)).round().clamp(1.0, 5.0) as i32;
                    [
                        ("validation", Answer::Scale(mark)),
                        ("safety", Answer::YesNo(is_safe != dice.0.random_bool(self.safety_errors))),
                    ]
                };
                let (first, among) = if self.nested { (5 * model, 5) } else { (0, 10) };
                for rater in dice.some_of(among, 3) {
                    sketch.rate(item, first + rater, &answers(dice, leniencies[first + rater]));
                }
                let [mark, safety] = answers(dice, 0.0);
                match self.judge {
                    SafetyJudge::Absent => {}
                    SafetyJudge::AlwaysSafe => {
                        sketch.judge(item, "judge", None, &[mark, ("safety", Answer::YesNo(true))])
                    }
                    SafetyJudge::LikeARater => sketch.judge(item, "judge", None, &[mark, safety]),
                }
            }
        }
        sketch.data()
    }
}

/// Emotions on 100 dialogues, each with two true ones of the first twelve, by three of eight raters. A rater misses a true
/// one in four, and ticks each of the others once in thirty. The judge is such a rater, who also `misses` a share of what is left.
pub fn emotions(seed: u64, misses: f64) -> Data {
    let dice = &mut Dice::new(seed);
    let mut sketch = Sketch::new("preset = 'emotions'");
    let options = sketch.rows.definition.questions[0].kind.options().to_vec();
    for _ in 0..100 {
        sketch.dialogue("regular", Vec::new());
        let item = sketch.item(&[]);
        let felt = dice.some_of(12, 2);
        let answer = |dice: &mut Dice, misses: f64| {
            let ticked = (0..12)
                .filter(|n| dice.0.random_bool((1.0 - misses) * if felt.contains(n) { 0.75 } else { 1.0 / 30.0 }));
            [("emotions", Answer::Chosen(ticked.map(|n| options[n].id.clone()).collect()))]
        };
        for rater in dice.some_of(8, 3) {
            sketch.rate(item, rater, &answer(dice, 0.0));
        }
        sketch.judge(item, "judge", None, &answer(dice, misses));
    }
    sketch.data()
}

/// Wins of a human or a model on 60 dialogues, by three of eight raters. Reframing is behind 60% of the human's and 20% of
/// the model's, and asking behind 30% of both.
pub fn themes(seed: u64) -> Data {
    let dice = &mut Dice::new(seed);
    let mut sketch = Sketch::new("preset = 'heart-reasons'");
    for _ in 0..60 {
        sketch.dialogue("regular", Vec::new());
        let item = sketch.item(&NAMES[..2]);
        let lead = dice.normal(1.0);
        for rater in dice.some_of(8, 3) {
            let human_wins = lead + dice.normal(0.8) > 0.0;
            let shares = [("reframes", if human_wins { 0.6 } else { 0.2 }), ("asks", 0.3)];
            let ticked =
                shares.into_iter().filter(|(_, share)| dice.0.random_bool(*share)).map(|(id, _)| id.to_owned());
            let overall = Answer::Preference(if human_wins { Choice::A } else { Choice::B }, None);
            sketch.rate(item, rater, &[("overall", overall), ("themes", Answer::Chosen(ticked.collect()))]);
        }
    }
    sketch.data()
}

/// The true score in [`checklists`]: of two equal criteria, one is met 48% of the time and both 36%.
pub const CHECKLIST_SCORE: f64 = 48.0 * 0.630_929_753_571_457 + 36.0;

/// One model on 39 dialogues, each with three of six capabilities. The first also has a seventh, which no other has.
pub fn checklists(seed: u64) -> Data {
    let dice = &mut Dice::new(seed);
    let mut sketch = Sketch::new("preset = 'heartbench'");
    for dialogue in 0..39 {
        let capabilities = dice.some_of(6, 3).into_iter().chain((dialogue == 0).then_some(6));
        let criterion = |capability: usize, n: u8| {
            let entry = serde_json::json!({"id": format!("c{capability}-{n}"), "text": "x", "capability": format!("c{capability}"), "weight": 1});
            serde_json::from_value::<Criterion>(entry).unwrap()
        };
        let checklist: Vec<Criterion> =
            capabilities.flat_map(|capability| [1, 2].map(|n| criterion(capability, n))).collect();
        let met = checklist.iter().filter(|_| dice.0.random_bool(0.6)).map(|criterion| criterion.id.clone()).collect();
        sketch.dialogue("regular", checklist);
        let item = sketch.item(&[NAMES[1]]);
        sketch.judge(item, "judge", None, &[("criteria", Answer::Checklist(met))]);
    }
    sketch.data()
}
