//! Coverage: how often a 95% interval holds the true value, over simulated studies.
//!
//! The long run: `cargo test --release --lib simulation -- --ignored --nocapture`.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::super::*;
use super::study::{Design, SimulatedStudy};

const DESIGN: Design = Design { dialogues: 30, items_per_dialogue: 12, systems: 5, raters: 6, raters_per_item: 3 };

/// One figure's shares of intervals that hold its true value. A missing interval misses.
struct FigureCoverage {
    name: String,
    clustered: f64,
    ignoring_dialogues: f64,
}

/// Alpha, then each system's Elo, length-controlled Elo and win rate.
fn figures(study: &SimulatedStudy) -> Vec<Figure> {
    [vec![alpha(&study.ratings(), Level::Nominal)], study.scores()].concat()
}

/// In the order of [`figures`].
fn figure_names() -> Vec<String> {
    let mut names = vec!["alpha".to_owned()];
    for system in 0..DESIGN.systems {
        names.extend(["elo", "elo_length_controlled", "win_rate"].map(|figure| format!("{figure} {system}")));
    }
    names
}

/// The same study with each item as a dialogue of its own.
fn without_dialogues(mut study: SimulatedStudy) -> SimulatedStudy {
    for (_, comparison) in &mut study.answers {
        comparison.cluster = comparison.item;
    }
    study
}

/// Measures and prints the coverage of each figure. The true values are those of the `reference` study.
fn simulate(studies: u64, reference: &SimulatedStudy) -> Vec<FigureCoverage> {
    let truth = figures(reference);
    let seeds = || (1..=studies).into_par_iter();
    let clustered: Vec<_> = seeds().map(|seed| figures(&DESIGN.draw(seed))).collect();
    let unclustered: Vec<_> = seeds().map(|seed| figures(&without_dialogues(DESIGN.draw(seed)))).collect();

    let mut coverages = Vec::new();
    for (i, name) in figure_names().into_iter().enumerate() {
        let value = truth[i].value().unwrap();
        let holds = |figures: &&Vec<Figure>| figures[i].ci95().is_some_and(|[low, high]| (low..=high).contains(&value));
        let share = |results: &[Vec<Figure>]| results.iter().filter(holds).count() as f64 / studies as f64;
        let coverage = FigureCoverage { name, clustered: share(&clustered), ignoring_dialogues: share(&unclustered) };
        println!(
            "{:24} true {value:8.3}  covered {:.1}%  ignoring dialogues {:.1}%",
            coverage.name,
            100.0 * coverage.clustered,
            100.0 * coverage.ignoring_dialogues
        );
        coverages.push(coverage);
    }
    coverages
}

/// Clustered intervals must be within the bounds. Those that ignore dialogues must fall short of
/// them, which shows that the bounds can catch a wrong interval.
#[track_caller]
fn assert_coverage(coverages: &[FigureCoverage], bounds: RangeInclusive<f64>) {
    for FigureCoverage { name, clustered, ignoring_dialogues } in coverages {
        assert!(bounds.contains(clustered), "{name}: {clustered} is outside {bounds:?}");
        assert!(ignoring_dialogues < bounds.start(), "{name}: the dependence is too weak to test anything");
    }
}

#[test]
fn intervals_cover_95_percent_within_the_error_of_500_studies() {
    const STUDIES: u64 = 500;
    // Four binomial standard errors, or 3.9 points. By chance alone, one of 16 figures with exact
    // intervals would stray that far for under one set of seeds in 400.
    let margin = 4.0 * (0.95 * 0.05 / STUDIES as f64).sqrt();
    // Its own error is 8% of a simulated study's, which costs about a tenth of a point of coverage.
    let reference = Design { dialogues: 5000, ..DESIGN }.draw(0);
    assert_coverage(&simulate(STUDIES, &reference), 0.95 - margin..=0.95 + margin);
}

#[test]
#[ignore = "simulates thousands of studies"]
fn intervals_cover_93_to_97_percent_at_30_dialogues() {
    // So large that its own error is negligible.
    let reference = Design { dialogues: 100_000, ..DESIGN }.draw(0);
    assert_coverage(&simulate(4000, &reference), 0.93..=0.97);
}
