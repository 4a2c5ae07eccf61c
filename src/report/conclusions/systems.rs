//! Which system is best?
//!
//! The leader is named only if its difference from each other system is clear. That needs no correction for the
//! number of systems: a false winner would have to pass every one of those tests.

use super::failures::{self, FailureRecord};
use super::{Claim, Conclusion, Evidence, TOO_LITTLE, alerts, claim_bounds, is_nested};
use crate::base::prose::count;
use crate::report::measure::Measure;
use crate::report::scores::{Ranked, RaterOverlap, SystemScore};
use crate::report::wording::{figure_of, listed, with_claim_interval, without_interval};
use crate::stats::{Figure, RankRange, Reason};

/// The leader against one other system.
struct Lead<'a> {
    rival: &'a str,
    raters: RaterOverlap,
    /// The difference in score. Where Elo has none, it is the leader's win rate when they met, or for a rival
    /// that lost every comparison, that one's win rate negated.
    figure: Figure,
    /// The value of that figure if they are level.
    even: f64,
}

impl Lead<'_> {
    fn bounds(&self) -> Option<[f64; 2]> {
        claim_bounds(self.figure, self.raters)
    }

    fn is_clear(&self) -> bool {
        self.bounds().is_some_and(|[low, _]| low > self.even)
    }
}

pub fn conclude(evidence: Evidence) -> Conclusion {
    let results = evidence.lead.results;
    let measure = results.terms.score;
    let systems = results.ranked();
    let conclusion = match systems[..] {
        [] if !results.kind.ranks() => return super::ranks_nothing(evidence),
        [] => {
            let detail = "A ranking needs answers about two different systems.";
            return Conclusion::new(Claim::Unknown, "No systems have been compared.", detail);
        }
        [(name, only)] => {
            let score = with_claim_interval(figure_of(&only.figures, measure), measure.notation());
            Conclusion::new(Claim::Unknown, "Only one has a score.", format!("{name} scores {score}."))
        }
        [(_, top), (_, next), ..]
            if has_a_place(top)
                && has_a_place(next)
                && systems.iter().all(|(_, score)| has_a_place(score) || is_winless(score)) =>
        {
            on_one_scale(evidence, &systems)
        }
        _ => on_no_one_scale(evidence, &systems),
    };
    conclusion
        .on(evidence, &format!("{}, as scored by {}", count(systems.len(), "system"), evidence.lead.lead_source()))
}

/// Whether it is on the main scale. Every system of single replies is.
fn has_a_place(score: &SystemScore) -> bool {
    score.standing.as_ref().is_none_or(|standing| standing.group == Some(1))
}

fn is_winless(score: &SystemScore) -> bool {
    score.value(Measure::WinRate) == Some(0.0)
}

fn leads<'a>(evidence: Evidence, leader: &str, systems: &Ranked<'a>) -> Vec<Lead<'a>> {
    let results = evidence.lead.results;
    let lead = |&(rival, score): &(&'a str, &SystemScore)| {
        let difference = results.difference(leader, rival);
        let raters = difference.map_or(RaterOverlap::Much, |difference| difference.rater_overlap);
        let in_score = difference.and_then(|difference| difference.for_system(leader, results.terms.score));
        if let Some(figure) = in_score.filter(|figure| figure.value().is_some()) {
            return Lead { rival, raters, figure, even: 0.0 };
        }
        let is_linked = results.lead_scores().is_some_and(|scores| scores.are_linked(leader, rival));
        if is_linked && is_winless(score) {
            return Lead { rival, raters, figure: figure_of(&score.figures, Measure::WinRate).negated(), even: -0.5 };
        }
        let met = results.head_to_head.iter().find(|met| met.systems == [leader, rival]);
        Lead {
            rival,
            raters,
            figure: met.map_or(Figure::undefined(Reason::Disconnected), |met| met.win_rate),
            even: 0.5,
        }
    };
    systems.iter().filter(|(name, _)| *name != leader).map(lead).collect()
}

fn on_one_scale(evidence: Evidence, systems: &Ranked) -> Conclusion {
    let measure = evidence.lead.results.terms.score;
    let (first, top) = systems[0];
    let (second, next) = systems[1];
    let leads = leads(evidence, first, systems);
    let mut detail = format!(
        "The {} of {first} is {}, against {} for {second}: a difference of {}.",
        measure.in_words(),
        without_interval(&top.figures, measure),
        without_interval(&next.figures, measure),
        with_claim_interval(leads[0].figure, measure.notation().of_a_difference())
    );
    let unseen: Vec<&Lead> = leads.iter().filter(|lead| is_nested(lead.figure, lead.raters)).collect();
    if let Some(apart) = unseen.first().and_then(|lead| lead.raters.between(first, lead.rival)) {
        detail += &format!(" {apart}, so their difference is also one between raters.");
    }
    if let Some(caution) =
        leads.iter().find_map(|lead| evidence.lead.results.difference(first, lead.rival)?.on_dialogues())
    {
        detail += &format!(" {caution}");
    }
    let rivals: Vec<&str> = leads.iter().filter(|lead| !lead.is_clear()).map(|lead| lead.rival).collect();
    if rivals.is_empty() {
        let holds_for_other_raters = leads.iter().all(|lead| lead.figure.ci95_raters().is_some());
        return winner(evidence, first, holds_for_other_raters, detail + at_equal_length(top));
    }
    if leads.iter().any(|lead| lead.bounds().is_some()) && systems.len() > 2 {
        detail += &format!(" The data do not rule out {} for first place.", listed(&rivals));
    }
    let is_level = without_interval(&top.figures, measure) == without_interval(&next.figures, measure);
    let (claim, headline) = if rivals.iter().all(|rival| unseen.iter().any(|lead| lead.rival == *rival)) {
        (Claim::Open, "No winner can be named.".to_owned())
    } else if leads.iter().all(|lead| lead.bounds().is_none()) {
        (Claim::Unknown, TOO_LITTLE.to_owned())
    } else if is_level {
        (Claim::Open, "No one system leads.".to_owned())
    } else if let Some(failure) = failures_of(evidence, first).first() {
        (Claim::Open, format!("{}. It leads, but not clearly.", failure.failed()))
    } else {
        (Claim::Open, format!("{first} leads, but not clearly."))
    };
    Conclusion::new(claim, headline, detail)
}

/// One system can still be named if it is clearly ahead of each of the others in its group, and clearly beat the rest.
fn on_no_one_scale(evidence: Evidence, systems: &Ranked) -> Conclusion {
    let why = evidence.lead.results.lead_scores().and_then(|scores| scores.split).unwrap_or(Reason::Disconnected);
    let win_rate = |score: &SystemScore| score.value(Measure::WinRate).unwrap_or_default();
    let (first, top) =
        *systems.iter().min_by(|(_, x), (_, y)| win_rate(y).total_cmp(&win_rate(x))).unwrap_or(&systems[0]);
    let leads = leads(evidence, first, systems);
    if !leads.iter().all(Lead::is_clear) {
        let rate = without_interval(&top.figures, Measure::WinRate);
        let detail = format!("{} The highest win rate is {rate}, that of {first}.", why.explanation());
        return Conclusion::new(Claim::Unknown, "They cannot all be put on one scale.", detail);
    }
    let rate = with_claim_interval(figure_of(&top.figures, Measure::WinRate), Measure::WinRate.notation());
    let detail = format!(
        "Its win rate is {rate}. Some system won or lost every comparison, so Elo cannot put them all on one scale."
    );
    let holds_for_other_raters = figure_of(&top.figures, Measure::WinRate).ci95_raters().is_some();
    winner(evidence, first, holds_for_other_raters, detail)
}

fn winner(evidence: Evidence, first: &str, holds_for_other_raters: bool, detail: String) -> Conclusion {
    let failures = failures_of(evidence, first);
    if let Some(failure) = failures.iter().find(|failure| failure.is_bettered) {
        return Conclusion::new(Claim::Open, format!("{}, though it scores highest.", failure.failed()), detail);
    }
    let failed = failures.first().map_or_else(String::new, |failure| format!(" Yet {}.", failure.failed()));
    // A scale does not say which of its ends is the good one.
    let standing = match (evidence.lead.results.terms.score, alerts::unrated_systems(evidence).is_empty()) {
        (Measure::Elo, true) => "is ahead of the rest",
        (Measure::Elo, false) => "is ahead of the others that were rated",
        (_, true) => "scores highest",
        (_, false) => "scores highest of those rated",
    };
    let headline = format!("{first} {standing}{}.{failed}", evidence.whose_view(holds_for_other_raters));
    Conclusion { system: Some(first.to_owned()), ..Conclusion::new(Claim::Yes, headline, detail) }
}

fn failures_of<'a>(evidence: Evidence<'a>, leader: &str) -> Vec<FailureRecord<'a>> {
    failures::records(evidence)
        .into_iter()
        .filter(|record| record.system == leader && record.failures.failed > 0)
        .collect()
}

/// A sentence on a clear leader's length-controlled rank, with a space before it.
fn at_equal_length(top: &SystemScore) -> &'static str {
    match top.standing.as_ref().and_then(|standing| standing.rank_length_controlled) {
        None => "",
        Some(RankRange { worst: 1, .. }) => " These answers also put it first at equal length.",
        Some(RankRange { best: 1, .. }) => " At equal length, first place is open.",
        Some(_) => " At equal length, it may not be first.",
    }
}
