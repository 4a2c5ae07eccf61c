//! How often a judge matches people, beside how often people match each other.

use super::agreement::Weights;
use super::cohen::{AnswerPair, kappa};
use super::figure::{Figure, Reason};
use super::jackknife::{PROPORTION, ratio};
use super::matches::Matches;
use super::ratings::{RatedUnit, Ratings};
use super::verdict::{CodedVerdict, PairOutcome, judged};

/// A judge against people. `hh` is human against human, and `jh` judge against human.
#[derive(Clone, Debug, PartialEq)]
pub struct JudgeComparison {
    /// Units with a verdict and a rating: the base of the pooled figures and of `confusion`.
    pub judged_units: usize,
    /// Units with a verdict and two ratings: the base of the matched figures, `gap` and `jh_kappa`.
    pub matched_units: usize,
    pub hh_matched: Figure,
    pub jh_matched: Figure,
    /// The headline: `jh_matched` minus `hh_matched`, with a paired interval.
    pub gap: Figure,
    pub jh_kappa: Figure,
    pub hh_pooled: Figure,
    pub jh_pooled: Figure,
    /// Cohen's kappa of `confusion`. Unlike `jh_kappa`, it needs only one rating a unit.
    pub jh_kappa_pooled: Figure,
    /// On units where one answer has over half of the ratings. Not comparable with `hh_matched`.
    pub vs_majority: Figure,
    /// Pairs of votes, as `confusion[judge's category][person's category]`. A divided vote adds
    /// its parts. The diagonal's share of the total is `jh_pooled`.
    pub confusion: Vec<Vec<f64>>,
}

/// The pooled figures of a preference, without the pairs of votes that hold a tie.
#[derive(Clone, Debug, PartialEq)]
pub struct WithoutTies {
    pub hh_pooled_no_ties: Figure,
    pub jh_pooled_no_ties: Figure,
    /// The share of human-human pairs that hold no tie.
    pub hh_kept: Figure,
    /// The share of judge-human pairs that hold no tie.
    pub jh_kept: Figure,
}

fn pairs_among(votes: f64) -> f64 {
    votes * (votes - 1.0) / 2.0
}

fn agreeing_pairs(unit: RatedUnit) -> f64 {
    unit.counts.iter().copied().map(pairs_among).sum()
}

/// A ratio of sums over units, to which `part` gives each unit's numerator and denominator.
fn proportion(units: &[(RatedUnit, CodedVerdict)], part: impl Fn(RatedUnit, CodedVerdict) -> [f64; 2]) -> Figure {
    let rows = units.iter().map(|&(unit, verdict)| (unit.cluster(), part(unit, verdict)));
    ratio(rows, PROPORTION, Reason::NoPairableUnits)
}

/// Compares one judge with the people, on any kind of question. `verdicts` is indexed by unit.
///
/// # Panics
///
/// If a verdict is not one of the question's categories.
pub fn compare_judge(ratings: &Ratings, verdicts: &[Option<CodedVerdict>]) -> JudgeComparison {
    let q = ratings.categories();
    let judged = judged(ratings, verdicts);
    let pairable = |(unit, _): &(RatedUnit, CodedVerdict)| unit.is_pairable();
    let all = judged.iter().copied();
    let matched = judged.iter().copied().filter(pairable);
    let mut confusion = vec![vec![0.0; q]; q];
    for (_, pair) in all.clone().flat_map(|(unit, verdict)| cells(unit, verdict, 1.0)) {
        confusion[pair.first][pair.second] += pair.weight;
    }
    let matches = Matches::of(&judged);

    JudgeComparison {
        judged_units: judged.len(),
        matched_units: matched.clone().count(),
        hh_matched: matches.hh_matched(),
        jh_matched: matches.jh_matched(),
        gap: matches.gap(),
        jh_kappa: kappa(matched.flat_map(|(unit, verdict)| cells(unit, verdict, unit.size())), q, Weights::Identity),
        hh_pooled: proportion(&judged, |unit, _| [agreeing_pairs(unit), pairs_among(unit.size())]),
        jh_pooled: matches.jh_pooled(),
        jh_kappa_pooled: kappa(all.flat_map(|(unit, verdict)| cells(unit, verdict, 1.0)), q, Weights::Identity),
        vs_majority: vs_majority(&judged),
        confusion,
    }
}

/// A unit's pairs of the judge's vote and a person's, as [`kappa`] takes them, each weighing one in `share`.
fn cells(unit: RatedUnit, verdict: CodedVerdict, share: f64) -> impl Iterator<Item = (usize, AnswerPair)> + Clone {
    let with = move |(c, weight): (usize, f64)| {
        unit.chosen()
            .map(move |(k, count)| (unit.cluster(), AnswerPair { first: c, second: k, weight: weight * count / share }))
    };
    verdict.votes().flat_map(with)
}

fn vs_majority(judged: &[(RatedUnit, CodedVerdict)]) -> Figure {
    let rows = judged.iter().filter_map(|(unit, verdict)| {
        let majority = unit.counts.iter().position(|count| 2.0 * count > unit.size())?;
        let vote = verdict.votes().find(|&(category, _)| category == majority);
        Some((unit.cluster(), [vote.map_or(0.0, |(_, weight)| weight), 1.0]))
    });
    let if_empty = if judged.is_empty() { Reason::NoPairableUnits } else { Reason::NoMajority };
    ratio(rows, PROPORTION, if_empty)
}

/// For a preference only: of three categories the middle one is the tie. The parts of a judge's vote that are ties are
/// left out, whether or not the question offers one. Otherwise as [`compare_judge`].
pub fn compare_without_ties(ratings: &Ratings, verdicts: &[Option<CodedVerdict>]) -> WithoutTies {
    let judged = judged(ratings, verdicts);
    let has_tie = ratings.categories() == 3;
    let ties = |unit: RatedUnit| if has_tie { unit.counts[1] } else { 0.0 };
    let hh_pairs = |unit: RatedUnit| pairs_among(unit.size() - ties(unit));
    let decisive = |verdict: CodedVerdict| {
        verdict.orders().filter(move |(answer, _)| match answer {
            CodedVerdict::Category(category) => !(has_tie && *category == 1),
            CodedVerdict::Halves(_) => true,
            CodedVerdict::Pair { vote, .. } => vote.common_answer() != PairOutcome::Tie,
        })
    };
    let jh_pairs =
        |unit: RatedUnit, verdict| decisive(verdict).map(|(_, part)| part * (unit.size() - ties(unit))).sum();
    let jh_hits = |unit: RatedUnit, verdict| decisive(verdict).map(|(answer, part)| part * answer.matches(unit)).sum();
    WithoutTies {
        hh_pooled_no_ties: proportion(&judged, |unit, _| {
            [agreeing_pairs(unit) - pairs_among(ties(unit)), hh_pairs(unit)]
        }),
        jh_pooled_no_ties: proportion(&judged, |unit, verdict| [jh_hits(unit, verdict), jh_pairs(unit, verdict)]),
        hh_kept: proportion(&judged, |unit, _| [hh_pairs(unit), pairs_among(unit.size())]),
        jh_kept: proportion(&judged, |unit, verdict| [jh_pairs(unit, verdict), unit.size()]),
    }
}
