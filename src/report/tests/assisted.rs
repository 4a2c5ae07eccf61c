//! Judge-assisted scores and the planner, on synthetic studies whose truth is known.

use rayon::prelude::*;

use super::Sketch;
use super::planted::{Dice, NAMES, preference};
use crate::report::assisted::Assistance;
use crate::report::data::Data;
use crate::report::measure::Measure;
use crate::report::panel::QuestionPanel;
use crate::report::selection::View;
use crate::report::{Selection, pilot};
use crate::stats::{Design, Figure};

/// They span about 190 Elo.
const QUALITIES: [f64; 6] = [0.49, 0.29, 0.1, -0.1, -0.29, -0.49];
/// How far each judge undervalues the human, which is 80 to 200 Elo.
const BIASES: [f64; 3] = [0.4, 0.7, 1.0];

/// Six systems, of whose 15 pairs people rate three. The effects are those of [`Pairs`](super::planted::Pairs).
#[derive(Clone, Copy, Debug)]
struct World {
    rated: usize,
    judged: usize,
    k: usize,
    /// The SD of a judge's own view of a reply. `None` is a judge that guesses.
    judge_noise: Option<f64>,
}

/// A figure of each system, by the people alone and assisted.
type Elos = Vec<[Figure; 2]>;

impl World {
    fn draw(self, seed: u64) -> Data {
        let dice = &mut Dice::new(seed);
        let mut sketch = Sketch::new("preset = 'preference'");
        let pairs: Vec<[usize; 2]> = (0..6).flat_map(|a| (0..a).map(move |b| [a, b])).collect();
        for dialogue in 0..self.judged {
            sketch.dialogue("regular", Vec::new());
            let replies = QUALITIES.map(|quality| quality + dice.normal(0.8));
            let views = BIASES.map(|bias| {
                let mut view = replies.map(|reply| {
                    self.judge_noise.map_or(0.0, |_| reply) + dice.normal(self.judge_noise.unwrap_or(1.0))
                });
                view[0] -= bias;
                view
            });
            let sample = dice.some_of(15, if dialogue < self.rated { 3 } else { 0 });
            for (pair, &[a, b]) in pairs.iter().enumerate() {
                let item = sketch.item(&[NAMES[a], NAMES[b]]);
                sketch.drawn(1, Some(0.2 * self.rated as f64 / self.judged as f64));
                let lead = replies[a] - replies[b] + dice.normal(0.4);
                for rater in dice.some_of(40, if sample.contains(&pair) { self.k } else { 0 }) {
                    sketch.rate(item, rater, &preference(lead + dice.normal(0.8)));
                }
                for (view, judge) in views.iter().zip(["one", "two", "three"]) {
                    sketch.judge(item, judge, None, &preference(view[a] - view[b]));
                }
            }
        }
        sketch.data()
    }

    fn studies(self, seeds: u64) -> Vec<Elos> {
        (0..seeds).into_par_iter().map(|seed| elos(&self.draw(seed))).collect()
    }
}

fn elos(data: &Data) -> Elos {
    let view = View::new(data, &Selection::default());
    let panel = QuestionPanel::new(data, &view, 0).unwrap();
    let people = panel.method.scores(data, &panel.people);
    let assistance = Assistance::new(&panel, &people, &[], None);
    let both = people.systems.values().zip(assistance.given().unwrap().scores.values());
    both.map(|(alone, assisted)| [alone.figures[&Measure::Elo], assisted[&Measure::Elo].figure]).collect()
}

/// The Elo that endless ratings would give: the fit to each pair's expected score.
fn true_elos() -> [f64; 6] {
    use statrs::distribution::{ContinuousCDF, Normal};
    let noise = Normal::new(0.0, (3.0 * 0.8_f64.powi(2) + 0.4_f64.powi(2)).sqrt()).unwrap();
    let expected = |lead: f64| noise.cdf(lead - 0.3).midpoint(noise.cdf(lead + 0.3));
    let mut elos = [1500.0; 6];
    for _ in 0..500 {
        let excess = |a: usize, b: usize| {
            expected(QUALITIES[a] - QUALITIES[b]) - crate::stats::chance_of_a_win(elos[a] - elos[b])
        };
        elos = std::array::from_fn(|a| elos[a] + 50.0 * (0..6).map(|b| excess(a, b)).sum::<f64>());
    }
    elos
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

fn half_width(figure: Figure) -> f64 {
    figure.ci95().map(|[low, high]| (high - low) / 2.0).unwrap()
}

struct Outcome {
    coverage: f64,
    /// The people's mean squared error over that of the assisted scores, and what the report says that this is.
    gain: f64,
    stated_gain: f64,
    /// The largest among the systems of how far assisting moves the mean Elo.
    shift: f64,
}

fn outcome(world: World, seeds: u64) -> Outcome {
    let studies = world.studies(seeds);
    let truth = true_elos();
    let all = || studies.iter().flat_map(|study| study.iter().zip(truth));
    let error = |side: usize| mean(all().map(|(figures, truth)| (figures[side].value().unwrap() - truth).powi(2)));
    let shift = |system: usize| {
        mean(studies.iter().map(|study| study[system][1].value().unwrap() - study[system][0].value().unwrap()))
    };
    Outcome {
        coverage: mean(all().map(|([_, assisted], truth)| {
            f64::from((assisted.value().unwrap() - truth).abs() < half_width(*assisted))
        })),
        gain: error(0) / error(1),
        stated_gain: mean(all().map(|([alone, assisted], _)| (half_width(*alone) / half_width(*assisted)).powi(2))),
        shift: (0..6).map(|system| shift(system).abs()).fold(0.0, f64::max),
    }
}

const GOOD: World = World { rated: 100, judged: 100, k: 3, judge_noise: Some(0.47) };
const FAIR: World = World { judge_noise: Some(0.93), ..GOOD };

/// Each world with the gain that it should reach. `slack` allows for the chance in few seeds.
fn check(worlds: &[(World, f64)], seeds: u64, slack: f64) {
    let mut missed = Vec::new();
    for &(world, gain) in worlds {
        let r2 = mean((0..10).map(|seed| pilot::assumptions(&world.draw(seed), 0).unwrap().judge_r2));
        let Outcome { coverage, gain: found, stated_gain, shift } = outcome(world, seeds);
        println!(
            "{world:?}: r² {r2:.2}, coverage {coverage:.3}, gain {found:.2}, stated {stated_gain:.2}, shift {shift:.1}"
        );
        let is_met = (0.94 - 0.01 * slack..=0.97 + 0.01 * slack).contains(&coverage)
            && found / gain > 0.97 - 0.02 * slack
            && (stated_gain / found - 1.0).abs() < 0.05 + 0.03 * slack
            && shift < (1.0 + slack) * if world.rated < 100 { 9.0 } else { 3.0 };
        missed.extend((!is_met).then_some(world));
    }
    assert!(missed.is_empty(), "{missed:?}");
}

#[test]
fn biased_judges_narrow_the_intervals_and_useless_ones_cost_nothing() {
    check(&[(GOOD, 1.32), (World { judge_noise: None, ..GOOD }, 1.0)], 60, 2.0);
}

#[test]
#[ignore = "takes minutes"]
fn assisted_scores_reach_their_coverage_and_gains() {
    let once = |world| World { k: 1, ..world };
    let wide = |world| World { judged: 500, ..world };
    let worlds = [
        (once(GOOD), 1.21),
        (GOOD, 1.32),
        (wide(once(GOOD)), 1.54),
        (wide(GOOD), 2.06),
        (once(FAIR), 1.11),
        (FAIR, 1.16),
        (wide(once(FAIR)), 1.28),
        (wide(FAIR), 1.49),
        (World { judge_noise: None, ..GOOD }, 1.0),
    ];
    check(&worlds, 150, 1.0);
}

#[test]
fn a_study_that_was_planned_from_a_pilot_ends_within_15_percent_of_its_width() {
    let main = World { rated: 200, judged: 400, k: 1, ..GOOD };
    let design = Design {
        systems: 6.0,
        dialogues: 200.0,
        judged_dialogues: 400.0,
        human_sample: 3.0,
        items_a_dialogue: 15.0,
        ratings_per_item: vec![(1.0, 1.0)],
    };
    for seed in 0..10 {
        let assumed = pilot::assumptions(&World { rated: 50, judged: 50, ..GOOD }.draw(1000 + seed), 0).unwrap();
        let predicted = [crate::stats::Assumptions { judge_r2: 0.0, ..assumed }, assumed]
            .map(|own| design.elo(&own).unwrap().half_width);
        let elos = elos(&main.draw(seed));
        let ratios = [0, 1].map(|side| mean(elos.iter().map(|figures| half_width(figures[side]))) / predicted[side]);
        println!("{ratios:.3?}");
        assert!(ratios.iter().all(|ratio| (ratio - 1.0).abs() < 0.15), "{seed}: {ratios:?}");
    }
}
