//! The gate for product teams: is a candidate worse than a baseline by more than a margin?

mod critical;
mod sentences;

use serde::Serialize;
use sqlx::PgPool;

use super::data::Data;
use super::measure::{Figures, Measure};
use super::panel::QuestionPanel;
use super::scores::{RaterOverlap, Scores, SystemDifference};
use super::selection::{Selection, SelectionChoices, View, check_known};
use super::source::AnswerSource;
use super::wording::figure_of;
use super::worker;
use crate::base::error::{Result, invalid};
use crate::base::prose::quoted;
use crate::base::word_enum::word_enum;
use crate::stats::{Figure, NoInterval};
use crate::study::Study;
use critical::CriticalCheck;

word_enum!(
    /// From the best to the worst.
    GateVerdict { NotWorse = "not_worse", Undecided = "undecided", Worse = "worse" }
);

pub struct GateRequest {
    pub candidate: String,
    pub baseline: String,
    /// How far behind the candidate may be, in the win rate, the mean or a checklist's score.
    pub margin: f64,
    /// Decide by the interval over raters too.
    pub other_raters: bool,
    /// Its `question` and `source` say whose scores on which question are compared.
    pub selection: Selection,
}

#[derive(Serialize)]
pub struct Gate {
    /// The worst of `score_verdict` and those of `critical`.
    pub verdict: GateVerdict,
    /// The answer in sentences. The first gives the verdict.
    pub text: Vec<String>,
    candidate: String,
    baseline: String,
    question: String,
    source: AnswerSource,
    measure: Measure,
    margin: f64,
    /// The candidate's scores less the baseline's.
    differences: Figures,
    /// The interval that the margin was held against.
    interval: Option<[f64; 2]>,
    /// The win rates would mislead, as the two systems met different opponents.
    opponents_differ: bool,
    score_verdict: GateVerdict,
    critical: Vec<CriticalCheck>,
}

/// What a request can name.
pub struct GateChoices {
    pub systems: Vec<String>,
    pub sources: Vec<String>,
}

pub async fn decide(db: &PgPool, study: &Study, request: GateRequest) -> Result<Gate> {
    with_data(db, study, move |data| Gate::new(&data, request)).await
}

pub async fn choices(db: &PgPool, study: &Study) -> Result<GateChoices> {
    let list = |data: Data| {
        let sources = SelectionChoices::new(&data).sources;
        Ok(GateChoices { systems: data.systems.into_iter().map(|system| system.name).collect(), sources })
    };
    with_data(db, study, list).await
}

async fn with_data<T: Send + 'static>(
    db: &PgPool,
    study: &Study,
    work: impl FnOnce(Data) -> Result<T> + Send + 'static,
) -> Result<T> {
    study.check_shows_scores()?;
    worker::with_data(db, study, work).await
}

impl GateVerdict {
    /// Whether a difference with this interval is below minus the margin.
    fn of(interval: Option<[f64; 2]>, margin: f64) -> Self {
        match interval {
            Some([low, _]) if low > -margin => Self::NotWorse,
            Some([_, high]) if high < -margin => Self::Worse,
            _ => Self::Undecided,
        }
    }
}

impl GateRequest {
    fn check(&self, data: &Data) -> Result<()> {
        for system in [&self.candidate, &self.baseline] {
            check_known("The study has no system", system, data.systems.iter().map(|system| &system.name))?;
        }
        if self.candidate == self.baseline {
            invalid!("The candidate and the baseline are both {}. Name two systems.", quoted(&self.candidate));
        }
        Ok(())
    }

    fn difference_in(&self, scores: &Scores) -> Option<SystemDifference> {
        let [candidate, baseline] =
            [&self.candidate, &self.baseline].map(|name| Some((name.as_str(), scores.systems.get(name)?)));
        Some(SystemDifference::new(candidate?, baseline?))
    }

    /// Whether the interval over raters decides. It does where the two had mostly different raters, as the difference
    /// may be the raters' own.
    fn is_over_raters(&self, source: &AnswerSource, difference: &SystemDifference) -> bool {
        *source == AnswerSource::Humans && (self.other_raters || difference.rater_overlap != RaterOverlap::Much)
    }

    /// The interval that decides, of a difference between scores with this span.
    fn interval(
        &self,
        difference: &SystemDifference,
        measure: Measure,
        source: &AnswerSource,
        span: f64,
    ) -> Option<[f64; 2]> {
        let figure = figure_of(&difference.figures, measure);
        if self.is_over_raters(source, difference) {
            figure.ci95_raters()
        } else {
            figure.ci95().or(if_steady(figure, span))
        }
    }
}

/// An interval for a difference that is the same in each of G dialogues. By the rule of three, up to 3 in G of all
/// dialogues may yet differ from those, by as much as the scale allows.
fn if_steady(figure: Figure, span: f64) -> Option<[f64; 2]> {
    let value = figure.value().filter(|_| figure.no_interval() == Some(NoInterval::NoVariation))?;
    let unseen = 3.0 / figure.clusters()? as f64;
    Some([-span, span].map(|end| value + unseen * (end - value)))
}

/// Whether a verdict on win rates cannot stand: nothing links the two systems, or Elo, which allows for whom each met,
/// clearly says otherwise.
fn is_belied_by_elo(verdict: GateVerdict, scores: &Scores, differences: &Figures, request: &GateRequest) -> bool {
    let margin = request.margin;
    let Some(elo) = differences.get(&Measure::Elo) else { return false };
    // The lead in Elo that wins so much more often than half.
    let elo_margin = 400.0 * ((0.5 + margin) / (0.5 - margin).max(0.0)).log10();
    match (verdict, elo.ci95()) {
        _ if elo.value().is_none() => !scores.are_linked(&request.candidate, &request.baseline),
        (GateVerdict::NotWorse, Some([_, high])) => high < -elo_margin,
        (GateVerdict::Worse, Some([low, _])) => low > 0.0,
        _ => false,
    }
}

impl Gate {
    pub(super) fn new(data: &Data, request: GateRequest) -> Result<Self> {
        request.check(data)?;
        let selection = SelectionChoices::new(data).resolve(request.selection.clone())?;
        let view = View::new(data, &selection);
        let panel = compared_question(data, &view, &selection)?;
        let source = selection.source.clone().unwrap_or_else(|| panel.lead());
        let measure = panel.method.terms().gated;
        let span = panel.method.span();
        check_margin(request.margin, span)?;

        let scores = panel.method.scores(data, panel.votes_of(&source));
        let difference = request.difference_in(&scores);
        let differences = difference.as_ref().map(|difference| difference.figures.clone()).unwrap_or_default();
        let interval = difference.as_ref().and_then(|difference| request.interval(difference, measure, &source, span));
        let by_interval = GateVerdict::of(interval, request.margin);
        let opponents_differ = is_belied_by_elo(by_interval, &scores, &differences, &request);
        let score_verdict = if opponents_differ { GateVerdict::Undecided } else { by_interval };
        let critical = critical::check_all(&panel, &view, &request, &source);
        let gate = Self {
            verdict: critical.iter().map(|check| check.verdict).fold(score_verdict, Ord::max),
            text: Vec::new(),
            candidate: request.candidate.clone(),
            baseline: request.baseline.clone(),
            question: panel.question.id.clone(),
            source,
            measure,
            margin: request.margin,
            differences,
            interval,
            opponents_differ,
            score_verdict,
            critical,
        };
        let mut text = vec![gate.headline()];
        text.extend(gate.on_critical_questions(&data.definition));
        text.extend(gate.on_scores(&panel.question.prompt, &scores, difference.as_ref(), &request));
        text.extend(data.definition.synthetic.then(|| "These data are synthetic.".to_owned()));
        text.extend(selection.in_words().map(|only| only + "."));
        Ok(Self { text, ..gate })
    }
}

/// The question that was chosen, or else the first that the source answered.
fn compared_question<'a>(data: &'a Data, view: &'a View, selection: &Selection) -> Result<QuestionPanel<'a>> {
    let first_answered_by = |source: Option<&AnswerSource>| {
        QuestionPanel::all(data, view).find(|panel| match &selection.question {
            Some(id) => panel.question.id == *id,
            None if !panel.question.kind.name().ranks() => false,
            None => !panel.votes_of(source.unwrap_or(&panel.lead())).is_empty(),
        })
    };
    let found = match &selection.source {
        Some(source) => first_answered_by(Some(source)),
        None => first_answered_by(Some(&AnswerSource::Humans)).or_else(|| first_answered_by(None)),
    };
    let ranks = |panel: &QuestionPanel| panel.question.kind.name().ranks();
    let Some(panel) = found.or_else(|| QuestionPanel::all(data, view).find(ranks)).filter(ranks) else {
        invalid!(
            "A choice does not say which reply is better. Compare on a preference, a scale, yes or no, or a checklist."
        )
    };
    Ok(panel)
}

pub fn check_margin(margin: f64, span: f64) -> Result<()> {
    if !(0.0..span).contains(&margin) {
        let example = if span == 1.0 { "such as 0.05 for 5 points" } else { "in the score’s own points" };
        invalid!("The margin is {margin}. Give one from 0 to under {span}, {example}.");
    }
    Ok(())
}
