//! Prints figures, and remembers whether each met its target.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

static MISSED: AtomicBool = AtomicBool::new(false);

pub fn all_met() -> bool {
    !MISSED.load(Ordering::Relaxed)
}

fn print(label: &str, value: f64, unit: &str, verdict: &str) {
    let places = if value < 10.0 { 2 } else { usize::from(value < 100.0) };
    println!("{}", format!("  {label:<48} {value:>8.places$} {unit:<9} {verdict}").trim_end());
}

fn judge(label: &str, value: f64, unit: &str, target: &str, met: bool) {
    MISSED.fetch_or(!met, Ordering::Relaxed);
    print(label, value, unit, &format!("{}: {target}", if met { "met" } else { "MISSED" }));
}

pub fn note(label: &str, value: f64, unit: &str) {
    print(label, value, unit, "");
}

/// Notes the median of some rounds, with the lowest and the highest.
pub fn note_range(label: &str, values: Vec<f64>, unit: &str) {
    let lowest = values.iter().copied().fold(f64::INFINITY, f64::min);
    let highest = values.iter().copied().fold(0.0, f64::max);
    print(label, median(values), unit, &format!("from {lowest:.0} to {highest:.0}"));
}

pub fn under(label: &str, value: f64, unit: &str, limit: f64) {
    judge(label, value, unit, &format!("under {limit}"), value < limit);
}

pub fn at_least(label: &str, value: f64, unit: &str, limit: f64) {
    judge(label, value, unit, &format!("at least {limit}"), value >= limit);
}

/// In milliseconds, by nearest rank.
fn percentile(sorted: &[Duration], percent: usize) -> f64 {
    sorted[(sorted.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1000.0
}

/// What a rater waits for must have a 99th percentile under 100 ms.
pub fn waits(label: &str, mut times: Vec<Duration>) {
    assert!(!times.is_empty(), "{label} never happened, so the scenario measured nothing");
    times.sort();
    note(&format!("{label}, median of {}", times.len()), percentile(&times, 50), "ms");
    note(&format!("{label}, p95"), percentile(&times, 95), "ms");
    under(&format!("{label}, p99"), percentile(&times, 99), "ms", 100.0);
    note(&format!("{label}, slowest"), percentile(&times, 100), "ms");
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
