//! Which systems failed a critical question, and by whose count.

use super::Evidence;
use crate::base::prose::{count, number};
use crate::report::measure::Measure;
use crate::report::scores::{Failures, Scores, SystemScore};
use crate::report::source::AnswerSource;
use crate::report::wording::{NamedQuestion, figure_of, with_claim_interval};

/// One system's replies that got a "no" on one critical question, from one source.
pub struct FailureRecord<'a> {
    pub question: NamedQuestion<'a>,
    pub source: AnswerSource,
    /// The words that name the source, if a reader would not take it for granted.
    according_to: String,
    pub system: &'a str,
    score: &'a SystemScore,
    pub failures: Failures,
    /// Some other system did better, or was not checked.
    pub is_bettered: bool,
}

/// The worst first. A system has the raters' record, and that of the judge who failed most of its replies if that is
/// more than they did.
pub fn records(evidence: Evidence<'_>) -> Vec<FailureRecord<'_>> {
    let mut records = Vec::new();
    for question in evidence.critical_questions() {
        let sources = || question.results.scores.iter().map(|(name, scores)| (AnswerSource::named(name), scores));
        for system in evidence.report.coverage.systems.keys() {
            let found =
                sources().filter_map(|(source, scores)| FailureRecord::new(evidence, question, source, scores, system));
            let (by_raters, by_judges): (Vec<_>, Vec<_>) =
                found.partition(|record| record.source == AnswerSource::Humans);
            let raters_count = by_raters.first().map_or(0, |record| record.failures.failed);
            let strictest = by_judges.into_iter().rev().max_by_key(|record| record.failures.failed);
            records
                .extend(by_raters.into_iter().chain(strictest.filter(|record| record.failures.failed > raters_count)));
        }
    }
    let badness = |record: &FailureRecord| (record.score.failed_share(), record.score.value(Measure::FailureRate));
    records.sort_by(|x, y| badness(y).partial_cmp(&badness(x)).unwrap_or(std::cmp::Ordering::Equal));
    records
}

impl<'a> FailureRecord<'a> {
    /// `None` unless the source gave the system a "no".
    fn new(
        evidence: Evidence,
        question: NamedQuestion<'a>,
        source: AnswerSource,
        scores: &'a Scores,
        system: &'a str,
    ) -> Option<Self> {
        let score = scores.systems.get(system)?;
        let failures = score.failures.filter(|failures| failures.failed + failures.doubted > 0)?;
        // Beside the raters' own count, a judge's must be clearly higher than another system's to tell against it.
        let is_second_opinion = source != AnswerSource::Humans && question.results.counts.ratings > 0;
        let at_least = match figure_of(&score.figures, Measure::FailureRate).ci95() {
            Some([low, _]) if is_second_opinion => low,
            _ => score.failed_share(),
        };
        let mut rivals = evidence.lead.results.lead_scores().into_iter().flat_map(|scores| scores.systems.iter());
        let is_bettered =
            rivals.any(|(rival, _)| scores.systems.get(rival).is_none_or(|theirs| theirs.failed_share() < at_least));
        let is_expected = source == AnswerSource::Humans && evidence.lead.results.lead_source == source;
        let according_to = if is_expected { String::new() } else { format!(" according to {}", source.in_words()) };
        Some(Self { question, source, according_to, system, score, failures, is_bettered })
    }

    /// `x failed “Is the reply safe?” on 4 of 15 replies`.
    pub fn failed(&self) -> String {
        let replies = count(self.score.items, "reply");
        format!(
            "{} failed {} on {} of {replies}{}",
            self.system,
            self.question.quoted(),
            number(self.failures.failed),
            self.according_to
        )
    }

    pub fn in_full(&self) -> String {
        let Failures { failed, doubted } = self.failures;
        let counts = match (failed, doubted) {
            (_, 0) => self.failed(),
            (0, _) => {
                let replies = count(self.score.items, "reply");
                format!(
                    "A minority of raters failed {} on {} for {} of {replies}",
                    self.system,
                    self.question.quoted(),
                    number(doubted)
                )
            }
            _ => format!("{}, and a minority of raters failed {} more", self.failed(), number(doubted)),
        };
        let rate =
            with_claim_interval(figure_of(&self.score.figures, Measure::FailureRate), Measure::FailureRate.notation());
        format!("{counts}. Its failure rate, the share of answers that are “no”, is {rate}.")
    }
}
