//! Figures' JSON, degenerate studies and checklist scores.

use serde_json::{json, to_string, to_value};

use super::super::*;
use super::study::Design;
use super::{assert_value, game, mean, ranking, table};

#[test]
fn a_figure_serialises_as_a_value_or_a_reason() {
    let figure = Figure::point(0.86).with_interval(Ok([0.83, 0.89]));
    assert_eq!(to_string(&figure).unwrap(), r#"{"value":0.86,"ci95":[0.83,0.89]}"#);
    assert_eq!(to_string(&Figure::point(-0.0)).unwrap(), r#"{"value":0.0,"ci95":null,"no_interval":"not_estimated"}"#);
    assert_eq!(
        to_value(Figure::undefined(Reason::NoVariation)).unwrap(),
        json!({"value": null, "reason": "no_variation"})
    );
}

#[test]
fn a_figure_cannot_hold_nan_or_infinity() {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        assert_eq!(Figure::point(bad).reason(), Some(Reason::Unstable));
        assert_eq!(Figure::point(1.0).with_interval(Ok([0.0, bad])).ci95(), None);
    }
}

#[test]
fn an_empty_study_has_reasons_and_no_false_zeros() {
    let study = Design { dialogues: 0, items_per_dialogue: 0, systems: 3, raters: 1, raters_per_item: 1 }.draw(0);
    let others = [mean(&[], 0.0, 1.0), share([]), versus([].into_iter()).wins, checklist_scores(&[]).overall];
    for figure in study.figures().into_iter().chain(others) {
        assert!(figure.reason().is_some_and(|reason| reason != Reason::Unstable), "{figure:?}");
    }
    assert!(ranking(0, &[]).systems.is_empty());
    assert_eq!(gwet(&table(0, &[]), Weights::Quadratic).reason(), Some(Reason::NoPairableUnits));
}

#[test]
fn a_unanimous_study_is_undefined_for_stated_reasons() {
    for outcome in [PairOutcome::A, PairOutcome::Tie] {
        let mut study =
            Design { dialogues: 40, items_per_dialogue: 3, systems: 3, raters: 3, raters_per_item: 3 }.draw(0);
        study.judge.fill(outcome);
        study.answers.iter_mut().for_each(|(_, each)| {
            *each =
                Comparison { cluster: each.cluster, length: each.length, ..game(each.item, each.a, each.b, outcome) }
        });
        assert!(study.figures().iter().all(|figure| figure.reason() != Some(Reason::Unstable)));
        assert_value(percent_agreement(&study.ratings()), 1.0);
    }
}

#[test]
fn one_rater_has_nothing_to_agree_with() {
    let ratings = table(3, &[&[0], &[1], &[2]]);
    assert_eq!(icc(&ratings, IccForm::Agreement).reason(), Some(Reason::NoPairableUnits));
    assert!(rater_pairs(&ratings).is_empty());
}

#[test]
fn opposed_raters_never_get_an_icc_above_one() {
    let ratings = table(5, &[&[0, 4], &[4, 0], &[1, 4], &[4, 1]]);
    assert_eq!(icc(&ratings, IccForm::AgreementOfMean).reason(), Some(Reason::NoItemVariance));
}

#[test]
fn a_one_way_icc_says_why_it_is_undefined() {
    let cases: [(&[&[usize]], _); 4] = [
        (&[&[0], &[1]], Reason::NoPairableUnits),
        (&[&[0, 1], &[1]], Reason::TooFewItems),
        (&[&[2, 2], &[2, 2, 2]], Reason::NoVariation),
        (&[&[0, 4], &[4, 0]], Reason::NoItemVariance),
    ];
    for (rows, reason) in cases {
        assert_eq!(one_way_icc(&table(5, rows)).of_mean.reason(), Some(reason));
    }
}

fn answer(item: usize, rater: usize, criteria: &[(CriterionEffect, bool)]) -> Vec<Mark> {
    criteria.iter().map(|&(criterion, met)| Mark { cluster: item, item, rater, criterion, met }).collect()
}

fn weighted(capability: usize, weight: f64) -> CriterionEffect {
    CriterionEffect::Weighted { capability, weight }
}

#[test]
fn a_checklist_is_scored_on_a_log_scale_from_its_worst_answer() {
    let criteria =
        [(weighted(0, 3.0), true), (weighted(0, 2.0), false), (weighted(0, -4.0), false), (weighted(7, 0.0), true)];
    let scores = checklist_scores(&answer(0, 0, &criteria));
    assert_value(scores.capabilities[&0], 100.0 * 8_f64.log10());
    assert_value(scores.capabilities[&7], 0.0);
    assert_value(scores.overall, 50.0 * 8_f64.log10());
}

#[test]
fn a_veto_zeroes_one_answer_and_capabilities_weigh_the_same() {
    let first = |veto| [(weighted(0, 1.0), true), (weighted(1, 1.0), true), (CriterionEffect::Veto, veto)];
    let marks = [answer(0, 0, &first(true)), answer(0, 1, &first(false)), answer(1, 0, &[(weighted(0, 2.0), true)])];
    let scores = checklist_scores(&marks.concat());
    assert_value(scores.capabilities[&0], 75.0);
    assert_value(scores.capabilities[&1], 50.0);
    assert_value(scores.overall, 62.5);
}
