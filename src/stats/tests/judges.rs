//! A judge's answers and their comparison with people, in cases worked out on paper.

use super::super::PairOutcome::{A, B, Tie};
use super::super::*;
use super::{assert_value, table};

#[test]
fn two_orders_that_differ_make_a_tie_and_one_stands_alone() {
    assert_eq!(PairOutcome::of_both_orders(Some(A), Some(A)), Some(A));
    assert_eq!(PairOutcome::of_both_orders(Some(A), Some(B)), Some(Tie));
    assert_eq!(PairOutcome::of_both_orders(Some(Tie), Some(B)), Some(Tie));
    assert_eq!(PairOutcome::of_both_orders(None, Some(B)), Some(B));
    assert_eq!(PairOutcome::of_both_orders(None, None), None);
}

#[test]
fn an_ensemble_takes_the_sign_the_lower_median_or_the_majority() {
    assert_eq!(ensemble_preference([Tie, Tie, B]), Some(B));
    assert_eq!(ensemble_preference([A, B]), Some(Tie));
    assert_eq!(ensemble_preference([]), None);
    assert_eq!(ensemble_scale(&mut [5, 2, 4, 1]), Some(2));
    assert_eq!(ensemble_scale::<u8>(&mut []), None);
    assert_eq!(ensemble_yes_no([true, false, true]), Some(true));
    assert_eq!(ensemble_yes_no([true, false]), None);
}

#[test]
fn a_tie_on_a_question_without_ties_is_half_a_vote_for_each_side() {
    let ratings = table(2, &[&[0, 0, 1], &[1, 1, 1]]);
    let verdicts = [Tie, B].map(|outcome| Some(outcome.verdict(false)));
    let judge = compare_judge(&ratings, &verdicts);
    for figure in [judge.jh_matched, judge.jh_pooled, judge.vs_majority] {
        assert_value(figure, 0.75);
    }
    assert_value(judge.gap, 0.75 - 2.0 / 3.0);
    assert_value(judge.jh_kappa, 0.4);
    assert_eq!(judge.confusion, [[1.0, 0.5], [1.0, 3.5]]);
    let no_ties = compare_without_ties(&ratings, &verdicts);
    assert_value(no_ties.jh_pooled_no_ties, 1.0);
    assert_value(no_ties.jh_kept, 0.5);
    assert_value(no_ties.hh_kept, 1.0);
}

#[test]
fn pooled_figures_use_only_items_with_a_verdict() {
    let ratings = table(3, &[&[0, 0, 1], &[2], &[0, 2]]);
    let verdicts = [Some(A.verdict(true)), Some(B.verdict(true)), None];
    let judge = compare_judge(&ratings, &verdicts);
    assert_eq!((judge.judged_units, judge.matched_units), (2, 1));
    assert_value(judge.hh_pooled, 1.0 / 3.0);
    assert_value(judge.jh_pooled, 0.75);
    assert_value(compare_without_ties(&ratings, &verdicts).hh_kept, 1.0 / 3.0);
}

#[test]
fn half_of_the_raters_are_no_majority() {
    let judge = compare_judge(&table(3, &[&[0, 0, 1, 2]]), &[Some(CodedVerdict::Category(0))]);
    assert_eq!(judge.vs_majority.reason(), Some(Reason::NoMajority));
}

#[test]
fn without_variance_the_alternative_annotator_test_is_certain() {
    let ratings = table(2, &[&[0, 0, 0][..]; 30]);
    for (outcome, p_value) in [(A, 0.0), (Tie, 1.0), (B, 1.0)] {
        let test = alt_test(&ratings, &[Some(outcome.verdict(false)); 30], Scoring::Accuracy, 0.2);
        assert_eq!((test.raters[0].p_value, test.passes()), (p_value, Some(outcome == A)));
    }
}

fn scale(judge: impl Fn(usize) -> f64) -> crate::stats::scale::ScaleComparison {
    let item = |i| ScaleItem { cluster: i / 8, system: i % 8, judge: judge(i), people: (i % 8) as f64 };
    compare_scale(&(0..96).map(item).collect::<Vec<_>>(), 9.0)
}

#[test]
fn a_lenient_judge_is_consistent_but_agrees_less() {
    let scale = scale(|i| (i % 8 + 2) as f64);
    assert_value(scale.bias, 2.0);
    assert_value(scale.icc_consistency, 1.0);
    assert_value(scale.icc_consistency_systems.figure, 1.0);
    assert_value(scale.icc_agreement_systems.figure, 0.75);
    assert_eq!(scale.icc_consistency_systems.band, None);
    assert!(scale.icc_agreement_systems.band.is_some());
}

#[test]
fn resamples_outside_zero_to_one_are_dropped_and_counted() {
    let systems = scale(|i| (i * 3 % 8) as f64).icc_consistency_systems;
    let [low, high] = systems.figure.ci95().unwrap();
    assert!(systems.dropped > 50 && 0.0 <= low && high <= 1.0, "{systems:?}");
    assert_eq!(systems.band, Some(Band::Poor));
}

#[test]
fn a_band_includes_its_upper_width() {
    assert_eq!(
        [0.355, 0.356, 0.56, 0.561].map(Band::of_width),
        [Band::Good, Band::Moderate, Band::Moderate, Band::Poor]
    );
}
