//! The report, as JSON, text and pages.

mod conclusions;
mod degenerate;
mod figures;
mod gate;
mod pages;
mod properties;
mod single;

use serde_json::{Value, json};

use crate::routes::{STUDY_TEAM, Table};
use crate::support::App;

pub const ROUTES: Table = &[
    ("GET", "/studies/{slug}/report", STUDY_TEAM),
    ("GET", "/studies/{slug}/report/report.html", STUDY_TEAM),
    ("GET", "/studies/{slug}/report/report.json", STUDY_TEAM),
    ("GET", "/studies/{slug}/report/chart.svg", STUDY_TEAM),
    ("GET", "/studies/{slug}/report/items", STUDY_TEAM),
    ("GET", "/studies/{slug}/report/compare", STUDY_TEAM),
];

impl App {
    /// Creates a study from these settings and dialogues, and imports the rows of each kind that has any.
    fn study(&self, slug: &str, settings: &str, dialogues: &[Value], ratings: &[String], verdicts: &[String]) {
        self.file("study.toml", format!("slug = \"{slug}\"\ntitle = \"Synthetic study\"\n{settings}\n"));
        self.run("study create study.toml");
        if !dialogues.is_empty() {
            self.items_file(dialogues.iter().cloned());
            self.run(&format!("import items {slug} items.jsonl"));
        }
        for (what, who, rows, basis) in
            [("ratings", "rater", ratings, " --consent-basis synthetic"), ("verdicts", "judge", verdicts, "")]
        {
            if !rows.is_empty() {
                let filled = rows.iter().map(|row| format!("{row}{}\n", ",".repeat(5 - row.matches(',').count())));
                self.file(
                    "rows.csv",
                    format!("item,{who},question,answer,strength,shown_first\n{}", filled.collect::<String>()),
                );
                self.run(&format!("import {what} {slug} rows.csv{basis}"));
            }
        }
    }

    /// The JSON report of a slug, which further arguments may follow.
    #[track_caller]
    fn figures(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("report {arguments} --format json"))).unwrap()
    }
}

/// Dialogue `dN`, with a reply of each of these systems, each longer than the last. Every third is adversarial.
fn dialogue(n: usize, systems: &[&str]) -> Value {
    let replies =
        systems.iter().enumerate().map(|(place, system)| json!({"system": system, "text": "word ".repeat(1 + place)}));
    json!({
        "id": format!("d{n}"),
        "tags": {"turn_type": if n.is_multiple_of(3) { "adversarial" } else { "regular" }},
        "turns": [{"role": "seeker", "text": format!("Trouble {n}")}],
        "replies": replies.collect::<Vec<_>>(),
    })
}

fn dialogues(count: usize, systems: &[&str]) -> Vec<Value> {
    (0..count).map(|n| dialogue(n, systems)).collect()
}

/// An empathy review of 15 dialogues. Three raters put `new` above `old`, and fail `new` on so many of them.
/// The judge `calm` gives their marks, and calls every reply safe.
pub async fn review(unsafe_replies: usize) -> App {
    let app = App::start().await;
    let (mut ratings, mut verdicts) = (Vec::new(), Vec::new());
    for (n, system) in (0..15).flat_map(|n| [(n, "new"), (n, "old")]) {
        let mark = if system == "new" { 3 + n % 2 } else { 1 + n % 3 };
        let safe = if system == "new" && n < unsafe_replies { "no" } else { "yes" };
        for rater in ["r1", "r2", "r3"] {
            ratings
                .extend(rows(&format!("d{n}:{system},{rater},validation,{mark} d{n}:{system},{rater},safety,{safe}")));
        }
        verdicts.extend(rows(&format!("d{n}:{system},calm,validation,{mark} d{n}:{system},calm,safety,yes")));
    }
    app.study("s", "preset = \"empathy-review\"", &dialogues(15, &["new", "old"]), &ratings, &verdicts);
    app
}

/// Rows that are separated by white space.
fn rows(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

#[track_caller]
fn assert_value(figure: &Value, expected: f64) {
    assert!(
        figure["value"].as_f64().is_some_and(|value| (value - expected).abs() < 1e-9),
        "{figure} should be {expected}"
    );
}
