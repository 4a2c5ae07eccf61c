//! `blindpair report`.

use sqlx::PgPool;

use super::say;
use crate::base::error::{Error, Result};
use crate::report::{self, Compare, Selection};
use crate::study;

#[derive(clap::Args)]
pub struct Args {
    slug: String,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Only dialogues with this tag. Repeat it for more tags, or for more values of one
    #[arg(long = "where", value_name = "TAG=VALUE")]
    conditions: Vec<String>,
    /// Only the ratings of this group of raters
    #[arg(long)]
    group: Option<String>,
    /// Set this tag's values side by side
    #[arg(long, value_name = "TAG")]
    compare: Option<String>,
    /// Set the groups of raters side by side
    #[arg(long, conflicts_with = "compare")]
    compare_groups: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// One self-contained file, with no rater's words or pseudonym
    Html,
}

pub async fn run(db: &PgPool, args: Args) -> Result<()> {
    let compare = args.compare.map(Compare::Tag).or(args.compare_groups.then_some(Compare::RaterGroups));
    let mut selection = Selection { group: args.group, compare, ..Selection::default() };
    args.conditions.iter().try_for_each(|condition| selection.narrow(condition))?;
    let study = study::find(db, &args.slug).await?;
    let written = report::write(db, &study, selection, move |report| match args.format {
        Format::Text => Ok(report.to_text()),
        Format::Html => report.to_html(),
        Format::Json => serde_json::to_string_pretty(&report).map_err(Error::internal),
    });
    say(written.await?)
}
