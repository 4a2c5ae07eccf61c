//! The comparison that a frozen plan named, and what has changed since.

use serde::Serialize;
use sqlx::PgConnection;

use super::data::Data;
use super::gate::{Gate, GateRequest};
use super::selection::Selection;
use super::source::AnswerSource;
use crate::base::error::Result;
use crate::base::prose::{count, number};
use crate::stats::Reason;
use crate::study::frozen::{self, FrozenPlan, Outline};
use crate::study::{State, Study};

/// A plan, with the study as it is now.
pub struct PlanRecord {
    pub frozen: FrozenPlan,
    now: Outline,
    is_closed: bool,
}

#[derive(Serialize)]
pub struct PlannedResult {
    #[serde(flatten)]
    pub frozen: FrozenPlan,
    /// `None` while it cannot be made, or in a report on a part of the study.
    comparison: Option<Gate>,
    /// The comparison in sentences, or why there is none.
    pub answer: Vec<String>,
    pub changes: Vec<String>,
}

impl PlanRecord {
    pub async fn read(conn: &mut PgConnection, study: &Study) -> Result<Option<Self>> {
        let Some(frozen) = frozen::find(&mut *conn, study).await? else { return Ok(None) };
        Ok(Some(Self { frozen, now: Outline::of(conn, study).await?, is_closed: study.state == State::Closed }))
    }
}

impl PlannedResult {
    pub fn new(data: &Data, selection: &Selection) -> Option<Self> {
        let PlanRecord { frozen, now, is_closed } = data.plan.as_ref()?;
        let intent = &frozen.intent;
        let request = GateRequest {
            candidate: intent.candidate.clone(),
            baseline: intent.baseline.clone(),
            margin: intent.margin,
            other_raters: false,
            selection: Selection {
                scope: selection.scope,
                question: Some(intent.question.clone()),
                source: Some(AnswerSource::Humans),
                ..Selection::default()
            },
        };
        let lacking = [&intent.candidate, &intent.baseline]
            .into_iter()
            .find(|name| data.systems.iter().all(|own| own.name != **name));
        let comparison = match lacking {
            _ if data.hides_scores => Err(Reason::ScoresHidden.explanation().to_owned()),
            _ if !selection.tags.is_empty() || selection.group.is_some() => {
                Err("It is of the whole study, and this is a part.".into())
            }
            Some(system) => Err(format!("It cannot be made: the study has no item with {system}.")),
            None => Gate::new(data, request)
                .map_err(|_| format!("It cannot be made: the question `{}` has changed.", intent.question)),
        };
        let mut answer = comparison.as_ref().map_or_else(|why| vec![why.clone()], |gate| gate.text.clone());
        let mut changes = frozen.changes(now);
        let [given, planned] = [count(now.ratings, "counted rating"), number(intent.ratings)];
        match now.ratings.cmp(&intent.ratings.into()) {
            std::cmp::Ordering::Equal => {}
            std::cmp::Ordering::Less if !is_closed => {
                answer.push(format!("The study is not finished: it has {given} of the {planned} planned."));
            }
            _ => changes.push(format!("The study has {given}, where {planned} were planned.")),
        }
        Some(Self { frozen: frozen.clone(), comparison: comparison.ok(), answer, changes })
    }

    /// What it compares, and when that was said.
    pub fn intent_in_words(&self) -> String {
        let FrozenPlan { intent, frozen_at, .. } = &self.frozen;
        format!(
            "A plan was frozen on {}, {}. It named {} against {} on “{}” as the main comparison, with a margin of {} and {}.",
            frozen_at.date_naive(),
            self.frozen.timing(),
            intent.candidate,
            intent.baseline,
            intent.question,
            intent.margin,
            count(intent.ratings, "rating")
        )
    }

    pub fn changes_in_words(&self) -> String {
        match &self.changes[..] {
            [] => "No setting, system or count of material has changed since, and nobody was excluded since.".into(),
            changes => format!("Changed since: {}", changes.join(" ")),
        }
    }
}
