//! `blindpair report` and `blindpair compare`.

use std::process::ExitCode;

use sqlx::PgPool;

use super::say;
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::printable;
use crate::report::gate::{self, GateRequest, GateVerdict};
use crate::report::{self, AnswerSource, Compare, Selection};
use crate::study;

/// Which answers to go by.
#[derive(clap::Args)]
pub struct SelectionArgs {
    /// Only dialogues with this tag. Repeat it for more tags, or for more values of one
    #[arg(long = "where", value_name = "TAG=VALUE")]
    conditions: Vec<String>,
    /// Only the ratings of this group of raters
    #[arg(long)]
    group: Option<String>,
    /// The question to conclude from. By default the first with answers
    #[arg(long, value_name = "ID")]
    question: Option<String>,
    /// Whose scores to go by. By default the people's, if any answered
    #[arg(long, value_name = "humans|JUDGE|ensemble")]
    source: Option<String>,
}

impl SelectionArgs {
    pub fn selection(self, compare: Option<Compare>) -> Result<Selection> {
        let source = self.source.as_deref().map(AnswerSource::named);
        let mut selection =
            Selection { group: self.group, question: self.question, source, compare, ..Selection::default() };
        self.conditions.iter().try_for_each(|condition| selection.narrow(condition))?;
        Ok(selection)
    }
}

#[derive(clap::Args)]
pub struct Args {
    slug: String,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Only the opening of the text: the alerts, the four answers and the leaderboard
    #[arg(long)]
    brief: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    /// Set this tag's values side by side
    #[arg(long, value_name = "TAG")]
    compare: Option<String>,
    /// Set the groups of raters side by side
    #[arg(long, conflicts_with = "compare")]
    compare_groups: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// One self-contained file, with no rater's words or pseudonym
    Html,
}

pub async fn run(db: &PgPool, args: Args) -> Result<()> {
    if args.brief && args.format != Format::Text {
        invalid!("`--brief` shortens the text report only. Leave out `--brief` or `--format`.");
    }
    let compare = args.compare.map(Compare::Tag).or(args.compare_groups.then_some(Compare::RaterGroups));
    let selection = args.selection.selection(compare)?;
    let study = study::find(db, &args.slug).await?;
    let written = report::write(db, &study, selection, move |report| match args.format {
        Format::Text if args.brief => Ok(report.to_brief_text()),
        Format::Text => Ok(report.to_text()),
        Format::Html => report.to_html(),
        Format::Json => serde_json::to_string_pretty(&report).map_err(Error::internal),
    });
    say(written.await?)
}

#[derive(clap::Args)]
pub struct CompareArgs {
    slug: String,
    #[arg(long, value_name = "SYSTEM")]
    candidate: String,
    #[arg(long, value_name = "SYSTEM")]
    baseline: String,
    /// How far behind the candidate may be: in the win rate, where 0.05 is 5 points, or in the mean
    #[arg(long, allow_negative_numbers = true)]
    margin: f64,
    /// Decide by the interval over raters too, so that the answer holds for other raters than these
    #[arg(long)]
    other_raters: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}

pub async fn compare(db: &PgPool, args: CompareArgs) -> Result<ExitCode> {
    let CompareArgs { slug, candidate, baseline, margin, other_raters, selection, format } = args;
    let request = GateRequest { candidate, baseline, margin, other_raters, selection: selection.selection(None)? };
    let gate = gate::decide(db, &study::find(db, &slug).await?, request).await?;
    say(match format {
        TextOrJson::Text => printable(&gate.text.join("\n")),
        TextOrJson::Json => serde_json::to_string_pretty(&gate).map_err(Error::internal)?,
    })?;
    Ok(match gate.verdict {
        GateVerdict::NotWorse => ExitCode::SUCCESS,
        GateVerdict::Worse => ExitCode::from(3),
        GateVerdict::Undecided => ExitCode::from(4),
    })
}
