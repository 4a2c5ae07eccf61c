//! Preferences between two replies. A vote is 1 for `a`, 0 for a tie and -1 for `b`.

mod biases;

use std::cmp::Reverse;

use super::{KindTerms, Method, ReplyListing, nominal_agreement};
use crate::report::data::{Data, System};
use crate::report::measure::{Figures, Measure};
use crate::report::named::Named;
use crate::report::panel::{Judge, QuestionPanel, Vote, by_item};
use crate::report::question::{Biases, HeadToHead, JudgeReport};
use crate::report::scores::{HumanVsModel, RankStanding, RaterOverlap, Scores, SystemScore};
use crate::stats::{
    self, CodedVerdict, Comparison, EloRating, Figure, LengthControl, Level, PairOutcome, PairVote, Ratings, Reason,
};
use crate::study::{Answer, Choice, Criterion};

/// How far from ½ the strongest answer scores in strength-weighted Elo, as in HEART's scripts.
const STRONGEST: f64 = 0.45;

/// A judge's answers on a pair, in each order that could be read. The vote's own value is their common answer, or else a tie.
#[derive(Clone, Copy)]
pub struct Orders {
    vote: PairVote,
    /// How many of them are a tie or have a strength, and the sum of their [`steps`].
    graded: u8,
    steps: i8,
}

pub struct Preference {
    pub ties: bool,
    pub strength: Option<u8>,
}

fn outcome(value: i32) -> PairOutcome {
    match value {
        1.. => PairOutcome::A,
        0 => PairOutcome::Tie,
        _ => PairOutcome::B,
    }
}

fn value(outcome: PairOutcome) -> i32 {
    match outcome {
        PairOutcome::A => 1,
        PairOutcome::Tie => 0,
        PairOutcome::B => -1,
    }
}

fn pair_vote(vote: &Vote) -> PairVote {
    vote.orders.map_or_else(|| outcome(vote.value).into(), |orders| orders.vote)
}

/// How far one answer leans towards `a`: 2s − 1 for a strength of s, and 0 for a tie. A decisive one may have no strength.
fn steps(vote: &Vote) -> Option<i8> {
    let size = if vote.value == 0 { 0 } else { 2 * i32::from(vote.strength?) - 1 };
    i8::try_from(vote.value * size).ok()
}

/// The mean [`steps`] of a vote's answers.
fn mean_steps(vote: &Vote) -> Option<f64> {
    match vote.orders {
        Some(Orders { graded, steps, .. }) => (graded > 0).then(|| f64::from(steps) / f64::from(graded)),
        None => steps(vote).map(f64::from),
    }
}

fn comparison(data: &Data, vote: &Vote) -> Option<Comparison> {
    let a = data.items[vote.item()].a?;
    let b = data.items[vote.item()].b?;
    Some(Comparison {
        cluster: vote.cluster(),
        item: vote.item(),
        a: a.system,
        b: b.system,
        rater: vote.by(),
        vote: pair_vote(vote),
        score: pair_vote(vote).score(),
        length: a.chars.zip(b.chars).map_or(0.0, |(a, b)| stats::length_contrast(a as usize, b as usize)),
    })
}

fn comparisons(data: &Data, votes: &[Vote]) -> impl Iterator<Item = Comparison> + Clone {
    votes.iter().filter_map(|vote| comparison(data, vote))
}

/// Each system's Elo when a win counts for more the stronger it is, of so many `levels`.
fn strength_weighted(data: &Data, votes: &[Vote], levels: u8) -> Vec<Figure> {
    if !votes.iter().any(|vote| mean_steps(vote).is_some_and(|steps| steps != 0.0)) {
        return vec![Figure::undefined(Reason::NoStrength); data.systems.len()];
    }
    let weighted = votes.iter().filter_map(|vote| {
        let score = 0.5 + STRONGEST * mean_steps(vote)? / f64::from(2 * levels - 1);
        Some(Comparison { score, ..comparison(data, vote)? })
    });
    let ranking = stats::bradley_terry(data.systems.len(), weighted, LengthControl::Omitted(Reason::NoData));
    ranking.systems.iter().map(|system| elo_figure(&system.plain)).collect()
}

fn elo_figure(rating: &Result<EloRating, Reason>) -> Figure {
    rating.as_ref().map_or_else(|reason| Figure::undefined(*reason), |rating| rating.elo.figure())
}

/// For each system, the items with votes on which it met another system.
fn items_by_system(data: &Data, votes: &[Vote]) -> Vec<usize> {
    let mut counts = vec![0; data.systems.len()];
    let items = by_item(votes).map(|votes| &data.items[votes[0].item()]);
    for system in items.filter(|item| item.systems().count() == 2).flat_map(|item| item.systems()) {
        counts[system] += 1;
    }
    counts
}

fn lacks_length(data: &Data, votes: &[Vote]) -> bool {
    votes.iter().map(|vote| &data.items[vote.item()]).any(|item| item.replies().any(|reply| reply.chars.is_none()))
}

/// The comparisons in which exactly one reply is from such a system, with that reply as `a`.
fn from_side_of(
    data: &Data,
    votes: &[Vote],
    is_ours: impl Fn(&System) -> bool + Clone,
) -> impl Iterator<Item = Comparison> + Clone {
    comparisons(data, votes).filter_map(move |each| {
        match (is_ours(&data.systems[each.a]), is_ours(&data.systems[each.b])) {
            (true, false) => Some(each),
            (false, true) => Some(each.mirrored()),
            _ => None,
        }
    })
}

impl Preference {
    /// From the strongest answer for `a` to the strongest for `b`.
    fn by_strength(&self, levels: u8, people: &[Vote]) -> Ratings {
        let levels = usize::from(levels);
        let tie = usize::from(self.ties);
        let ratings = people.iter().filter_map(|vote| {
            let strength = vote.strength.map(usize::from).filter(|strength| (1..=levels).contains(strength));
            Some(vote.rating(match outcome(vote.value) {
                PairOutcome::A => levels - strength?,
                PairOutcome::Tie => self.ties.then_some(levels)?,
                PairOutcome::B => levels + tie + strength? - 1,
            }))
        });
        Ratings::new(2 * levels + tie, ratings)
    }
}

impl Method for Preference {
    fn terms(&self) -> KindTerms {
        KindTerms {
            agreement: Measure::AlphaNominal,
            pair: Measure::Kappa,
            gap: Measure::Gap,
            score: Measure::Elo,
            gated: Measure::WinRate,
            unit: "item",
            units: "items",
            listing: ReplyListing::Lowest,
            scoring: "Systems were ranked by a Bradley–Terry model on the Elo scale (mean 1500), a tie counting as half \
                      a win, with and without a term for the difference in length. Rank ranges use Holm’s correction.",
        }
    }

    fn categories(&self) -> Vec<String> {
        Choice::ALL.iter().filter(|choice| self.ties || **choice != Choice::Tie).map(Choice::to_string).collect()
    }

    fn value(&self, answer: &Answer, _: usize, _: &[Criterion]) -> Option<i32> {
        let Answer::Preference(choice, _) = answer else { return None };
        Some(value(match choice {
            Choice::A => PairOutcome::A,
            Choice::Tie => PairOutcome::Tie,
            Choice::B => PairOutcome::B,
        }))
    }

    fn answer(&self, votes: &[Vote], _: &[Criterion]) -> Option<Answer> {
        let choice = match outcome(votes.first()?.value) {
            PairOutcome::A => Choice::A,
            PairOutcome::Tie => Choice::Tie,
            PairOutcome::B => Choice::B,
        };
        Some(Answer::Preference(choice, None))
    }

    fn verdict(&self, vote: &Vote) -> CodedVerdict {
        CodedVerdict::Pair { vote: pair_vote(vote), has_tie: self.ties }
    }

    /// Higher than for other kinds, as `a` is often just the system that was listed first.
    fn common_share(&self) -> f64 {
        0.9
    }

    fn across_orders(&self, votes: &[Vote]) -> Option<Vote> {
        let vote = PairVote::of_orders(votes.iter().map(|vote| outcome(vote.value)))?;
        let graded = || votes.iter().filter_map(steps);
        let orders = Orders { vote, graded: graded().count() as u8, steps: graded().fold(0, i8::saturating_add) };
        Some(votes[0].merged(value(vote.common_answer())).with_orders(orders))
    }

    fn ensemble(&self, votes: &[Vote]) -> Option<i32> {
        stats::ensemble_preference(votes.iter().map(pair_vote)).map(value)
    }

    fn cancel_out(&self, votes: &[Vote]) -> bool {
        let is_a_real_tie = self.ties && votes.iter().all(|vote| pair_vote(vote).share_of(PairOutcome::Tie) == 1.0);
        self.ensemble(votes) == Some(0) && !is_a_real_tie
    }

    fn agreement(&self, panel: &QuestionPanel) -> Figures {
        let mut figures = nominal_agreement(&panel.ratings);
        figures.insert(Measure::AlphaNominalSym, stats::alpha(&panel.ratings.symmetrised(), Level::Nominal));
        if let Some(levels) = self.strength {
            let ratings = self.by_strength(levels, &panel.people);
            figures.insert(Measure::AlphaStrength, stats::alpha(&ratings, Level::Ordinal));
        }
        figures
    }

    fn compare(&self, panel: &QuestionPanel, judge: &Judge, report: &mut JudgeReport) {
        let without_ties = stats::compare_without_ties(&panel.ratings, &panel.verdicts(judge));
        report.figures.extend([
            (Measure::HhNoTies, without_ties.hh_pooled_no_ties),
            (Measure::JhNoTies, without_ties.jh_pooled_no_ties),
            (Measure::HhKept, without_ties.hh_kept),
            (Measure::JhKept, without_ties.jh_kept),
        ]);
    }

    fn biases(&self, panel: &QuestionPanel, judge: Option<&Judge>) -> Biases {
        biases::of(panel, judge)
    }

    fn scores(&self, data: &Data, votes: &[Vote]) -> Scores {
        let length = if lacks_length(data, votes) {
            LengthControl::Omitted(Reason::LengthUnknown)
        } else {
            LengthControl::Fitted
        };
        let ranking = stats::bradley_terry(data.systems.len(), comparisons(data, votes), length);
        let win_rates = stats::win_rates(data.systems.len(), comparisons(data, votes));
        let by_strength = self.strength.map(|levels| strength_weighted(data, votes, levels));
        let items = items_by_system(data, votes);
        let mut fitted: Vec<usize> = (0..ranking.groups.len()).filter(|&n| ranking.groups[n].len() > 1).collect();
        fitted.sort_by_key(|&n| Reverse(ranking.groups[n].len()));
        let mut systems = Named::default();
        for (n, (system, win_rate)) in ranking.systems.iter().zip(win_rates).enumerate() {
            let Some(win_rate) = win_rate else { continue };
            let rank = |rating: &Result<EloRating, Reason>| rating.as_ref().ok().map(|rating| rating.rank);
            let standing = Some(RankStanding {
                group: fitted.iter().position(|&group| group == system.group).map(|place| place + 1),
                component: system.component,
                rank: rank(&system.plain),
                rank_length_controlled: rank(&system.length_controlled),
                record: system.record,
            });
            let mut score = SystemScore { items: items[n], standing, ..SystemScore::default() };
            score.add(Measure::Elo, system.plain.as_ref().map(|rating| rating.elo.clone()).map_err(|reason| *reason));
            score.add(Measure::WinRate, Ok(win_rate));
            score.figures.insert(Measure::EloLengthControlled, elo_figure(&system.length_controlled));
            score.figures.extend(by_strength.as_ref().map(|figures| (Measure::EloStrengthWeighted, figures[n])));
            systems.push(&data.systems[n].name, score);
        }
        Scores { systems, split: ranking.split, ranking: Some(ranking) }
    }

    fn merit_of_a(&self, _: &Data, votes: &[Vote]) -> Option<f64> {
        Some(pair_vote(votes.first()?).score())
    }

    fn head_to_head(&self, data: &Data, votes: &[Vote]) -> Vec<HeadToHead> {
        let meetings = stats::head_to_head(comparisons(data, votes)).into_iter().map(|((a, b), met)| HeadToHead {
            systems: [a, b].map(|system| data.systems[system].name.clone()),
            items: met.items,
            record: met.record,
            win_rate: met.win_rate,
        });
        meetings.collect()
    }

    fn humans_lead(&self, data: &Data, item: &[Vote], _: &[Vote]) -> Option<(f64, String)> {
        let total = from_side_of(data, item, |system| system.is_human).map(|each| each.score).reduce(|x, y| x + y)?;
        let share = total / item.len() as f64;
        Some((share, format!("The human’s reply gets {:.0}% of the vote", 100.0 * share)))
    }

    fn human_vs_model(&self, data: &Data, votes: &[Vote]) -> Option<HumanVsModel> {
        let meetings = from_side_of(data, votes, |system| system.is_human);
        let as_two_sides = meetings.clone().map(|each| Comparison { a: 0, b: 1, ..each });
        let win_rate = stats::win_rates(2, as_two_sides).swap_remove(0)?;
        let met = stats::versus(meetings);
        Some(HumanVsModel {
            rater_overlap: RaterOverlap::Much,
            items: met.items,
            record: Some(met.record),
            figures: Figures::from([
                (Measure::Wins, met.wins),
                (Measure::Ties, met.ties),
                (Measure::Losses, met.losses),
                (Measure::WinRate, win_rate.figure()),
            ]),
            estimate: Some(win_rate),
        })
    }
}
