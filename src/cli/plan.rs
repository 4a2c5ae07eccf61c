//! `blindpair study plan` and `blindpair study freeze`.

use sqlx::PgPool;

use super::report::TextOrJson;
use super::say;
use crate::base::error::{Error, Result};
use crate::base::fields::Fields;
use crate::base::prose::printable;
use crate::db::audit::Actor;
use crate::manage::update;
use crate::plan::{self, PlanRequest, freezing};
use crate::study;
use crate::study::frozen::{self, FrozenPlan, Intent};

#[derive(clap::Args)]
pub struct PlanArgs {
    slug: String,
    /// Learn how answers vary from this study. By default from the study so far, or else they are a guess
    #[arg(long, value_name = "SLUG")]
    pilot: Option<String>,
    #[command(flatten)]
    request: PlanRequest,
    /// Make the design the study's own. Until rating begins, its items for people are drawn anew
    #[arg(long)]
    apply: bool,
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
}

pub async fn plan(db: &PgPool, args: PlanArgs) -> Result<()> {
    let study = study::find(db, &args.slug).await?;
    let pilot = match &args.pilot {
        Some(slug) => Some(study::find(db, slug).await?),
        None => None,
    };
    let mut plan = plan::make(db, &study, pilot.as_ref(), &args.request).await?;
    if args.apply {
        let updated = update::to_design(db, &Actor::command_line(), &study, &args.request, &Fields::default()).await?;
        eprintln!("{}", updated.design_notice());
        plan = plan::make(db, &updated.study, pilot.as_ref(), &args.request).await?;
    }
    say(match args.format {
        TextOrJson::Text => printable(&plan.to_text()),
        TextOrJson::Json => serde_json::to_string_pretty(&plan).map_err(Error::internal)?,
    })
}

#[derive(clap::Args)]
pub struct FreezeArgs {
    slug: String,
    /// The main question. By default the first that scores systems
    #[arg(long, value_name = "ID")]
    question: Option<String>,
    #[arg(long, value_name = "SYSTEM")]
    candidate: String,
    #[arg(long, value_name = "SYSTEM")]
    baseline: String,
    /// How far behind the candidate may be, as for `compare`
    #[arg(long, allow_negative_numbers = true)]
    margin: f64,
    /// The ratings at which the study stops. By default those that its design takes
    #[arg(long, value_name = "N")]
    ratings: Option<u32>,
    /// The rules by which raters will be excluded
    #[arg(long, value_name = "TEXT")]
    exclusion: String,
    /// Only print the plan
    #[arg(long)]
    dry_run: bool,
}

pub async fn freeze(db: &PgPool, args: FreezeArgs) -> Result<()> {
    let FreezeArgs { slug, question, candidate, baseline, margin, ratings, exclusion, dry_run } = args;
    let study = study::find(db, &slug).await?;
    let ratings = ratings.unwrap_or(freezing::planned_ratings(db, &study).await?);
    let intent = Intent { question: question.unwrap_or_default(), candidate, baseline, margin, ratings, exclusion };
    if dry_run {
        return say(freezing::preview(db, &study, intent).await?.text.trim_end());
    }
    print(&freezing::freeze(db, &Actor::command_line(), &study, intent).await?)
}

pub async fn print_frozen(db: &PgPool, slug: &str) -> Result<()> {
    print(&frozen::get(db, &study::find(db, slug).await?).await?)
}

/// What goes to the standard output is the very text that was hashed.
fn print(plan: &FrozenPlan) -> Result<()> {
    eprintln!("The plan is frozen. Its SHA-256 is {}.", plan.sha256);
    say(plan.text.trim_end())
}
