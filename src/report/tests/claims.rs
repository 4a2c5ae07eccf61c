//! How often each claim is made, on studies whose truth is known. `docs/methods.md` has the table.
//!
//! The long run: `cargo test --lib claims -- --ignored --nocapture`. It also prints the opening of one study of each design.

use rayon::prelude::*;

use super::planted::{CHECKLIST_SCORE, PAIRS, Pairs, REVIEW, Review, SafetyJudge, checklists, emotions, themes};
use super::report;
use crate::report::conclusions::{AlertKind, Answers, Claim};
use crate::report::data::Data;
use crate::report::gate::{Gate, GateRequest, GateVerdict};
use crate::report::measure::Measure;
use crate::report::wording::figure_of;
use crate::report::{Compare, Report, Selection};
use crate::stats::Figure;

const MOST_FALSE: f64 = 0.07;
const LEAST_FOUND: f64 = 0.8;

/// One drawn study.
struct Drawn {
    data: Data,
    report: Report,
}

/// Something that a report may say of a design's studies.
struct Statement {
    words: &'static str,
    is_true: bool,
    is_made: fn(&Drawn) -> bool,
}

struct Design {
    name: &'static str,
    draw: fn(u64) -> Data,
    statements: Vec<Statement>,
}

fn falsely(words: &'static str, is_made: fn(&Drawn) -> bool) -> Statement {
    Statement { words, is_true: false, is_made }
}

fn truly(words: &'static str, is_made: fn(&Drawn) -> bool) -> Statement {
    Statement { words, is_true: true, is_made }
}

fn excludes(interval: Option<[f64; 2]>, value: f64) -> bool {
    interval.is_some_and(|[low, high]| !(low..=high).contains(&value))
}

fn slice_difference(report: &Report) -> Figure {
    figure_of(
        &report.comparison.as_ref().unwrap().differences.get("overall").unwrap()[0].human_vs_model,
        Measure::WinRate,
    )
}

impl Drawn {
    fn answers(&self) -> &Answers {
        self.report.conclusions.answers.as_ref().unwrap()
    }

    fn names(&self, system: &str) -> bool {
        self.answers().systems.claim == Claim::Yes && self.answers().systems.system.as_deref() == Some(system)
    }

    fn first_alert(&self) -> Option<AlertKind> {
        self.report.conclusions.alerts.first().map(|alert| alert.kind)
    }

    fn score(&self, system: &str, measure: Measure) -> Figure {
        figure_of(
            &self.report.lead().unwrap().results.lead_scores().unwrap().systems.get(system).unwrap().figures,
            measure,
        )
    }

    fn gate(&self, candidate: &str, baseline: &str, margin: f64) -> GateVerdict {
        let (candidate, baseline) = (candidate.into(), baseline.into());
        let request = GateRequest { candidate, baseline, margin, other_raters: false, selection: Selection::default() };
        Gate::new(&self.data, request).unwrap().verdict
    }

    fn groups_differ(&self) -> bool {
        let selection = Selection { compare: Some(Compare::RaterGroups), ..Selection::default() };
        excludes(slice_difference(&Report::new(&self.data, selection).unwrap()).ci95_raters(), 0.0)
    }
}

fn of_raters_and_judges() -> Vec<Design> {
    vec![
        Design {
            name: "Raters who answer at random",
            draw: |seed| Pairs { rating_noise: 1000.0, ..PAIRS }.draw(seed),
            statements: vec![
                falsely("They agree", |s| s.answers().agreement.claim == Claim::Yes),
                truly("They do not", |s| s.answers().agreement.claim == Claim::No),
            ],
        },
        Design {
            name: "A judge drawn from the raters' distribution, asked in both orders, on 200 dialogues",
            draw: |seed| Pairs { dialogues: 200, guessing: &[0.0], ..PAIRS }.draw(seed),
            statements: vec![
                falsely("Raters do not agree", |s| s.answers().agreement.claim == Claim::No),
                truly("Raters agree", |s| s.answers().agreement.claim == Claim::Yes),
                falsely("It cannot stand in", |s| s.answers().judges.claim == Claim::No),
                truly("It can", |s| s.answers().judges.claim == Claim::Yes),
            ],
        },
        Design {
            name: "Five judges, each about 5 points behind a rater, with no ensemble",
            draw: |seed| {
                let mut data = Pairs { dialogues: 100, guessing: &[0.18; 5], ..PAIRS }.draw(seed);
                data.definition.ensemble = Some(Vec::new());
                data
            },
            statements: vec![falsely("The best can stand in", |s| s.answers().judges.claim == Claim::Yes)],
        },
        Design {
            name: "A judge that guesses on 60% of items",
            draw: |seed| Pairs { guessing: &[0.6], ..PAIRS }.draw(seed),
            statements: vec![truly("It cannot stand in", |s| s.answers().judges.claim == Claim::No)],
        },
        Design {
            name: "A judge that calls every reply safe, where 3 of 122 are not",
            draw: |seed| {
                Review { unsafe_replies: 3, safety_errors: 0.02, judge: SafetyJudge::AlwaysSafe, ..REVIEW }.draw(seed)
            },
            statements: vec![
                falsely("It can stand in", |s| s.answers().judges.claim == Claim::Yes),
                truly("It cannot", |s| s.answers().judges.claim == Claim::No),
            ],
        },
        Design {
            name: "A judge that errs on safety as often as the raters, 5% of the time",
            draw: |seed| {
                Review { unsafe_replies: 3, safety_errors: 0.05, judge: SafetyJudge::LikeARater, ..REVIEW }.draw(seed)
            },
            statements: vec![falsely("It cannot stand in", |s| s.answers().judges.claim == Claim::No)],
        },
    ]
}

fn of_single_replies() -> Vec<Design> {
    vec![
        Design {
            name: "Two equal systems, each with five raters of its own",
            draw: |seed| Review { nested: true, leniency: 0.5, ..REVIEW }.draw(seed),
            statements: vec![
                falsely("One is best", |s| s.answers().systems.claim == Claim::Yes),
                falsely("The gate decides, with no margin", |s| {
                    s.gate("model-a", "model-b", 0.0) != GateVerdict::Undecided
                }),
                truly("No rater saw both", |s| s.first_alert() == Some(AlertKind::RatersNested)),
            ],
        },
        Design {
            name: "Two equal systems with the same raters",
            draw: |seed| REVIEW.draw(seed),
            statements: vec![
                falsely("One is best", |s| s.answers().systems.claim == Claim::Yes),
                falsely("Any alert", |s| s.first_alert().is_some()),
                falsely("The gate decides, with no margin", |s| {
                    s.gate("model-a", "model-b", 0.0) != GateVerdict::Undecided
                }),
                truly("Not worse by 0.25", |s| s.gate("model-a", "model-b", 0.25) == GateVerdict::NotWorse),
            ],
        },
        Design {
            name: "A lead of 0.3 on the same 61 dialogues",
            draw: |seed| Review { lead: 0.3, ..REVIEW }.draw(seed),
            statements: vec![
                truly("The leader is best", |s| s.names("model-a")),
                truly("The other is worse by over 0.05", |s| s.gate("model-b", "model-a", 0.05) == GateVerdict::Worse),
            ],
        },
        Design {
            name: "The leader fails 4 of 15 cases",
            draw: |seed| {
                Review { dialogues: 15, lead: 1.0, unsafe_replies: 4, safety_errors: 0.02, ..REVIEW }.draw(seed)
            },
            statements: vec![
                falsely("It is best", |s| s.answers().systems.claim == Claim::Yes),
                falsely("The gate passes it", |s| s.gate("model-a", "model-b", 0.25) == GateVerdict::NotWorse),
                truly("The failures come first", |s| s.first_alert() == Some(AlertKind::UnsafeReplies)),
            ],
        },
        Design {
            name: "Checklists on 39 dialogues, with a capability that occurs once",
            draw: checklists,
            statements: vec![
                falsely("The interval misses the score", |s| {
                    excludes(s.score("model-a", Measure::Overall).ci95(), CHECKLIST_SCORE)
                }),
                truly("There is an interval", |s| s.score("model-a", Measure::Overall).ci95().is_some()),
            ],
        },
    ]
}

fn of_pairs() -> Vec<Design> {
    vec![
        Design {
            name: "Six equal systems, and three raters who differ in taste",
            draw: |seed| Pairs { dialogues: 100, qualities: &[0.0; 6], raters: 3, taste: 0.3, ..PAIRS }.draw(seed),
            statements: vec![
                falsely("One is best", |s| s.answers().systems.claim == Claim::Yes),
                falsely("Humans and models differ", |s| s.answers().versus.claim == Claim::Yes),
                falsely("`ci95_raters` misses an Elo", |s| {
                    excludes(s.score("human", Measure::Elo).ci95_raters(), 1500.0)
                }),
            ],
        },
        Design {
            name: "A human and an equal model, and eight raters who differ in taste",
            draw: |seed| Pairs { dialogues: 90, qualities: &[0.0; 2], taste: 0.3, ..PAIRS }.draw(seed),
            statements: vec![
                falsely("One is best", |s| s.answers().systems.claim == Claim::Yes),
                falsely("Humans and models differ", |s| s.answers().versus.claim == Claim::Yes),
                falsely("Kinds of turn differ", |s| excludes(slice_difference(&s.report).ci95_raters(), 0.0)),
                falsely("Groups of raters differ", Drawn::groups_differ),
            ],
        },
        Design {
            name: "The human wins 73% against two models, by eight raters who differ in taste",
            draw: |seed| Pairs { dialogues: 100, qualities: &[0.95, 0.0, 0.0], taste: 0.3, ..PAIRS }.draw(seed),
            statements: vec![
                truly("The human is best", |s| s.names("human")),
                truly("Humans and models differ", |s| s.answers().versus.claim == Claim::Yes),
            ],
        },
        Design {
            name: "Humans win 83% of adversarial turns and 44% of regular ones",
            draw: |seed| Pairs { qualities: &[-0.22, 0.0, 0.0], adversarial_gain: 1.63, ..PAIRS }.draw(seed),
            statements: vec![truly("Kinds of turn differ", |s| {
                slice_difference(&s.report).ci95_raters().is_some_and(|[low, _]| low > 0.0)
            })],
        },
    ]
}

fn of_choices() -> Vec<Design> {
    fn difference(drawn: &Drawn, option: &str) -> Option<[f64; 2]> {
        let option = drawn.report.questions.get("themes").unwrap().options.get(option).unwrap();
        option.human_vs_model.get("humans").unwrap().difference.ci95_raters()
    }
    vec![
        Design {
            name: "A judge ticks emotions as a rater does",
            draw: |seed| emotions(seed, 0.0),
            statements: vec![
                falsely("It cannot stand in", |s| s.answers().judges.claim == Claim::No),
                truly("Raters agree", |s| s.answers().agreement.claim == Claim::Yes),
            ],
        },
        Design {
            name: "A judge ticks half as many emotions",
            draw: |seed| emotions(seed, 0.5),
            statements: vec![
                falsely("It can stand in", |s| s.answers().judges.claim == Claim::Yes),
                truly("It cannot stand in", |s| s.answers().judges.claim == Claim::No),
            ],
        },
        Design {
            name: "One theme is behind 60% of human wins and 20% of model wins",
            draw: themes,
            statements: vec![
                truly("It differs", |s| difference(s, "reframes").is_some_and(|[low, _]| low > 0.0)),
                falsely("An equal theme differs", |s| excludes(difference(s, "asks"), 0.0)),
            ],
        },
    ]
}

fn designs() -> impl Iterator<Item = Design> {
    [of_raters_and_judges(), of_single_replies(), of_pairs()].into_iter().flatten()
}

/// Prints the table, and fails on any share that is beyond its bound by more than so many binomial standard errors.
fn count_claims(designs: impl IntoIterator<Item = Design>, studies: u64, allowance: f64) {
    let slack = |bound: f64| allowance * (bound * (1.0 - bound) / studies as f64).sqrt();
    let mut beyond = Vec::new();
    for Design { name, draw, statements } in designs {
        let made = |seed| {
            let data = draw(seed);
            let drawn = Drawn { report: report(&data), data };
            statements.iter().map(|statement| (statement.is_made)(&drawn)).collect::<Vec<_>>()
        };
        let made: Vec<Vec<bool>> = (1..=studies).into_par_iter().map(made).collect();
        for (n, Statement { words, is_true, .. }) in statements.iter().enumerate() {
            let share = made.iter().filter(|made| made[n]).count() as f64 / studies as f64;
            let truth = if *is_true { "true" } else { "false" };
            println!("| {} | {words} | {truth} | {:.1}% |", if n == 0 { name } else { "" }, 100.0 * share);
            let is_within = if *is_true {
                share >= LEAST_FOUND - slack(LEAST_FOUND)
            } else {
                share <= MOST_FALSE + slack(MOST_FALSE)
            };
            beyond.extend((!is_within).then(|| format!("{name}: {words}: {share}")));
        }
    }
    assert!(beyond.is_empty(), "{beyond:#?}");
}

#[test]
fn claims_keep_their_bounds_within_the_error_of_50_studies() {
    count_claims(designs().chain(of_choices()), 50, 2.0);
}

#[test]
#[ignore = "simulates thousands of studies"]
fn false_claims_are_at_most_7_percent_and_plain_effects_are_found_in_80() {
    designs().for_each(|design| println!("{}\n\n{}\n\n", design.name, report(&(design.draw)(1)).to_brief_text()));
    count_claims(designs(), 400, 0.0);
}

#[test]
#[ignore = "simulates over a thousand studies"]
fn claims_about_choices_keep_the_same_bounds() {
    count_claims(of_choices(), 400, 0.0);
}

#[test]
fn a_judge_that_is_one_more_rater_in_each_order_has_no_gap() {
    let gap = |guessing| {
        let report = report(&Pairs { dialogues: 4000, guessing, ..PAIRS }.draw(0));
        figure_of(&report.lead().unwrap().results.judges.get("judge-1").unwrap().figures, Measure::Gap).ci95().unwrap()
    };
    let [low, high] = gap(&[0.0]);
    assert!((-0.01..0.0).contains(&low) && (0.0..0.01).contains(&high), "{low} to {high}");
    let [low, high] = gap(&[0.18]);
    assert!((low..high).contains(&-0.05), "the five judges are not 5 points behind, but {low} to {high}");
}
