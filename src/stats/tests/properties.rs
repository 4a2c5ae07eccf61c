//! What must not change when the same study is written down differently.

use rand::{RngExt, seq::SliceRandom};

use super::super::*;
use super::assert_same;
use super::study::{Design, SimulatedStudy, rng};

/// From empty, one-rater and disconnected studies up to ones where every figure has an interval.
fn studies() -> impl Iterator<Item = (u64, SimulatedStudy)> {
    (0..60).map(|seed| {
        let rng = &mut rng(seed);
        let raters = 1 + seed as usize % 4;
        let design = Design {
            dialogues: [0, 1, 3, 12, 25][seed as usize % 5],
            items_per_dialogue: rng.random_range(1..6),
            systems: rng.random_range(2..7),
            raters,
            raters_per_item: rng.random_range(raters.div_ceil(2)..=raters),
        };
        let mut study = design.draw(seed);
        study.answers.retain(|_| rng.random_bool(0.9));
        (seed, study)
    })
}

fn swapped(study: &SimulatedStudy, swap: impl Fn(usize) -> bool) -> SimulatedStudy {
    let mut study = study.clone();
    for (_, each) in study.answers.iter_mut().filter(|(_, each)| swap(each.item)) {
        *each = each.mirrored();
    }
    for (_, outcome) in study.judge.iter_mut().enumerate().filter(|(item, _)| swap(*item)) {
        *outcome = PairVote::from(*outcome).mirrored().common_answer();
    }
    study
}

#[test]
fn reordering_rows_changes_nothing() {
    for (seed, study) in studies() {
        let mut shuffled = study.clone();
        shuffled.answers.shuffle(&mut rng(seed));
        assert_same(&study.figures(), &shuffled.figures());
        assert_eq!(rater_pairs(&study.ratings()), rater_pairs(&shuffled.ratings()));
    }
}

#[test]
fn swapping_a_and_b_everywhere_changes_no_agreement() {
    for (_, study) in studies() {
        assert_same(&study.agreement(), &swapped(&study, |_| true).agreement());
    }
}

#[test]
fn swapping_a_and_b_in_some_items_changes_neither_scores_nor_symmetrised_alpha() {
    let symmetrised = |study: &SimulatedStudy| [alpha(&study.ratings().symmetrised(), Level::Nominal)];
    for (_, study) in studies() {
        let swapped = swapped(&study, |item| item % 3 == 0);
        assert_same(&study.scores(), &swapped.scores());
        assert_same(&symmetrised(&study), &symmetrised(&swapped));
    }
}

#[test]
fn renaming_raters_items_and_dialogues_changes_nothing() {
    const LARGEST: usize = u32::MAX as usize;
    for (_, study) in studies() {
        let mut renamed = study.clone();
        renamed.judge.reverse();
        for (rater, each) in &mut renamed.answers {
            *rater = LARGEST - *rater;
            each.item = study.judge.len() - 1 - each.item;
            each.cluster = each.cluster * 7919 % 1009 * 1_000_000;
        }
        assert_same(&study.figures(), &renamed.figures());
        let pairs = rater_pairs(&renamed.ratings());
        assert_eq!(pairs.len(), rater_pairs(&study.ratings()).len());
        for pair in rater_pairs(&study.ratings()) {
            let raters = [LARGEST - pair.raters[1], LARGEST - pair.raters[0]];
            let twin = pairs.iter().find(|twin| twin.raters == raters).unwrap();
            assert_same(&[pair.kappa, pair.kappa_quadratic], &[twin.kappa, twin.kappa_quadratic]);
        }
    }
}

#[test]
fn renaming_systems_only_reorders_their_scores() {
    for (_, study) in studies() {
        let mut renamed = study.clone();
        for (_, each) in &mut renamed.answers {
            each.a = (each.a + 1) % study.systems;
            each.b = (each.b + 1) % study.systems;
        }
        let mut scores = renamed.scores();
        scores.rotate_left(3);
        assert_same(&study.scores(), &scores);
        assert_same(&study.scale(), &renamed.scale());
        let ranks = |study: &SimulatedStudy| {
            Vec::from_iter(
                study.ranking().systems.iter().map(|each| each.plain.as_ref().ok().map(|rating| rating.rank)),
            )
        };
        let mut moved = ranks(&renamed);
        moved.rotate_left(1);
        assert_eq!(ranks(&study), moved);
    }
}

#[test]
fn a_clustered_interval_holds_its_value() {
    let figures = studies().flat_map(|(_, study)| study.figures());
    for figure in figures.filter(|figure| figure.clusters().is_some()) {
        assert!(figure.ci95().is_none_or(|[low, high]| (low..=high).contains(&figure.value().unwrap())), "{figure:?}");
    }
}
