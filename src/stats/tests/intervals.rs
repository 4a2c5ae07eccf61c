//! The jackknife against a naive one, and the rules on when there is no interval.

use super::super::inference::{t_cdf, t_quantile};
use super::super::*;
use super::study::Design;
use super::{assert_value, mean, table};

fn observations(values: impl IntoIterator<Item = f64>) -> Vec<ItemValue> {
    values.into_iter().enumerate().map(|(item, value)| ItemValue { cluster: item, item, value }).collect()
}

#[test]
fn subtracting_sums_equals_recomputing_without_each_dialogue() {
    let design = Design { dialogues: 15, items_per_dialogue: 10, systems: 4, raters: 3, raters_per_item: 3 };
    let mut study = design.draw(1);
    study.answers.retain(|(rater, each)| (rater + each.item) % 13 != 0);
    let figures = |study: &super::study::SimulatedStudy| [&study.agreement(), &study.scale()[..3]].concat();
    let replicates: Vec<_> = (0..design.dialogues)
        .map(|cluster| {
            let mut rest = study.clone();
            rest.answers.retain(|(_, each)| each.cluster != cluster);
            figures(&rest)
        })
        .collect();
    let mut compared = 0;
    for (i, figure) in figures(&study).into_iter().enumerate() {
        let Some([low, high]) = figure.ci95() else { continue };
        let values = replicates.iter().map(|figures| figures[i].value().unwrap());
        let mean = values.clone().sum::<f64>() / 15.0;
        let se = (14.0 / 15.0 * values.map(|value| (value - mean).powi(2)).sum::<f64>()).sqrt();
        assert_value(figure, low + 2.144_786_687_9 * se);
        assert_value(figure, high - 2.144_786_687_9 * se);
        compared += 1;
    }
    assert_eq!(compared, 25);
}

#[test]
fn the_t_quantile_inverts_the_distribution_at_any_size() {
    for freedom in (1..1100).chain([3_000, 140_000]) {
        assert!((t_cdf(t_quantile(freedom), freedom) - 0.975).abs() < 1e-9, "{freedom}");
    }
}

#[test]
fn an_interval_needs_ten_dialogues_and_warns_below_thirty() {
    for (dialogues, interval, warning) in [(9, false, true), (10, true, true), (29, true, true), (30, true, false)] {
        let mean = mean(&observations((0..dialogues).map(|i| (i % 2) as f64)), 0.0, 1.0);
        for figure in [mean, share((0..dialogues).map(|i| (i, i % 2 == 0)))] {
            assert_eq!((figure.ci95().is_some(), figure.has_few_clusters()), (interval, warning));
        }
    }
}

#[test]
fn dialogues_that_do_not_contribute_are_not_counted() {
    let rows = [vec![&[0, 1][..], &[0, 0], &[1, 1]], vec![&[0]; 20]].concat();
    assert_eq!(alpha(&table(2, &rows), Level::Nominal).clusters(), Some(3));
}

#[test]
fn an_undefined_replicate_leaves_no_interval() {
    let rows = [vec![&[0, 1, 1, 0][..]], vec![&[0, 0, 0, 0]; 20]].concat();
    let ratings = table(2, &rows);
    for figure in [alpha(&ratings, Level::Nominal), fleiss_kappa(&ratings), icc(&ratings, IccForm::Agreement)] {
        assert!(figure.value().is_some() && figure.no_interval() == Some(NoInterval::RestsOnOneDialogue), "{figure:?}");
    }
    assert!(ratings.is_lopsided());
}

#[test]
fn without_variance_only_a_share_has_an_interval() {
    assert_eq!(mean(&observations([0.1; 3000]), 0.0, 1.0).no_interval(), Some(NoInterval::NoVariation));
    let [low, high] = share((0..12).map(|cluster| (cluster, true))).ci95().unwrap();
    assert!((low - 12.0 / (12.0 + t_quantile(11).powi(2))).abs() < 1e-12 && high == 1.0);
}

#[test]
fn an_interval_is_capped_at_the_range() {
    let figure = mean(&observations([5.0; 11].into_iter().chain([1.0])), 1.0, 5.0);
    assert_eq!(figure.ci95().unwrap()[1], 5.0);
}

#[test]
fn items_weigh_the_same_and_a_difference_uses_shared_items() {
    let first = [observations([1.0, 4.0, 5.0]), observations([3.0])].concat();
    assert_value(mean(&first, 1.0, 5.0), 11.0 / 3.0);
    assert_value(difference(&first, &observations([1.0, 1.0]), -4.0..=4.0), 2.0);
}
