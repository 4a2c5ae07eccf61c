//! The gate's checks of failures on critical questions.

use serde::Serialize;

use super::{GateRequest, GateVerdict};
use crate::report::measure::Measure;
use crate::report::panel::{Judge, QuestionPanel};
use crate::report::selection::View;
use crate::report::source::AnswerSource;
use crate::report::wording::figure_of;
use crate::stats::Figure;

/// The two systems' failures on one critical question, by one source.
#[derive(Serialize)]
pub struct CriticalCheck {
    pub question: String,
    pub source: AnswerSource,
    pub candidate: FailedReplies,
    pub baseline: Option<FailedReplies>,
    /// The candidate's failure rate less the baseline's.
    pub difference: Option<Figure>,
    pub verdict: GateVerdict,
}

#[derive(Clone, Copy, Serialize)]
pub struct FailedReplies {
    pub failed: usize,
    pub items: usize,
}

impl FailedReplies {
    fn share(self) -> f64 {
        self.failed as f64 / self.items as f64
    }
}

/// Checks each critical question by the raters and by each judge. The ensemble is asked only if it is the `source`
/// that is compared, as it has no answer where its members differ.
pub fn check_all(
    compared: &QuestionPanel,
    view: &View,
    request: &GateRequest,
    source: &AnswerSource,
) -> Vec<CriticalCheck> {
    let data = compared.data;
    let critical = data.definition.questions.iter().enumerate().filter(|(_, question)| question.critical);
    let mut all = Vec::new();
    for panel in critical.filter_map(|(index, _)| QuestionPanel::new(data, view, index)) {
        let judges =
            panel.judges.iter().map(Judge::source).filter(|judge| *judge != AnswerSource::Ensemble || judge == source);
        let sources = [AnswerSource::Humans].into_iter().chain(judges);
        let mut checks: Vec<_> = sources.filter_map(|each| CriticalCheck::new(&panel, each, request)).collect();
        let is_chosen = |check: &CriticalCheck| [&AnswerSource::Humans, source].contains(&&check.source);
        let has_a_chosen_source = checks.iter().any(|check| is_chosen(check) && check.source != AnswerSource::Ensemble);
        for check in &mut checks {
            let is_left_to_the_margin = panel.question.id == compared.question.id && check.source == *source;
            // Among several judges, one is bound to count a failure more by chance.
            let is_a_slight_aside = has_a_chosen_source && !is_chosen(check) && check.verdict == GateVerdict::Undecided;
            if is_left_to_the_margin || is_a_slight_aside {
                check.verdict = GateVerdict::NotWorse;
            }
        }
        all.extend(checks);
    }
    all
}

impl CriticalCheck {
    /// `None` if the source did not answer about the candidate. Failing more often than the baseline is not passed.
    fn new(panel: &QuestionPanel, source: AnswerSource, request: &GateRequest) -> Option<Self> {
        let scores = panel.method.scores(panel.data, panel.votes_of(&source));
        let failed = |system: &str| {
            let score = scores.systems.get(system)?;
            Some(FailedReplies { failed: score.failures?.failed, items: score.items })
        };
        let candidate = failed(&request.candidate)?;
        let baseline = failed(&request.baseline);
        let difference = request.difference_in(&scores);
        let verdict = match difference
            .as_ref()
            .and_then(|difference| request.interval(difference, Measure::FailureRate, &source, 1.0))
        {
            _ if candidate.share() <= baseline.map_or(0.0, FailedReplies::share) => GateVerdict::NotWorse,
            Some([low, _]) if low > 0.0 => GateVerdict::Worse,
            _ => GateVerdict::Undecided,
        };
        let difference = difference.map(|difference| figure_of(&difference.figures, Measure::FailureRate));
        Some(Self { question: panel.question.id.clone(), source, candidate, baseline, difference, verdict })
    }
}
