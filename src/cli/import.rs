//! `blindpair import`.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use sqlx::PgPool;

use super::say;
use crate::base::error::{Error, Result};
use crate::base::problems::Problems;
use crate::base::prose::{count, number, printable, quoted};
use crate::db::audit::Actor;
use crate::db::ids::ImportId;
use crate::import::blinding::{self, Audit};
use crate::import::{self, CutRule, Found, ImportOutcome, Options, Source, What, history};
use crate::manage::personas;
use crate::people::consent::Scope;
use crate::people::consent::decisions::Basis;
use crate::study;

const SHOWN: usize = 20;
const TURNS_SHOWN: usize = 3;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Dialogues with their replies
    Items {
        #[command(flatten)]
        files: Files,
        #[command(flatten)]
        shaping: Shaping,
    },
    /// Judges' answers on the study's items
    Verdicts {
        #[command(flatten)]
        labels: Labels,
        /// The judge, for files that name none
        #[arg(long, value_name = "NAME")]
        judge: Option<String>,
    },
    /// People's answers, collected elsewhere
    Ratings {
        #[command(flatten)]
        labels: Labels,
        /// The rater, for files that name none
        #[arg(long, value_name = "NAME")]
        rater: Option<String>,
        /// How these raters agreed to this use. It becomes their consent record
        #[arg(long, value_name = "TEXT")]
        consent_basis: String,
        /// What they agreed to besides take_part: release, quote
        #[arg(long, value_name = "LIST", value_delimiter = ',')]
        scopes: Vec<Scope>,
        /// The rated items were drawn at random from the study's, so judges may stand in for the rest
        #[arg(long)]
        random_sample: bool,
    },
    /// The synthetic personas that come with blindpair, for a simulated seeker to play
    Personas { slug: String },
    /// The study's imports, newest first
    List { slug: String },
    /// Take back an import that nobody has rated
    Undo {
        slug: String,
        /// As `import list` shows it
        number: ImportId,
    },
}

#[derive(clap::Args)]
pub struct Files {
    slug: String,
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Show how the files are read and what they would add, but store nothing
    #[arg(long)]
    dry_run: bool,
    /// Say what a column holds, such as Text=conversation, Ours=reply:model-x or Notes=ignore. May be repeated
    #[arg(long, value_name = "COLUMN=ROLE", value_parser = assignment)]
    map: Vec<(String, String)>,
    /// The system that wrote the replies, for rows that name none
    #[arg(long, value_name = "NAME")]
    system: Option<String>,
    /// The sheet to read, in a workbook with several
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The files' encoding, such as windows-1252 or gbk, where the guess is wrong
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Import the good rows even though others have problems
    #[arg(long)]
    skip_bad_rows: bool,
}

#[derive(clap::Args)]
pub struct Shaping {
    /// Cut each conversation after a seeker's turn: the last, a random one in its body, or the one of this number
    #[arg(long, value_name = "last|random|TURN")]
    cut: Option<CutRule>,
    /// Leave out the supporter's next turn, which otherwise becomes a reply
    #[arg(long)]
    without_next_turn: bool,
    /// Make one reply of all that follows the cut, which is after the seeker's first turn unless --cut says otherwise
    #[arg(long, conflicts_with = "without_next_turn")]
    whole_conversation: bool,
    /// Take only this many of the dialogues, drawn by the study's seed
    #[arg(long, value_name = "N")]
    sample: Option<String>,
    /// Give every dialogue this tag. May be repeated
    #[arg(long, value_name = "TAG=VALUE")]
    tag: Vec<String>,
    /// A system whose replies people wrote. May be repeated
    #[arg(long, value_name = "SYSTEM")]
    human: Vec<String>,
}

impl Shaping {
    fn options(self) -> Result<Options> {
        let mut options = Options::default();
        options.cut = self.cut;
        options.without_next_turn = self.without_next_turn;
        options.whole_conversation = self.whole_conversation;
        options.people = self.human;
        self.sample.iter().try_for_each(|size| options.set_sample(size))?;
        self.tag.iter().try_for_each(|tag| options.add_tag(tag))?;
        Ok(options)
    }
}

#[derive(clap::Args)]
pub struct Labels {
    #[command(flatten)]
    files: Files,
    /// Say what an answer stands for, such as 1=a, left=b, or NA= for no answer. May be repeated
    #[arg(long, value_name = "SPELLING=ANSWER", value_parser = assignment, allow_hyphen_values = true)]
    answer: Vec<(String, String)>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.rsplit_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("join the two parts with `=`")
}

pub async fn run(db: &PgPool, command: Command) -> Result<()> {
    let actor = Actor::command_line();
    let mut options = Options::default();
    let (what, Labels { files: args, answer }, by) = match command {
        Command::Items { files, shaping } => {
            options = shaping.options()?;
            (What::Items, Labels { files, answer: Vec::new() }, None)
        }
        Command::Verdicts { labels, judge } => (What::Verdicts, labels, judge),
        Command::Ratings { labels, rater, consent_basis, scopes, random_sample } => {
            options.random_sample = random_sample;
            (What::Ratings(Basis::new(&actor, &consent_basis, &scopes)?), labels, rater)
        }
        Command::Personas { slug } => return say(personas::add(db, &actor, &study::find(db, &slug).await?).await?),
        Command::List { slug } => return list(db, &slug).await,
        Command::Undo { slug, number } => {
            return say(history::undo(db, &actor, &study::find(db, &slug).await?, number).await?);
        }
    };
    options.dry_run = args.dry_run;
    options.skip_bad_rows = args.skip_bad_rows;
    options.sheet = args.sheet;
    args.map.iter().try_for_each(|(column, role)| options.map(column, role))?;
    answer.iter().for_each(|(spelling, meaning)| options.read_answer_as(spelling, meaning));
    args.system.iter().try_for_each(|name| options.set_system(name))?;
    args.encoding.iter().try_for_each(|label| options.set_encoding(label))?;
    by.iter().try_for_each(|name| options.set_by(name))?;

    let study = study::find(db, &args.slug).await?;
    let bar = progress_bar(&args.files);
    let open = |path: &PathBuf| {
        let bar = bar.clone();
        Ok(Source::open(path)?.watched(move |bytes| bar.inc(bytes)))
    };
    let sources = args.files.iter().map(open).collect::<Result<_>>()?;
    let outcome = import::attempt(db, &actor, &study, what, sources, &options).await;
    bar.finish_and_clear();
    let outcome = outcome?;
    eprint!("{}", printable(&remarks(&outcome).into_iter().map(|line| line + "\n").collect::<String>()));
    if outcome.refused {
        return Err(refusal(outcome));
    }
    if let Some(id) = outcome.id {
        eprintln!("To take this back: blindpair import undo {} {id}", study.slug());
        let audit = if outcome.summary.kind == import::ImportKind::Items {
            blinding::brief(db, &study).await?
        } else {
            Vec::new()
        };
        if !audit.is_empty() {
            eprintln!("The blinding audit, at /studies/{}/blinding:\n  {}", study.slug(), audit.join("\n  "));
        }
    }
    say(outcome.summary.sentences().join("\n"))
}

async fn list(db: &PgPool, slug: &str) -> Result<()> {
    for past in history::list(db, &study::find(db, slug).await?, i64::MAX).await? {
        say(format!("{}\t{}\t{}\t{}", past.id, past.made_at.format("%F %R UTC"), past.made_by, past.headline))?;
    }
    Ok(())
}

/// A bar of the bytes read, which is drawn only on a terminal.
fn progress_bar(files: &[PathBuf]) -> ProgressBar {
    let bytes = files.iter().filter_map(|path| path.metadata().ok()).map(|about| about.len()).sum();
    let style = ProgressStyle::with_template("Importing {wide_bar} {bytes} of {total_bytes}, {elapsed}");
    let bar = ProgressBar::new(bytes).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.enable_steady_tick(std::time::Duration::from_millis(250));
    bar
}

fn refusal(outcome: ImportOutcome) -> Error {
    if !outcome.has_good_rows() {
        return Error::Import(outcome.problems);
    }
    Error::Invalid(format!("{}\nTo import the good rows alone, add --skip-bad-rows.", outcome.problems))
}

/// All but the result, which alone goes to standard output.
fn remarks(outcome: &ImportOutcome) -> Vec<String> {
    let mut lines: Vec<String> = outcome.files.iter().flat_map(describe).collect();
    if outcome.summary.dry_run {
        for sample in &outcome.samples {
            lines.push("As a rater will see it:".into());
            let earlier = sample.turns.len().saturating_sub(TURNS_SHOWN);
            lines.extend((earlier > 0).then(|| format!("  ({})", count(earlier, "earlier turn"))));
            lines.extend(sample.turns[earlier..].iter().map(|turn| format!("  {}: {}", turn.role, quoted(&turn.text))));
            for (n, reply) in (1..).zip(&sample.replies) {
                let speaker = |role| reply.thread().map(|_| format!(", {role}")).unwrap_or_default();
                lines.extend(
                    reply.messages().map(|(role, text)| format!("  reply {n}{}: {}", speaker(role), quoted(text))),
                );
            }
            lines.extend(
                (sample.later_turns > 0).then(|| format!("  ({} left out)", count(sample.later_turns, "later turn"))),
            );
        }
        lines.extend(outcome.examples.iter().cloned());
        lines.extend(outcome.audit.iter().flat_map(audit));
    }
    lines.extend(listed("warning", &outcome.summary.warnings, SHOWN));
    if !outcome.refused {
        lines.extend(outcome.summary.cautions.iter().map(|caution| format!("warning: {caution}")));
        lines.extend(listed("left out", &outcome.problems, usize::MAX));
    }
    lines
}

fn listed(label: &str, problems: &Problems, most: usize) -> Vec<String> {
    let mut lines: Vec<String> =
        problems.listed.iter().take(most).map(|problem| format!("{label}: {problem}")).collect();
    let more = problems.total - problems.listed.iter().take(most).map(|problem| 1 + problem.repeats).sum::<usize>();
    lines.extend((more > 0).then(|| format!("{label}: and {} more.", number(more))));
    lines
}

fn describe(found: &Found) -> Vec<String> {
    let mut lines = vec![format!("{}: {}.", found.file, found.describe())];
    let role = |role: &str| if role.is_empty() { "?".to_owned() } else { role.to_owned() };
    let roles: Vec<String> =
        found.columns.iter().map(|column| format!("{}={}", column.name, role(&column.role))).collect();
    lines.extend((!roles.is_empty()).then(|| format!("  Columns: {}", roles.join(", "))));
    lines
}

fn audit(audit: &Audit) -> Vec<String> {
    let mut lines = vec![format!("Blinding audit of the study as it would then be. {}", blinding::CAVEAT)];
    lines.extend(
        audit.remarks.iter().map(|remark| format!("  {}{}", if remark.warns { "warning: " } else { "" }, remark.text)),
    );
    for group in &audit.groups {
        lines.push(format!("  {}: {}", group.concern.heading(), number(group.open)));
        for finding in &group.findings {
            let passage = Some(&finding.excerpt.passage).filter(|passage| !passage.is_empty());
            lines.push(format!(
                "    {}{}",
                finding.place,
                passage.map_or(String::new(), |p| format!(": {}", quoted(p)))
            ));
        }
    }
    lines
}
