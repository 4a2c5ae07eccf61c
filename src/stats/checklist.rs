//! HeartBench's score for weighted checklists.

use std::collections::BTreeMap;

use super::estimate::{Bounds, Estimate};
use super::figure::{Figure, Reason};
use super::influence::{Contribution, Influences};
use super::jackknife::{jackknife, ratio};
use super::system_means::of_columns;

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
    /// The plain mean of the capabilities. Leaving out a dialogue leaves out the capabilities that only it has.
    pub overall: Figure,
    /// The capabilities that occur in the system's items.
    pub capabilities: BTreeMap<usize, Figure>,
}

#[derive(Clone, Copy)]
struct CapabilityScore {
    capability: usize,
    cluster: usize,
    item: usize,
    rater: usize,
    value: f64,
}

impl CapabilityScore {
    fn is_on_item_of(&self, other: &Self) -> bool {
        (self.cluster, self.item, self.capability) == (other.cluster, other.item, other.capability)
    }
}

/// Scores one system from all the marks on its replies by one source: the people, or a judge.
pub fn checklist_scores(marks: &[Mark]) -> ChecklistScores {
    let items = item_scores(&answer_scores(marks));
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
            let means = || sums.chunks(2).filter(|sum| sum[1] > 0.0).map(|sum| sum[0] / sum[1]);
            if means().next().is_none() {
                Err(Reason::NoData)
            } else {
                Ok(means().sum::<f64>() / means().count() as f64)
            }
        },
    );
    let capabilities = by_capability
        .into_iter()
        .map(|(capability, rows)| (capability, ratio(rows.iter().copied(), 0.0..=100.0, Reason::NoData)))
        .collect();
    ChecklistScores { overall, capabilities }
}

/// Each system's `overall` as an estimate, from each one's marks by one source.
pub fn checklist_estimates(marks_by_system: &[Vec<Mark>]) -> Vec<Option<Estimate>> {
    let mut values = Vec::new();
    let mut contributions = Vec::new();
    for (system, marks) in marks_by_system.iter().enumerate() {
        let (overall, own) = overall_and_contributions(system, &answer_scores(marks));
        values.push(overall);
        contributions.extend(own);
    }
    contributions.sort_by_key(|each| each.cluster);
    let influences = Influences::new(values.len(), contributions.into_iter());
    of_columns(values, influences, Bounds::Between(0.0, 100.0))
}

impl ChecklistScores {
    /// Gives `overall` the interval for other raters that its estimate has.
    pub fn with_other_raters(self, estimate: &Estimate) -> Self {
        Self { overall: self.overall.with_other_raters(estimate.figure().ci95_raters()), ..self }
    }
}

/// An answer's contribution is its part in how far `overall` moves without its dialogue, as in the jackknife.
fn overall_and_contributions(system: usize, answers: &[CapabilityScore]) -> (f64, Vec<Contribution<1>>) {
    let items = item_scores(answers);
    let mut by_capability = BTreeMap::<usize, Vec<f64>>::new();
    items.iter().for_each(|item| by_capability.entry(item.capability).or_default().push(item.value));
    let means: BTreeMap<usize, f64> = by_capability
        .iter()
        .map(|(&number, values)| (number, values.iter().sum::<f64>() / values.len() as f64))
        .collect();
    let capabilities = means.len() as f64;
    let total: f64 = means.values().sum();
    let dialogues = || answers.chunk_by(|x, y| x.cluster == y.cluster);
    let g = dialogues().count() as f64;

    let mut contributions = BTreeMap::<(usize, usize, usize), f64>::new();
    for dialogue in dialogues() {
        let items = || dialogue.chunk_by(CapabilityScore::is_on_item_of);
        for item in items() {
            let capability = item[0].capability;
            let here = items().filter(|other| other[0].capability == capability).count();
            let elsewhere = by_capability[&capability].len() - here;
            // A capability that no other dialogue has is measured against the mean of the others.
            let (centre, among) = match elsewhere {
                0 => ((total - means[&capability]) / (capabilities - 1.0).max(1.0), here),
                _ => (means[&capability], elsewhere),
            };
            for answer in item {
                let amount = (answer.value - centre) / (capabilities * (among * item.len()) as f64);
                *contributions.entry((answer.cluster, answer.item, answer.rater)).or_default() +=
                    amount * (g - 1.0) / g;
            }
        }
    }
    let contribution = |((cluster, _, rater), amount)| Contribution { cluster, rater, amounts: [(system, amount)] };
    (total / capabilities, contributions.into_iter().map(contribution).collect())
}

/// Each item's mean score in each of its capabilities.
fn item_scores(answers: &[CapabilityScore]) -> Vec<CapabilityScore> {
    let mean = |item: &[CapabilityScore]| item.iter().map(|score| score.value).sum::<f64>() / item.len() as f64;
    answers
        .chunk_by(CapabilityScore::is_on_item_of)
        .map(|item| CapabilityScore { value: mean(item), ..item[0] })
        .collect()
}

/// Each answer's score in each of its capabilities, sorted by cluster, item and capability.
fn answer_scores(marks: &[Mark]) -> Vec<CapabilityScore> {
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
                let Mark { cluster, item, rater, .. } = marks[0];
                scores.push(CapabilityScore { capability, cluster, item, rater, value });
            }
        }
    }
    scores.sort_by_key(|score| (score.cluster, score.item, score.capability));
    scores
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
