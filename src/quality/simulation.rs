//! The board's warnings on synthetic panels whose careless raters are known.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::signals::{AnswerCategory, Observation, Panel, Warning};

const HONEST: usize = 40;
const RATERS: usize = 50;
const RATINGS_PER_ITEM: usize = 3;

struct SimulatedRater {
    /// The chance that their honest answer is right.
    accuracy: f64,
    /// Their usual seconds an item.
    pace: f64,
}

/// Each item's raters. Everyone rates the gold items, which come first, and `study_items` of the others.
fn raters_by_item(rng: &mut ChaCha8Rng, study_items: usize, gold_items: usize) -> Vec<Vec<usize>> {
    let mut by_item: Vec<Vec<usize>> = vec![(0..RATERS).collect(); gold_items];
    let mut left = [study_items; RATERS];
    while left.iter().any(|&n| n > 0) {
        let mut order: Vec<usize> = (0..RATERS).filter(|&rater| left[rater] > 0).collect();
        order.shuffle(rng);
        order.sort_by_key(|&rater| std::cmp::Reverse(left[rater]));
        order.truncate(RATINGS_PER_ITEM);
        order.iter().for_each(|&rater| left[rater] -= 1);
        by_item.push(order);
    }
    by_item
}

/// A panel's answers to the overall question, which is the only one that the board reads.
/// Of the ten careless raters, four answer at random at an honest pace, three speed and three keep to one side.
fn panel(seed: u64, study_items: usize, gold_items: usize, accuracy: std::ops::Range<f64>) -> Panel {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let raters_by_item = raters_by_item(&mut rng, study_items, gold_items);
    let people: Vec<SimulatedRater> = (0..RATERS)
        .map(|_| SimulatedRater { accuracy: rng.random_range(accuracy.clone()), pace: rng.random_range(20.0..60.0) })
        .collect();
    let mut gold = Vec::new();
    let mut observations = Vec::new();
    for (item, raters) in raters_by_item.iter().enumerate() {
        let truth = rng.random_range(0..2);
        let effort = rng.random_range(0.6..1.6);
        gold.push((item < gold_items).then_some(truth));
        for &rater in raters {
            let first = rng.random_range(0..2);
            let SimulatedRater { accuracy, pace } = people[rater];
            let honest = truth ^ usize::from(!rng.random_bool(accuracy));
            let (answer, pace) = match rater {
                0..HONEST => (honest, pace),
                HONEST..44 => (rng.random_range(0..2), pace),
                44..47 => (honest, rng.random_range(6.0..11.0)),
                _ => (first ^ usize::from(rng.random_bool(0.05)), pace),
            };
            let seconds = Some(pace * effort * rng.random_range(0.6..1.5));
            observations.push(Observation {
                rater,
                item,
                answer: Some(AnswerCategory { of_item: answer, on_screen: answer ^ first }),
                seconds,
                reply_chars: 450.0 * effort,
            });
        }
    }
    Panel { raters: RATERS, categories: 2, is_preference: true, gold, observations }
}

fn flagged(panel: &Panel) -> Vec<bool> {
    panel.signals().iter().map(|signals| !signals.warnings.is_empty()).collect()
}

#[test]
fn the_board_finds_the_careless_and_spares_the_honest() {
    let mut good_seeds = 0;
    let mut caught = 0;
    let mut wronged = 0;
    for seed in 0..100 {
        let flagged = flagged(&panel(seed, 51, 9, 0.75..0.9));
        let (honest, careless) = flagged.split_at(HONEST);
        let count = |raters: &[bool]| raters.iter().filter(|flagged| **flagged).count();
        good_seeds += usize::from(count(careless) >= 9 && count(honest) <= 2);
        caught += count(careless);
        wronged += count(honest);
    }
    println!("{good_seeds} of 100 seeds; flagged {caught} of 1,000 careless raters and {wronged} of 4,000 honest ones");
    assert!(good_seeds >= 90, "{good_seeds} of 100 seeds");
}

#[test]
fn each_kind_of_carelessness_is_named() {
    let signals = panel(1, 200, 30, 0.75..0.9).signals();
    assert!(matches!(signals[40].warnings[..], [Warning::Random { compared: 230, .. }]), "{:?}", signals[40].warnings);
    assert!(
        matches!(signals[44].warnings[..], [Warning::Speeding { usual: Some(_), .. }]),
        "{:?}",
        signals[44].warnings
    );
    assert!(matches!(signals[47].warnings[0], Warning::StraightLining { of: 230, .. }), "{:?}", signals[47].warnings);
}

#[test]
fn a_few_ratings_are_never_enough_for_a_warning() {
    assert!((0..20).all(|seed| !flagged(&panel(seed, 12, 2, 0.75..0.9)).contains(&true)));
}

#[test]
fn raters_are_not_called_random_because_the_task_is_hard() {
    let wronged: usize =
        (0..20).map(|seed| flagged(&panel(seed, 51, 9, 0.55..0.65))[..HONEST].iter().filter(|f| **f).count()).sum();
    assert!(wronged <= 40, "{wronged} of 800");
}
