//! The gate's answer in words.

use super::critical::{CriticalCheck, FailedReplies};
use super::{Gate, GateRequest, GateVerdict};
use crate::base::prose::{count, number};
use crate::report::measure::{Measure, Notation};
use crate::report::scores::{Scores, SystemDifference};
use crate::report::source::AnswerSource;
use crate::report::wording::{figure_of, without_interval, written};
use crate::study::Definition;

impl Gate {
    pub(super) fn headline(&self) -> String {
        let Self { candidate, baseline, .. } = self;
        let by = self.source.in_words();
        match (self.verdict, self.verdict == self.score_verdict) {
            (GateVerdict::NotWorse, _) => {
                format!("Not worse: by {by}, {candidate} is not behind {baseline} by more than the margin.")
            }
            (GateVerdict::Worse, true) => {
                format!("Worse: by {by}, {candidate} is behind {baseline} by more than the margin.")
            }
            (GateVerdict::Worse, false) => {
                format!("Worse: {candidate} fails a critical question clearly more often than {baseline}.")
            }
            (GateVerdict::Undecided, true) if self.opponents_differ => {
                format!(
                    "Undecided: {candidate} and {baseline} met different opponents, so their win rates cannot be compared."
                )
            }
            (GateVerdict::Undecided, true) => {
                format!("Undecided: by {by}, {candidate} may or may not be within the margin of {baseline}.")
            }
            (GateVerdict::Undecided, false) => {
                format!(
                    "Undecided: {candidate} is within the margin, but may fail a critical question more often than {baseline}."
                )
            }
        }
    }

    pub(super) fn on_critical_questions(&self, definition: &Definition) -> Vec<String> {
        let mut sentences = Vec::new();
        for question in definition.questions.iter().filter(|question| question.critical) {
            let checks = self.critical.iter().filter(|check| check.question == question.id);
            let said: Vec<String> = checks.map(|check| self.on_failures(check, &question.prompt)).collect();
            if said.is_empty() {
                sentences.push(format!(
                    "Nobody answered “{}” about {}, so its failures are not known.",
                    question.prompt, self.candidate
                ));
            }
            sentences.extend(said);
        }
        sentences
    }

    fn on_failures(&self, check: &CriticalCheck, prompt: &str) -> String {
        let Self { candidate, baseline, .. } = self;
        let failed =
            |replies: FailedReplies| format!("{} of {}", number(replies.failed), count(replies.items, "reply"));
        let others =
            check.baseline.map_or(" was not asked about".to_owned(), |replies| format!(" on {}", failed(replies)));
        let difference = check.difference.filter(|figure| figure.value() != Some(0.0)).map(|figure| {
            format!(
                " The shares of “no” among all their answers differ by {}.",
                written(figure, Notation::Points, figure.ci95(), "")
            )
        });
        let by = check.source.in_words();
        format!(
            "By {by}, {candidate} failed “{prompt}” on {}, and {baseline}{others}.{}",
            failed(check.candidate),
            difference.unwrap_or_default()
        )
    }

    pub(super) fn on_scores(
        &self,
        prompt: &str,
        scores: &Scores,
        difference: Option<&SystemDifference>,
        request: &GateRequest,
    ) -> Vec<String> {
        let Self { candidate, baseline, measure, .. } = self;
        let (Some(ours), Some(theirs), Some(difference)) =
            (scores.systems.get(candidate), scores.systems.get(baseline), difference)
        else {
            let missing = if scores.systems.get(candidate).is_none() { candidate } else { baseline };
            return vec![format!("On “{prompt}”, {} gave {missing} no score.", self.source.in_words())];
        };
        let figure = figure_of(&self.differences, *measure);
        let notation = measure.notation().of_a_difference();
        let mut sentences = vec![format!(
            "On “{prompt}” the {} of {candidate} is {} over {}, and that of {baseline} {} over {}: a difference of {}, against a limit of {}.",
            measure.in_words(),
            without_interval(&ours.figures, *measure),
            count(ours.items, "item"),
            without_interval(&theirs.figures, *measure),
            number(theirs.items),
            written(figure, notation, figure.ci95(), ""),
            notation.write(-self.margin)
        )];
        let is_over_raters = request.is_over_raters(&self.source, difference);
        sentences.extend(figure.no_interval().map(|why| match self.interval.filter(|_| !is_over_raters) {
            Some(ends) => format!(
                "It is the same in every dialogue. Allowing for others that may differ gives {}.",
                notation.interval(ends)
            ),
            None => why.explanation().to_owned(),
        }));
        let elo = self.differences.get(&Measure::Elo).filter(|elo| elo.value().is_some());
        sentences.extend(elo.map(|elo| {
            format!(
                "In Elo, which allows for whom each met, it is {}.",
                written(*elo, Notation::EloGap, elo.ci95(), "")
            )
        }));
        sentences.extend(difference.on_dialogues());
        sentences.extend(difference.rater_overlap.between(candidate, baseline).map(|apart| apart + "."));
        if self.source == AnswerSource::Humans && (figure.ci95().is_some() || is_over_raters) {
            sentences.push(self.on_other_raters(is_over_raters));
        }
        sentences
    }

    fn on_other_raters(&self, decides: bool) -> String {
        let Some(ends) = figure_of(&self.differences, self.measure).ci95_raters() else {
            let effect =
                if decides { "so nothing can be decided" } else { "so this is the view of the raters who were asked" };
            return format!(
                "There is no interval over raters, {effect}. One takes three raters, and answers that vary."
            );
        };
        let effect = match GateVerdict::of(Some(ends), self.margin) {
            _ if decides => "and that one decides",
            verdict if verdict == GateVerdict::of(self.interval, self.margin) => "which says the same",
            _ => "so for other raters than these it is undecided",
        };
        format!(
            "Over raters too, the {} differs by {}, {effect}.",
            self.measure.in_words(),
            self.measure.notation().of_a_difference().interval(ends)
        )
    }
}
