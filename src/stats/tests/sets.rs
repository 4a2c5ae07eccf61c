//! Sets of options, against NLTK and scikit-learn.

use serde_json::Value;

use crate::stats::{ChosenSet, Figure, JudgedSets, PairOutcome, Reason, alpha_masi, number_and_variety};

fn sets(reference: &Value, source: &str) -> Vec<ChosenSet> {
    let items = reference["items"].as_array().unwrap().iter().enumerate();
    let sets = items.flat_map(|(item, given)| {
        given[source].as_array().unwrap().iter().enumerate().map(move |(rater, chosen)| ChosenSet {
            cluster: given["cluster"].as_u64().unwrap() as usize,
            item,
            rater,
            options: chosen.as_array().unwrap().iter().map(|option| 1 << option.as_u64().unwrap()).sum(),
            preference: None,
        })
    });
    sets.collect()
}

fn of_items(items: &[&[u64]]) -> Vec<ChosenSet> {
    let set =
        |item, (rater, &options)| ChosenSet { cluster: item, item, rater, options, preference: Some(PairOutcome::A) };
    items.iter().enumerate().flat_map(|(item, sets)| sets.iter().enumerate().map(move |each| set(item, each))).collect()
}

#[test]
fn values_and_intervals_match_the_libraries() {
    let reference: Value =
        serde_json::from_str(include_str!("../../../tests/fixtures/choices_reference.json")).unwrap();
    let options = reference["options"].as_u64().unwrap() as usize;
    let [people, judge] = ["people", "judge"].map(|source| sets(&reference, source));
    let judged = JudgedSets::new(&people, &judge);
    let figures: [(&str, Figure); 7] = [
        ("alpha_masi", alpha_masi(&people)),
        ("f1_micro", judged.f1(options).micro),
        ("f1_macro", judged.f1(options).mean_over_options),
        ("hh_f1_micro", judged.raters_f1(options).micro),
        ("hh_f1_macro", judged.raters_f1(options).mean_over_options),
        ("f1_gap", judged.f1_gap()),
        ("overlap", judged.overlap().found),
    ];
    for (key, figure) in figures {
        let [low, high] = figure.ci95().unwrap();
        for (n, ours) in [figure.value().unwrap(), low, high].into_iter().enumerate() {
            assert!((ours - reference[key][n].as_f64().unwrap()).abs() < 1e-9, "{key}[{n}] is {ours}");
        }
    }
    let chance = judged.overlap().by_chance.value().unwrap();
    assert!((chance - reference["overlap_over_all_pairs_of_items"].as_f64().unwrap()).abs() < 0.01, "{chance}");
}

#[test]
fn sets_that_never_vary_or_are_all_empty_have_reasons() {
    let empty = of_items(&[&[0, 0][..]; 12]);
    assert_eq!(alpha_masi(&empty).reason(), Some(Reason::NoVariation));
    assert_eq!(alpha_masi(&of_items(&[&[1], &[2]])).reason(), Some(Reason::NoPairableUnits));
    let judged = JudgedSets::new(&empty, &empty);
    assert_eq!([judged.f1(3).micro, judged.f1_gap()].map(|figure| figure.reason()), [Some(Reason::NothingChosen); 2]);
    assert_eq!(judged.overlap().found.value(), Some(1.0));
    assert_eq!(JudgedSets::new(&empty, &[]).overlap().by_chance.reason(), Some(Reason::NoData));
}

#[test]
fn overlap_where_agreed_leaves_out_votes_for_the_other_reply() {
    let people = of_items(&[&[0b11], &[0b01]]);
    let mut judge = of_items(&[&[0b01], &[0b10]]);
    judge[1].preference = Some(PairOutcome::B);
    let judged = JudgedSets::new(&people, &judge);
    assert_eq!(
        [judged.overlap(), judged.overlap_where_agreed()].map(|each| each.found.value()),
        [Some(0.25), Some(0.5)]
    );
}

#[test]
fn variety_counts_equally_common_options() {
    let values = |items: &[&[u64]]| number_and_variety(4, &of_items(items)).map(|figure| figure.value().unwrap());
    assert_eq!(values(&[&[0b01, 0b01], &[0b01]]), [1.0, 1.0]);
    assert_eq!(values(&[&[0b0011], &[0b1100, 0b1100]]), [2.0, 4.0]);
}
