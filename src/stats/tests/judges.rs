//! A judge's answers and their comparison with people, in cases worked out on paper.

use super::super::PairOutcome::{A, B, Tie};
use super::super::*;
use super::{assert_value, table, verdict};

fn of_orders(answers: [PairOutcome; 2], has_tie: bool) -> Option<CodedVerdict> {
    Some(CodedVerdict::Pair { vote: PairVote::of_orders(answers)?, has_tie })
}

#[test]
fn two_orders_that_differ_are_half_a_vote_each_and_never_a_tie() {
    let ratings = table(3, &[&[0, 0, 1], &[1, 2, 2]]);
    let verdicts = [of_orders([A, B], true), of_orders([Tie, B], true)];
    let judge = compare_judge(&ratings, &verdicts);
    assert_eq!(judge.confusion, [[1.0, 0.5, 0.0], [0.0, 0.5, 1.0], [1.0, 1.0, 1.0]]);
    assert_value(judge.jh_matched, 2.5 / 6.0);
    assert_value(judge.vs_majority, 0.5);
    let no_ties = compare_without_ties(&ratings, &verdicts);
    assert_value(no_ties.jh_pooled_no_ties, 2.0 / 3.0);
    assert_value(no_ties.jh_kept, 0.5);
    assert_eq!(PairVote::of_orders([]), None);
}

#[test]
fn in_the_alternative_annotator_test_each_order_wins_or_loses_alone() {
    let test = alt_test(&table(3, &[&[0, 0, 0][..]; 30]), &[of_orders([A, B], true); 30], Scoring::Accuracy, 0.2);
    assert_value(test.advantage, 0.5);
    assert_eq!(test.passes(), Some(false));
}

#[test]
fn a_judge_misses_the_rare_answer_if_it_finds_fewer_than_a_rater_would() {
    let rows = [vec![&[0, 0, 0][..]; 3], vec![&[1, 1, 1]; 40]].concat();
    for (caught, misses, catches) in [(0, true, false), (2, false, false), (3, false, true)] {
        let verdicts: Vec<_> = (0..43).map(|unit| Some(CodedVerdict::Category(usize::from(unit >= caught)))).collect();
        assert_eq!(rare_answers(&table(2, &rows), &verdicts, 1), RareAnswers { items: 3, caught, misses, catches });
    }
}

#[test]
fn an_ensemble_takes_the_sign_the_lower_median_or_the_majority() {
    assert_eq!(ensemble_preference([Tie, Tie, B].map(PairVote::from)), Some(B));
    assert_eq!(ensemble_preference([A, B].map(PairVote::from)), Some(Tie));
    assert_eq!(ensemble_preference([[A, Tie], [A, B]].into_iter().flat_map(PairVote::of_orders)), Some(A));
    assert_eq!(ensemble_preference([]), None);
    assert_eq!(ensemble_scale(&mut [5, 2, 4, 1]), Some(2));
    assert_eq!(ensemble_scale::<u8>(&mut []), None);
    assert_eq!(ensemble_yes_no([true, false, true]), Some(true));
    assert_eq!(ensemble_yes_no([true, false]), None);
}

#[test]
fn a_tie_on_a_question_without_ties_is_half_a_vote_for_each_side() {
    let ratings = table(2, &[&[0, 0, 1], &[1, 1, 1]]);
    let verdicts = [Tie, B].map(|outcome| verdict(outcome, false));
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
    let verdicts = [verdict(A, true), verdict(B, true), None];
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
        let test = alt_test(&ratings, &[verdict(outcome, false); 30], Scoring::Accuracy, 0.2);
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
