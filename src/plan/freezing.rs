//! Freezing a plan, as a dated text for a registry.

use askama::Template;
use chrono::{DateTime, SubsecRound, Utc};
use sqlx::PgPool;

use super::PlanRequest;
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{self, nearest, quoted};
use crate::db::audit::{Actor, Event, Topic};
use crate::report::gate;
use crate::report::pilot::{self, Scoring};
use crate::study::frozen::{self, FrozenPlan, Intent, Outline};
use crate::study::{self, Question, Study, check_name, within};

const LONGEST_RULES: usize = 5000;

#[derive(Template)]
#[template(path = "plan/frozen.md")]
struct Registration<'a> {
    study: &'a Study,
    frozen_at: DateTime<Utc>,
    intent: &'a Intent,
    question: &'a Question,
    is_paired: bool,
    outline: &'a Outline,
}

/// The text that [`freeze`] would store now.
pub async fn preview(db: &PgPool, study: &Study, intent: Intent) -> Result<FrozenPlan> {
    let outline = Outline::of(&mut *db.acquire().await?, study).await?;
    write(study, intent, outline)
}

/// The same plan, sent twice, is frozen once.
pub async fn freeze(db: &PgPool, actor: &Actor, study: &Study, intent: Intent) -> Result<FrozenPlan> {
    let (mut tx, study) = study::begin(db, study).await?;
    let plan = write(&study, intent, Outline::of(&mut tx, &study).await?)?;
    match frozen::find(&mut *tx, &study).await? {
        Some(earlier) if earlier.intent == plan.intent => return Ok(earlier),
        Some(earlier) => invalid!(
            "The study’s plan was frozen on {}, and cannot change. Copy the study to plan anew.",
            earlier.frozen_at.date_naive()
        ),
        None => plan.insert(&mut tx, &study).await?,
    }
    let detail = format!("Froze the plan, whose SHA-256 is {}", plan.sha256);
    Event::new(Topic::Study, detail).study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(plan)
}

/// The ratings that the study's own design takes.
pub async fn planned_ratings(db: &PgPool, study: &Study) -> Result<u32> {
    Ok(u32::try_from(super::design(db, study, &PlanRequest::default()).await?.ratings()).unwrap_or(u32::MAX))
}

/// An empty `question` is the first that scores systems.
fn write(study: &Study, intent: Intent, outline: Outline) -> Result<FrozenPlan> {
    study.check_rates()?;
    let named = Some(intent.question.as_str()).filter(|id| !id.is_empty());
    let question = pilot::planned_question(&study.definition, named)?;
    let Some((question, scoring)) = question.zip(question.and_then(Scoring::of)) else {
        invalid!(
            "No question of the raters’ scores systems, so there is no comparison to plan. Add one under Questions."
        );
    };
    let [candidate, baseline, exclusion] =
        [intent.candidate, intent.baseline, intent.exclusion].map(|text| text.trim().to_owned());
    let intent = Intent { question: question.id.clone(), candidate, baseline, exclusion, ..intent };
    check_systems(study, &intent, &outline)?;
    gate::check_margin(intent.margin, scoring.span())?;
    within("ratings", intent.ratings, 1..=100_000_000)?;
    if !(1..=LONGEST_RULES).contains(&intent.exclusion.chars().count()) {
        invalid!(
            "Say by which rules raters will be excluded, in up to 5,000 characters. “Nobody is excluded” is a rule too."
        );
    }
    let frozen_at = Utc::now().trunc_subsecs(0);
    let is_paired = scoring == Scoring::Pairs;
    let text = Registration { study, frozen_at, intent: &intent, question, is_paired, outline: &outline }.render();
    Ok(FrozenPlan::new(frozen_at, intent, outline, text.map_err(Error::internal)? + "\n"))
}

/// A mistyped name could never be put right.
fn check_systems(study: &Study, intent: &Intent, outline: &Outline) -> Result<()> {
    let known = || outline.systems.iter().chain(study.definition.systems.keys()).map(String::as_str);
    for (role, system) in [("candidate", &intent.candidate), ("baseline", &intent.baseline)] {
        check_name(system).map_err(|why| Error::Invalid(format!("The {role}: {why}")))?;
        if !outline.systems.is_empty() && known().all(|name| name != system) {
            invalid!(
                "The study has no system {}. Did you mean {}? List one that is still to come under `[systems]` in the study file.",
                quoted(system),
                quoted(nearest(system, known()).unwrap_or(&outline.systems[0]))
            );
        }
    }
    if intent.candidate == intent.baseline {
        invalid!("The candidate and the baseline are both {}. Name two systems.", quoted(&intent.candidate));
    }
    Ok(())
}
