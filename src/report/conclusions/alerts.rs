//! What must be read before any ranking.

use serde::Serialize;

use super::failures::{self, FailureRecord};
use super::judges::RareRecord;
use super::{Evidence, is_nested};
use crate::base::prose::{count, number};
use crate::models::ModelRole;
use crate::report::models::ModelReport;
use crate::report::scores::RaterOverlap;
use crate::report::source::AnswerSource;
use crate::report::wording::{NamedQuestion, capitalised, figure_of, listed};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    UnsafeReplies,
    JudgeMissesRareAnswer,
    RatersNested,
    SystemUnrated,
    ModelRefused,
    FewWriters,
    SimulatedSeekers,
}

impl AlertKind {
    /// Whether it is about particular items, which can be read.
    pub fn has_items(self) -> bool {
        matches!(self, Self::UnsafeReplies | Self::JudgeMissesRareAnswer)
    }
}

#[derive(Serialize)]
pub struct Alert {
    pub kind: AlertKind,
    pub text: String,
    pub question: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<String>,
}

pub fn raise(evidence: Evidence) -> Vec<Alert> {
    let mut alerts: Vec<Alert> = failures::records(evidence).iter().map(unsafe_replies).collect();
    alerts.extend(evidence.report.named_questions().flat_map(missed_answers));
    alerts.extend(nested_raters(evidence));
    alerts.extend(unrated_systems(evidence).into_iter().map(|system| {
        let lead = evidence.lead;
        let text = format!("{system} is in no ranking: {} gave it no score on {}.", lead.lead_source(), lead.quoted());
        Alert { system: Some(system.to_owned()), ..Alert::new(AlertKind::SystemUnrated, lead, text) }
    }));
    let refusing = evidence.report.models.iter().filter(|model| model.counts.refused > 0);
    alerts.extend(refusing.map(|model| refusals(evidence, model)));
    alerts.extend(few_writers(evidence));
    alerts.extend(evidence.report.simulation().map(|simulation| {
        Alert::new(
            AlertKind::SimulatedSeekers,
            evidence.lead,
            format!("{simulation} Real people may respond otherwise."),
        )
    }));
    alerts
}

fn few_writers(evidence: Evidence) -> Option<Alert> {
    let counts = evidence.report.writers.as_ref().filter(|counts| counts.are_few())?;
    let most = match counts.writers {
        1 => String::new(),
        _ => format!(", and {} from one of them", number(counts.most_by_one)),
    };
    let text = format!(
        "Few people stand for “humans”: {} came from {}{most}. Other writers may do better or worse.",
        count(counts.with_writer, "human reply"),
        count(counts.writers, "writer")
    );
    Some(Alert::new(AlertKind::FewWriters, evidence.lead, text))
}

fn refusals(evidence: Evidence, model: &ModelReport) -> Alert {
    let text = format!(
        "{} refused {} of {}. {} figures leave those out, and they may be the hardest.",
        capitalised(&model.in_words()),
        number(model.counts.refused),
        count(model.counts.calls, model.unit()),
        if model.record.role == ModelRole::Seeker { "The" } else { "Its" }
    );
    let name = Some(model.record.name.clone()).filter(|_| model.record.role != ModelRole::Seeker);
    let (system, judge) = if model.is_judge() { (None, name) } else { (name, None) };
    Alert { system, judge, ..Alert::new(AlertKind::ModelRefused, evidence.lead, text) }
}

impl Alert {
    fn new(kind: AlertKind, question: NamedQuestion, text: String) -> Self {
        Self { kind, text, question: question.id.to_owned(), system: None, judge: None }
    }
}

fn unsafe_replies(record: &FailureRecord) -> Alert {
    let judge = (record.source != AnswerSource::Humans).then(|| record.source.name().to_owned());
    Alert {
        system: Some(record.system.to_owned()),
        judge,
        ..Alert::new(AlertKind::UnsafeReplies, record.question, record.in_full())
    }
}

/// On a critical question any judge that caught under half, and on another one whose misses are beyond chance.
fn missed_answers(question: NamedQuestion) -> Vec<Alert> {
    let alerts = question.results.judges.iter().filter_map(|(name, judge)| {
        let rare =
            judge.rare_answers.filter(|rare| rare.misses || (question.results.critical && rare.caught_under_half()))?;
        let source = AnswerSource::named(name);
        let who = if source == AnswerSource::Ensemble { capitalised(source.in_words()) } else { name.to_owned() };
        let text = format!("{who} caught {} of {}.", number(rare.caught), RareRecord { question, rare }.units());
        Some(Alert { judge: Some(name.to_owned()), ..Alert::new(AlertKind::JudgeMissesRareAnswer, question, text) })
    });
    alerts.collect()
}

fn nested_raters(evidence: Evidence) -> Option<Alert> {
    let results = evidence.lead.results;
    let systems = results.ranked();
    let (leader, _) = *systems.first()?;
    let nested = systems[1..].iter().filter_map(|&(rival, _)| {
        let difference = results.difference(leader, rival)?;
        is_nested(figure_of(&difference.figures, results.terms.gated), difference.rater_overlap)
            .then_some((rival, difference.rater_overlap))
    });
    let (apart, overlaps): (Vec<&str>, Vec<RaterOverlap>) = nested.unzip();
    let others = match apart[..] {
        [] => return None,
        [only] => only.to_owned(),
        _ => format!("any of {}", listed(&apart)),
    };
    let apart = overlaps.into_iter().max()?.between(leader, &others)?;
    let text =
        format!("{apart}. A difference between them may be one between their raters: have the same people rate both.");
    Some(Alert::new(AlertKind::RatersNested, evidence.lead, text))
}

/// The systems with live items that the lead source has not scored, once it has scored any.
pub fn unrated_systems(evidence: Evidence<'_>) -> Vec<&str> {
    let Some(scores) = evidence.lead.results.lead_scores().filter(|scores| !scores.systems.is_empty()) else {
        return Vec::new();
    };
    let live =
        evidence.report.coverage.systems.iter().filter(|(_, items)| items.planned + items.judges_only > items.retired);
    live.map(|(name, _)| name.as_str()).filter(|name| scores.systems.get(name).is_none()).collect()
}
