//! Planning a study: what a design will show and what it will cost, and saying beforehand what it is for.

mod design;
pub mod freezing;
mod text;

use serde::Serialize;
use sqlx::PgPool;

pub use design::{PlanRequest, Spending, StudyDesign};

use crate::base::error::{Result, invalid};
use crate::base::prose::{count, quoted};
use crate::report::pilot::{self, Scoring};
use crate::stats::{Assumptions, Precision, Reason};
use crate::study::{Study, within};
use design::Material;

/// The overlap that is suggested.
const SUGGESTED_OVERLAP: f64 = 0.2;
const MOST_DIALOGUES: u32 = 1_000_000;
/// The sizes on the curve, as multiples of the design's.
const MULTIPLES: [f64; 8] = [0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0];
/// The fewest timed ratings whose median replaces the guess.
const ENOUGH_TIMED: i64 = 20;

#[derive(Serialize, utoipa::ToSchema)]
pub struct Plan {
    /// `None` if no question scores systems.
    pub question: Option<String>,
    pub design: StudyDesign,
    pub assumptions: Assumptions,
    /// The study that the assumptions are measured in. `None` if they are a guess.
    pub measured_in: Option<String>,
    /// With the judges' help, where the assumptions give them any.
    #[serde(flatten)]
    pub expected: Expected,
    pub people_alone: Expected,
    pub cost: PlanCost,
    /// The people's own figure at other sizes: of this design, and then of the same with the suggested overlap.
    pub curve: Vec<DesignSize>,
    /// The smallest size of each of the two that finds `detect`.
    pub needed: Vec<DesignSize>,
    #[serde(skip)]
    pub detect: Option<f64>,
    /// Why the assumptions are not measured.
    #[serde(skip)]
    unmeasured: Option<Reason>,
    #[serde(skip)]
    scoring: Option<Scoring>,
    #[serde(skip)]
    pace: Pace,
}

#[derive(Default, Serialize, utoipa::ToSchema)]
pub struct Expected {
    #[serde(skip_serializing_if = "Option::is_none")]
    elo: Option<ExpectedPrecision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    win_rate: Option<ExpectedPrecision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mean: Option<ExpectedPrecision>,
}

#[derive(Clone, Copy, Serialize, utoipa::ToSchema)]
pub struct ExpectedPrecision {
    /// Of a system's 95% interval.
    half_width: Option<f64>,
    /// The difference between two systems that is found four times in five.
    detectable: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    reason: Option<Reason>,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct PlanCost {
    pub ratings: u64,
    pub rater_hours: f64,
    /// In the currency of `hourly_pay`, if that is given.
    pub pay: Option<f64>,
    pub judge_calls: u64,
}

/// A design at one size.
#[derive(Serialize, utoipa::ToSchema)]
pub struct DesignSize {
    pub dialogues: u32,
    pub overlap_share: f64,
    /// In Elo, or in the mean.
    pub detectable: Option<f64>,
    #[serde(flatten)]
    pub cost: PlanCost,
}

/// What one rating takes.
#[derive(Clone, Copy)]
struct Pace {
    seconds: f64,
    is_measured: bool,
    /// The share of a rater's items that are checks.
    checks: f64,
    hourly_pay: Option<f64>,
}

impl From<Result<Precision, Reason>> for ExpectedPrecision {
    fn from(precision: Result<Precision, Reason>) -> Self {
        let known = precision.ok();
        Self {
            half_width: known.map(|own| own.half_width),
            detectable: known.map(|own| own.detectable),
            reason: precision.err(),
        }
    }
}

impl Expected {
    fn new(design: &StudyDesign, scoring: Option<Scoring>, assumed: &Assumptions) -> Self {
        let design = design.for_stats();
        match scoring {
            None => Self::default(),
            Some(Scoring::Pairs) => Self {
                elo: Some(design.elo(assumed).into()),
                win_rate: Some(design.win_rate(assumed).into()),
                mean: None,
            },
            Some(Scoring::Marks { .. }) => Self { mean: Some(design.mean(assumed).into()), ..Self::default() },
        }
    }

    fn headline(&self) -> Option<ExpectedPrecision> {
        self.elo.or(self.mean)
    }
}

/// The study's own design, with what the request changes.
async fn design(db: &PgPool, study: &Study, request: &PlanRequest) -> Result<StudyDesign> {
    study.check_rates()?;
    StudyDesign::new(study, &Material::of(db, study).await?, request)
}

/// The assumptions come from the `pilot`, or else from the study so far, or else are a guess.
pub async fn make(db: &PgPool, study: &Study, pilot: Option<&Study>, request: &PlanRequest) -> Result<Plan> {
    study.check_rates()?;
    within("hourly_pay", request.hourly_pay.unwrap_or(0.0), 0.0..=1e6)?;
    within("detect", request.detect.unwrap_or(1.0), 0.0001..=1e4)?;
    let material = Material::of(db, study).await?;
    let design = StudyDesign::new(study, &material, request)?;
    let question = pilot::planned_question(&study.definition, request.question.as_deref())?;
    let scoring = question.and_then(Scoring::of);
    let source = pilot.unwrap_or(study);
    let measured = match question {
        Some(question) => pilot::measure(db, source, question).await?,
        None => Err(Reason::NoData),
    };
    if let (Some(pilot), Err(reason)) = (pilot, measured) {
        invalid!(
            "Nothing can be learned from the pilot {}. {} It needs ratings of a question like this one on 10 dialogues or more.",
            quoted(pilot.slug()),
            reason.explanation()
        );
    }
    let mut assumptions = measured.unwrap_or(scoring.map_or(Assumptions::FOR_PAIRS, Scoring::guess));
    if design.judges == 0 {
        assumptions.judge_r2 = 0.0;
    }
    let timed = median_seconds(db, source).await?;
    let definition = &study.definition;
    let pace = Pace {
        seconds: timed.unwrap_or_else(|| material.seconds_a_rating(definition)),
        is_measured: timed.is_some(),
        checks: material
            .has_gold
            .then_some(definition.gold_rate)
            .into_iter()
            .chain(material.has_attention.then_some(definition.attention_rate))
            .sum(),
        hourly_pay: request.hourly_pay,
    };
    let mut plan = Plan {
        question: question.map(|question| question.id.clone()),
        measured_in: measured.is_ok().then(|| source.slug().to_owned()),
        expected: Expected::new(&design, scoring, &assumptions),
        people_alone: Expected::new(&design, scoring, &Assumptions { judge_r2: 0.0, ..assumptions }),
        cost: pace.cost(&design),
        curve: Vec::new(),
        needed: Vec::new(),
        detect: request.detect,
        unmeasured: measured.err(),
        design,
        assumptions,
        scoring,
        pace,
    };
    for design in plan.alternatives() {
        let mut sizes = Vec::from(MULTIPLES.map(|multiple| (f64::from(design.dialogues) * multiple).round() as u32));
        sizes.dedup();
        let curve = Vec::from_iter(sizes.into_iter().map(|dialogues| plan.at(&design, dialogues.max(1))));
        plan.curve.extend(curve.into_iter().filter(|point| point.detectable.is_some()));
        let needed = request.detect.and_then(|difference| plan.smallest(&design, difference));
        plan.needed.extend(needed);
    }
    Ok(plan)
}

impl Plan {
    fn alternatives(&self) -> Vec<StudyDesign> {
        let own = self.design.clone();
        let saves = own.spending.ratings_per_item > 1 && own.spending.overlap_share > SUGGESTED_OVERLAP;
        let thinner = saves.then(|| own.resized(own.dialogues, SUGGESTED_OVERLAP));
        [own].into_iter().chain(thinner).collect()
    }

    fn at(&self, design: &StudyDesign, dialogues: u32) -> DesignSize {
        let design = design.resized(dialogues, design.spending.overlap_share);
        let expected = Expected::new(&design, self.scoring, &Assumptions { judge_r2: 0.0, ..self.assumptions });
        let detectable = expected.headline().and_then(|forecast| forecast.detectable);
        DesignSize {
            dialogues,
            overlap_share: design.spending.overlap_share,
            detectable,
            cost: self.pace.cost(&design),
        }
    }

    /// The fewest dialogues with which a design finds this difference.
    fn smallest(&self, design: &StudyDesign, difference: f64) -> Option<DesignSize> {
        let is_enough = |dialogues| self.at(design, dialogues).detectable.is_some_and(|found| found <= difference);
        let [mut too_few, mut enough] = [0, MOST_DIALOGUES];
        while enough - too_few > 1 {
            let middle = too_few.midpoint(enough);
            *(if is_enough(middle) { &mut enough } else { &mut too_few }) = middle;
        }
        is_enough(enough).then(|| self.at(design, enough))
    }
}

impl Pace {
    fn cost(self, design: &StudyDesign) -> PlanCost {
        let ratings = design.ratings();
        let rater_hours = ratings as f64 * self.seconds / (1.0 - self.checks) / 3600.0;
        PlanCost {
            ratings,
            rater_hours,
            pay: self.hourly_pay.map(|pay| pay * rater_hours),
            judge_calls: design.judge_calls(),
        }
    }
}

async fn median_seconds(db: &PgPool, study: &Study) -> Result<Option<f64>> {
    let median = sqlx::query_scalar!(
        "select case when count(seconds) >= $2 then percentile_cont(0.5) within group (order by seconds) end
         from counted_rating where study_id = $1",
        study.id.0,
        ENOUGH_TIMED
    );
    Ok(median.fetch_one(db).await?.map(|seconds| seconds.min(study.definition.active_seconds_per_item.into())))
}

/// A sentence for the checklist, if the study's items are too few to give a system an interval.
pub async fn size_warning(db: &PgPool, study: &Study) -> Result<Option<String>> {
    if study.definition.task().is_writing() {
        return Ok(None);
    }
    let fewest = sqlx::query_scalar!(
        "select min(dialogues) from (
           select count(distinct i.dialogue_id) as dialogues from item i left join reply r on r.id in (i.reply_a, i.reply_b)
           where i.study_id = $1 and i.role = 'study' and i.retired_at is null and not i.judges_only group by r.system) each_system",
        study.id.0
    );
    let fewest = fewest.fetch_one(db).await?.filter(|dialogues| *dialogues < crate::stats::MIN_CLUSTERS as i64);
    Ok(fewest.map(|dialogues| {
        format!(
            "Too small for an interval, which takes 10 dialogues. Some figures will rest on only {}.",
            count(dialogues, "dialogue")
        )
    }))
}
