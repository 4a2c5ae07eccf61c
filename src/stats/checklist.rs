//! HeartBench's score for weighted checklists.

use std::collections::BTreeMap;

use super::figure::{Figure, Reason};
use super::jackknife::{jackknife, ratio};

/// What a criterion counts towards.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CriterionEffect {
    /// A part of one capability's score. A negative weight is a penalty.
    Weighted { capability: usize, weight: f64 },
    /// A criterion that, if met, sets all of the answer's scores to 0.
    Veto,
}

/// One criterion of one answer. An answer has a mark for every criterion, met or not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    pub cluster: usize,
    pub item: usize,
    /// Tells an item's answers apart; any number will do for a judge.
    pub rater: usize,
    pub criterion: CriterionEffect,
    pub met: bool,
}

/// One system's scores, from 0 to 100.
#[derive(Clone, Debug, PartialEq)]
pub struct ChecklistScores {
    /// The plain mean of the capabilities.
    pub overall: Figure,
    /// The capabilities that occur in the system's items.
    pub capabilities: BTreeMap<usize, Figure>,
}

#[derive(Clone, Copy)]
struct CapabilityScore {
    capability: usize,
    cluster: usize,
    item: usize,
    value: f64,
}

/// Scores one system from all the marks on its replies by one source: the people, or a judge.
pub fn checklist_scores(marks: &[Mark]) -> ChecklistScores {
    let items = item_scores(marks);
    let mut by_capability = BTreeMap::<usize, Vec<(usize, [f64; 2])>>::new();
    for item in &items {
        by_capability.entry(item.capability).or_default().push((item.cluster, [item.value, 1.0]));
    }
    let numbers: Vec<usize> = by_capability.keys().copied().collect();
    // The sums are each capability's total and its number of items.
    let overall = jackknife(
        items.iter().map(|item| (item.cluster, item)),
        2 * numbers.len(),
        0.0..=100.0,
        |sums, item| {
            let place = 2 * numbers.partition_point(|&number| number < item.capability);
            sums[place] += item.value;
            sums[place + 1] += 1.0;
        },
        |sums| {
            if sums.is_empty() || sums.chunks(2).any(|sum| sum[1] == 0.0) {
                return Err(Reason::NoData);
            }
            Ok(sums.chunks(2).map(|sum| sum[0] / sum[1]).sum::<f64>() / numbers.len() as f64)
        },
    );
    let capabilities = by_capability
        .into_iter()
        .map(|(capability, rows)| (capability, ratio(rows.iter().copied(), 0.0..=100.0, Reason::NoData)))
        .collect();
    ChecklistScores { overall, capabilities }
}

/// Each item's mean score in each of its capabilities, sorted by cluster.
fn item_scores(marks: &[Mark]) -> Vec<CapabilityScore> {
    let answer_of = |mark: &Mark| (mark.cluster, mark.item, mark.rater);
    let capability_of = |mark: &Mark| match mark.criterion {
        CriterionEffect::Weighted { capability, .. } => Some(capability),
        CriterionEffect::Veto => None,
    };
    let mut marks = marks.to_vec();
    marks.sort_by_key(|mark| (answer_of(mark), capability_of(mark)));

    let mut scores = Vec::new();
    for answer in marks.chunk_by(|x, y| answer_of(x) == answer_of(y)) {
        let vetoed = answer.iter().any(|mark| mark.met && mark.criterion == CriterionEffect::Veto);
        for marks in answer.chunk_by(|x, y| capability_of(x) == capability_of(y)) {
            if let Some(capability) = capability_of(&marks[0]) {
                let value = if vetoed { 0.0 } else { capability_score(marks) };
                scores.push(CapabilityScore { capability, cluster: marks[0].cluster, item: marks[0].item, value });
            }
        }
    }
    let key = |score: &CapabilityScore| (score.cluster, score.item, score.capability);
    scores.sort_by_key(key);
    scores
        .chunk_by(|x, y| key(x) == key(y))
        .map(|answers| CapabilityScore {
            value: answers.iter().map(|score| score.value).sum::<f64>() / answers.len() as f64,
            ..answers[0]
        })
        .collect()
}

fn capability_score(marks: &[Mark]) -> f64 {
    // Measured from the worst answer, a penalty avoided earns as much as a merit met.
    let mut earned = 0.0;
    let mut possible = 0.0;
    for mark in marks {
        if let CriterionEffect::Weighted { weight, .. } = mark.criterion {
            possible += weight.abs();
            if mark.met == (weight > 0.0) {
                earned += weight.abs();
            }
        }
    }
    if possible == 0.0 { 0.0 } else { 100.0 * (earned.ln_1p() / possible.ln_1p()) }
}
