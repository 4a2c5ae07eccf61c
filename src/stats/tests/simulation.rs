//! Slow checks of coverage and speed: `cargo test --release --lib simulation -- --ignored --nocapture`.

use std::time::Instant;

use rayon::prelude::*;

use super::super::*;
use super::study::{Design, Study};

const STUDIES: u64 = 4000;
const DESIGN: Design = Design { dialogues: 30, items_per_dialogue: 12, systems: 5, raters: 6, raters_per_item: 3 };

/// Alpha, then each system's Elo, length-controlled Elo and win rate.
fn figures(study: &Study) -> Vec<Figure> {
    [vec![alpha(&study.ratings(), Level::Nominal)], study.scores()].concat()
}

/// The share of intervals that hold the true value, for each of the figures. A missing one misses.
fn coverage(truth: &[Figure], prepare: impl Fn(&mut Study) + Sync) -> Vec<f64> {
    let studies: Vec<_> = (1..=STUDIES)
        .into_par_iter()
        .map(|seed| {
            let mut study = DESIGN.draw(seed);
            prepare(&mut study);
            figures(&study)
        })
        .collect();
    let share = |i: usize| {
        let holds = |[low, high]: [f64; 2]| (low..=high).contains(&truth[i].value().unwrap());
        studies.iter().filter(|figures| figures[i].ci95().is_some_and(holds)).count() as f64 / STUDIES as f64
    };
    (0..truth.len()).map(share).collect()
}

#[test]
#[ignore = "simulates thousands of studies"]
fn intervals_cover_93_to_97_percent_at_30_dialogues() {
    // The true values are those of one study so large that its own error is negligible.
    let truth = figures(&Design { dialogues: 100_000, ..DESIGN }.draw(0));
    let clustered = coverage(&truth, |_| {});
    let by_item = coverage(&truth, |study| study.answers.iter_mut().for_each(|(_, each)| each.cluster = each.item));
    for i in 0..truth.len() {
        let name = match i.checked_sub(1) {
            None => "alpha".to_owned(),
            Some(i) => format!("{} {}", ["elo", "elo_length_controlled", "win_rate"][i % 3], i / 3),
        };
        let value = truth[i].value().unwrap();
        let ours = 100.0 * clustered[i];
        let naive = 100.0 * by_item[i];
        println!("{name:24} true {value:8.3}  covered {ours:.1}%  ignoring dialogues {naive:.1}%");
    }
    assert!(clustered.iter().all(|share| (0.93..=0.97).contains(share)));
    assert!(by_item.iter().all(|share| *share < 0.93), "the dependence is too weak to test anything");
}

#[test]
#[ignore = "prints timings, which mean something only in release"]
fn a_large_report_is_quick() {
    for (dialogues, systems, raters) in [(300, 17, 20), (3000, 17, 20), (300, 100, 500)] {
        let study = Design { dialogues, items_per_dialogue: 47, systems, raters, raters_per_item: 3 }.draw(0);
        let people = study.comparisons();
        let judge: Vec<_> =
            people.iter().step_by(3).map(|each| Comparison { outcome: study.judge[each.item], ..*each }).collect();
        let verdicts: Vec<_> = study.judge.iter().map(|outcome| Some(outcome.verdict(true))).collect();
        let start = Instant::now();
        for _question in 0..6 {
            let ratings = &study.ratings();
            std::hint::black_box((
                [percent_agreement(ratings), fleiss_kappa(ratings), gwet(ratings, Weights::Identity)],
                [ratings, &ratings.symmetrised()].map(|ratings| alpha(ratings, Level::Nominal)),
                (rater_pairs(ratings), head_to_head(&people), bradley_terry(systems, &people)),
            ));
            for _judge in 0..4 {
                let ranking = bradley_terry(systems, &judge);
                assert!(ranking.systems[0].elo_length_controlled.ci95().is_some());
                std::hint::black_box((
                    (compare_judge(ratings, &verdicts), compare_without_ties(ratings, &verdicts)),
                    alt_test(ratings, &verdicts, Scoring::Accuracy, 0.2),
                ));
            }
        }
        println!("{} ratings, {systems} systems, {raters} raters: {:.2?}", people.len(), start.elapsed());
    }
}
