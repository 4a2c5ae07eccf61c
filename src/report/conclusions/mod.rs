//! What the figures allow one to say: four answers, and the alerts that come before them.
//!
//! The page, the text and the JSON all show these. `report/tests/claims.rs` counts each claim on studies whose truth is known.

mod agreement;
mod alerts;
mod failures;
mod judges;
mod systems;
mod versus;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

pub use alerts::Alert;
#[cfg(test)]
pub use alerts::AlertKind;

use super::Report;
use super::scores::RaterOverlap;
use super::source::AnswerSource;
use super::wording::NamedQuestion;
use crate::base::prose::count;
use crate::stats::{Figure, NoInterval, Reason};

const TOO_LITTLE: &str = "Too little data to say.";

#[derive(Default, Serialize)]
pub struct Conclusions {
    pub alerts: Vec<Alert>,
    pub answers: Option<Answers>,
}

#[derive(Serialize)]
pub struct Answers {
    /// The id of the question that they are about.
    question: String,
    pub agreement: Conclusion,
    pub judges: Conclusion,
    pub systems: Conclusion,
    pub versus: Conclusion,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    Yes,
    No,
    /// It was tested, and the data support neither.
    Open,
    /// There is nothing to test it with.
    Unknown,
}

/// The answer to one of the four questions.
pub struct Conclusion {
    pub claim: Claim,
    /// The system that is claimed to be best.
    pub system: Option<String>,
    pub headline: String,
    pub detail: String,
    /// The counts that it rests on; empty if there are none.
    pub base: String,
}

/// What every conclusion is drawn from.
#[derive(Clone, Copy)]
struct Evidence<'a> {
    report: &'a Report,
    lead: NamedQuestion<'a>,
}

impl Conclusions {
    pub fn of(report: &Report) -> Self {
        let Some(lead) = report.lead() else { return Self::default() };
        let evidence = Evidence { report, lead };
        let unless_hidden = |conclude: fn(Evidence) -> Conclusion| match report.scores_hidden {
            true => Conclusion::new(Claim::Unknown, "Not yet.", Reason::ScoresHidden.explanation()),
            false => conclude(evidence),
        };
        let answers = Answers {
            question: lead.id.to_owned(),
            agreement: agreement::conclude(evidence),
            judges: judges::conclude(evidence),
            systems: unless_hidden(systems::conclude),
            versus: unless_hidden(versus::conclude),
        };
        Self { alerts: alerts::raise(evidence), answers: Some(answers) }
    }
}

impl Conclusion {
    fn new(claim: Claim, headline: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { claim, system: None, headline: headline.into(), detail: detail.into(), base: String::new() }
    }

    /// Adds the counts that it rests on.
    fn on(self, evidence: Evidence, base: &str) -> Self {
        let question =
            if evidence.report.questions.len() > 1 { format!("{}: ", evidence.lead.stem()) } else { String::new() };
        Self { base: format!("{question}{base}."), ..self }
    }
}

impl Serialize for Conclusion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut answer = serializer.serialize_map(None)?;
        answer.serialize_entry("claim", &self.claim)?;
        if let Some(system) = &self.system {
            answer.serialize_entry("system", system)?;
        }
        answer.serialize_entry("text", &format!("{} {}", self.headline, self.detail))?;
        answer.serialize_entry("base", &self.base)?;
        answer.end()
    }
}

impl<'a> Evidence<'a> {
    fn critical_questions(self) -> impl Iterator<Item = NamedQuestion<'a>> {
        self.report.named_questions().filter(|question| question.results.critical)
    }

    /// The words that limit a claim about systems to those who made it, unless it holds for other raters.
    fn whose_view(self, holds_for_other_raters: bool) -> String {
        let results = self.lead.results;
        match (&results.lead_source, results.counts.raters) {
            (AnswerSource::Humans, _) if holds_for_other_raters => String::new(),
            (AnswerSource::Humans, raters @ ..3) => format!(", in the view of {}", count(raters, "rater")),
            (AnswerSource::Humans, _) => ", in the view of the raters who were asked".into(),
            (judge, _) => format!(", according to {}", judge.in_words()),
        }
    }
}

/// The answer about systems, where the lead question is a choice.
fn ranks_nothing(evidence: Evidence) -> Conclusion {
    let detail = format!("{} is a choice among options, none of which counts as better.", evidence.lead.quoted());
    Conclusion::new(Claim::Unknown, "This question does not say.", detail)
}

/// The interval over dialogues. A figure that is the same in each of enough dialogues has none, and is its own bounds.
fn bounds(figure: Figure) -> Option<[f64; 2]> {
    let is_steady = figure.no_interval() == Some(NoInterval::NoVariation) && !figure.has_few_clusters();
    figure.ci95().or(figure.value().filter(|_| is_steady).map(|value| [value; 2]))
}

/// The interval that a claim about two sides rests on: the one for other raters, wherever there is one. If the sides
/// had mostly different raters, no other will do, since the difference may be the raters' own.
fn claim_bounds(figure: Figure, raters: RaterOverlap) -> Option<[f64; 2]> {
    figure.ci95_raters().or(bounds(figure).filter(|_| raters == RaterOverlap::Much))
}

/// Whether a reader must be told that two sides had different raters. An interval over raters allows for a little overlap.
fn is_nested(figure: Figure, raters: RaterOverlap) -> bool {
    raters == RaterOverlap::None || (raters == RaterOverlap::Little && figure.ci95_raters().is_none())
}
