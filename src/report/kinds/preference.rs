//! Preferences between two replies. A vote is 1 for `a`, 0 for a tie and -1 for `b`.

use std::cmp::Reverse;

use super::{KindTerms, Method, ReplyListing, nominal_agreement};
use crate::report::data::{Data, System};
use crate::report::measure::{Figures, Measure};
use crate::report::panel::{Judge, QuestionPanel, Vote, by_item, on_item};
use crate::report::question::{Biases, HeadToHead, HumanVsModel, JudgeReport, RankStanding, Scores, SystemScore};
use crate::report::source::AnswerSource;
use crate::stats::{self, CodedVerdict, Comparison, Figure, ItemValue, Level, PairOutcome, Ratings, Reason};
use crate::study::{Answer, Choice, Criterion, Side};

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

fn comparison(data: &Data, vote: &Vote) -> Option<Comparison> {
    let a = data.items[vote.item()].a;
    let b = data.items[vote.item()].b?;
    Some(Comparison {
        cluster: vote.dialogue(),
        item: vote.item(),
        a: a.system,
        b: b.system,
        outcome: outcome(vote.value),
        length: a.chars.zip(b.chars).map_or(0.0, |(a, b)| stats::length_contrast(a as usize, b as usize)),
    })
}

fn comparisons(data: &Data, votes: &[Vote]) -> impl Iterator<Item = Comparison> {
    votes.iter().filter_map(|vote| comparison(data, vote))
}

/// The votes that are not ties.
fn decisive(votes: &[Vote]) -> impl Iterator<Item = &Vote> {
    votes.iter().filter(|vote| vote.value != 0)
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
    votes
        .iter()
        .map(|vote| &data.items[vote.item()])
        .any(|item| item.a.chars.and(item.b.and_then(|b| b.chars)).is_none())
}

/// The comparisons in which exactly one reply is from such a system, with that reply as `a`.
fn from_side_of(data: &Data, votes: &[Vote], is_ours: impl Fn(&System) -> bool) -> impl Iterator<Item = Comparison> {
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

impl Biases {
    fn add_share(&mut self, measure: Measure, if_empty: Reason, rows: impl Iterator<Item = (usize, bool)>) {
        let rows: Vec<_> = rows.collect();
        self.bases.insert(measure, rows.len());
        self.figures.insert(measure, if rows.is_empty() { Figure::undefined(if_empty) } else { stats::share(rows) });
    }

    /// How often a decisive vote went to the reply shown first.
    fn add_position(&mut self, votes: &[Vote]) {
        let for_first = |vote: &Vote| Some((vote.dialogue(), (vote.shown_first? == Side::A) == (vote.value > 0)));
        self.add_share(Measure::PositionBias, Reason::OrderUnknown, decisive(votes).filter_map(for_first));
    }

    /// How often a decisive vote went to the longer reply.
    fn add_length(&mut self, data: &Data, votes: &[Vote]) {
        let for_longer = |vote: &Vote| {
            let length = comparison(data, vote)?.length;
            (length != 0.0).then_some((vote.dialogue(), (length > 0.0) == (vote.value > 0)))
        };
        let if_empty = if lacks_length(data, votes) { Reason::LengthUnknown } else { Reason::NoData };
        self.add_share(Measure::LengthBias, if_empty, decisive(votes).filter_map(for_longer));
    }

    /// How often a judge's votes in the two orders were the same.
    fn add_order_consistency(&mut self, votes: &[Vote]) {
        let consistent = by_item(votes).filter_map(|item| {
            let given = |side| item.iter().find(|vote| vote.shown_first == Some(side));
            Some((item[0].dialogue(), given(Side::A)?.value == given(Side::B)?.value))
        });
        self.add_share(Measure::OrderConsistency, Reason::OneOrderOnly, consistent);
    }

    /// How much more a judge favours the replies of its family than people do.
    fn add_self_preference(&mut self, panel: &QuestionPanel, judge: &Judge, family: &str) {
        let family_scores = |votes: &[Vote]| {
            from_side_of(panel.data, votes, |system| system.family.as_deref() == Some(family))
                .map(|each| ItemValue { cluster: each.cluster, item: each.item, value: each.outcome.score() })
                .collect::<Vec<_>>()
        };
        let by_judge = family_scores(&judge.votes);
        let by_people = family_scores(&panel.people);
        let shared = by_judge.iter().filter(|each| !on_item(&panel.people, each.item).is_empty()).count();
        self.bases.insert(Measure::SelfPreference, shared);
        let figure = if shared == 0 {
            Figure::undefined(Reason::NoOwnFamily)
        } else {
            stats::difference(&by_judge, &by_people, -1.0..=1.0)
        };
        self.figures.insert(Measure::SelfPreference, figure);
    }
}

impl Method for Preference {
    fn terms(&self) -> KindTerms {
        KindTerms {
            agreement: Measure::AlphaNominal,
            pair: Measure::Kappa,
            score: Measure::Elo,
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

    fn value(&self, answer: &Answer, _: Option<&Criterion>) -> Option<i32> {
        let Answer::Preference(choice, _) = answer else { return None };
        Some(value(match choice {
            Choice::A => PairOutcome::A,
            Choice::Tie => PairOutcome::Tie,
            Choice::B => PairOutcome::B,
        }))
    }

    fn verdict(&self, value: i32) -> CodedVerdict {
        outcome(value).verdict(self.ties)
    }

    fn across_orders(&self, values: &mut [i32]) -> Option<i32> {
        values.iter().fold(None, |so_far, &next| PairOutcome::of_both_orders(so_far, Some(outcome(next)))).map(value)
    }

    fn ensemble(&self, values: &mut [i32]) -> Option<i32> {
        stats::ensemble_preference(values.iter().copied().map(outcome)).map(value)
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
        let mut biases = Biases::default();
        let Some(judge) = judge else {
            biases.add_position(&panel.people);
            biases.add_length(panel.data, &panel.people);
            return biases;
        };
        biases.add_length(panel.data, &judge.votes);
        // The ensemble is never shown anything, so it has no order.
        if judge.source() == AnswerSource::Ensemble {
            return biases;
        }
        let in_each_order = panel.votes_in_each_order(judge);
        biases.add_position(&in_each_order);
        biases.add_order_consistency(&in_each_order);
        if let Some(family) = panel.data.definition.judges.get(judge.name).and_then(|entry| entry.family.as_ref()) {
            biases.add_self_preference(panel, judge, family);
        }
        biases
    }

    fn scores(&self, data: &Data, votes: &[Vote]) -> Scores {
        let mut ranking = stats::bradley_terry(data.systems.len(), comparisons(data, votes));
        if lacks_length(data, votes) {
            for system in &mut ranking.systems {
                system.elo_length_controlled = Figure::undefined(Reason::LengthUnknown);
                system.rank_length_controlled = None;
            }
        }
        let items = items_by_system(data, votes);
        let mut fitted: Vec<usize> = (0..ranking.groups.len()).filter(|&n| ranking.groups[n].len() > 1).collect();
        fitted.sort_by_key(|&n| Reverse(ranking.groups[n].len()));
        let systems = ranking.systems.iter().enumerate().filter(|&(n, _)| items[n] > 0).map(|(n, system)| {
            let figures = Figures::from([
                (Measure::Elo, system.elo),
                (Measure::EloLengthControlled, system.elo_length_controlled),
                (Measure::WinRate, system.win_rate),
            ]);
            let standing = Some(RankStanding {
                group: fitted.iter().position(|&group| group == system.group).map(|place| place + 1),
                rank: system.rank,
                rank_length_controlled: system.rank_length_controlled,
                record: system.record,
            });
            (&data.systems[n].name, SystemScore { items: items[n], figures, standing, ..SystemScore::default() })
        });
        Scores { systems: systems.collect(), ranking: Some(ranking) }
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

    fn human_vs_model(&self, data: &Data, votes: &[Vote]) -> Option<HumanVsModel> {
        let met = stats::versus(from_side_of(data, votes, |system| system.is_human));
        (met.items > 0).then(|| HumanVsModel {
            items: met.items,
            record: Some(met.record),
            figures: Figures::from([
                (Measure::Wins, met.wins),
                (Measure::Ties, met.ties),
                (Measure::Losses, met.losses),
                (Measure::WinRate, met.win_rate),
            ]),
        })
    }
}
