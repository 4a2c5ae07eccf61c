//! `blindpair study`.

use std::path::{Path, PathBuf};

use sqlx::PgPool;

use super::confirm::Confirmation;
use super::{plan, read_text, say};
use crate::base::error::{Error, Result};
use crate::base::prose::{self, count, number};
use crate::base::sheet::Sheet;
use crate::db::audit::Actor;
use crate::import::Source;
use crate::manage::retire::{self, Target};
use crate::manage::{edit, purge, sample, tagging, update, withdrawal};
use crate::people::consent::Method;
use crate::people::enrolment;
use crate::people::participants::{self, Withdrawal};
use crate::queue::progress;
use crate::study::{self, State, StudyFile};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a draft study from a study file
    Create { file: PathBuf },
    /// Change the study that a study file names, and print the changes
    Update {
        file: PathBuf,
        /// Only print what would change
        #[arg(long)]
        dry_run: bool,
    },
    /// List the studies
    List,
    /// Print a study's file
    Show { slug: String },
    /// Print each item's id, dialogue and replies, as CSV
    Items { slug: String },
    /// Set dialogues' tags from a table with a column `dialogue`, and a column a tag
    Tag { slug: String, file: PathBuf },
    /// Take an item, a reply, a dialogue or a system out of the queue and the report
    Retire(Retirable),
    /// Bring back what was retired
    Restore(Retirable),
    /// Draw items for people where a system has too few
    Sample {
        slug: String,
        /// Only print what that would cost
        #[arg(long)]
        dry_run: bool,
    },
    /// Say what the study's design, or another, will show and what it will cost
    Plan(Box<plan::PlanArgs>),
    /// Freeze the main comparison and the size, for good, and print them for a registry
    Freeze(plan::FreezeArgs),
    /// Print the frozen plan
    Frozen { slug: String },
    /// Print one item as a rater sees it, with the questions
    Preview { slug: String },
    /// Print how far the rating has got
    Progress { slug: String },
    /// Let raters work
    Open { slug: String },
    /// Stop handing out items for now
    Pause { slug: String },
    /// End the rating
    Close { slug: String },
    /// Enrol accounts as raters
    Enrol {
        slug: String,
        #[arg(required = true)]
        names: Vec<String>,
        /// The group that the report and exports put them in, such as experts
        #[arg(long, default_value = "", hide_default_value = true)]
        group: String,
    },
    /// Withdraw a rater, on their behalf
    Withdraw {
        slug: String,
        /// Their account's name, imported name, Prolific id or pseudonym
        rater: String,
        /// What becomes of their ratings: keep or erase
        #[arg(long)]
        data: Withdrawal,
        #[command(flatten)]
        confirmation: Confirmation,
    },
    /// Destroy a dialogue's text and all that was written about it, in the study and its copies
    Purge {
        slug: String,
        dialogue: String,
        /// Only this reply of the dialogue
        #[arg(long)]
        reply: Option<String>,
        #[command(flatten)]
        confirmation: Confirmation,
    },
    /// Delete a study with all of its data. A writing study's accepted replies are purged from its rating study
    Delete {
        slug: String,
        /// Confirms that this cannot be undone
        #[arg(long, required = true)]
        yes: bool,
    },
}

#[derive(clap::Args)]
pub struct Retirable {
    slug: String,
    #[arg(long, value_name = "ID")]
    item: Option<String>,
    #[arg(long, value_name = "ID")]
    dialogue: Option<String>,
    /// Only this reply of the dialogue
    #[arg(long, value_name = "ID")]
    reply: Option<String>,
    #[arg(long, value_name = "NAME")]
    system: Option<String>,
}

impl Retirable {
    async fn set(&self, db: &PgPool, actor: &Actor, retired: bool) -> Result<()> {
        let target = Target::named(
            self.item.as_deref(),
            self.dialogue.as_deref(),
            self.reply.as_deref(),
            self.system.as_deref(),
        )?;
        say(retire::set(db, actor, &study::find(db, &self.slug).await?, target, retired).await?)
    }
}

pub async fn run(db: &PgPool, command: Command) -> Result<()> {
    let actor = Actor::command_line();
    let set_state = async |slug: &str, state: State| {
        edit::set_state(db, &actor, &study::find(db, slug).await?, state).await?;
        say(format_args!("The study {slug} is {state}."))
    };
    match command {
        Command::Create { file } => {
            let study = edit::create(db, &actor, parse(&file)?.resolve(&[])?).await?;
            let slug = study.slug();
            say(match &study.definition.writing {
                Some(writing) => {
                    format!("Created the study {slug}, whose dialogues are those of {}.", writing.rating_study)
                }
                None => format!("Created the study {slug}. Add its items with `blindpair import items {slug} FILE`."),
            })
        }
        Command::Update { file, dry_run } => update_study(db, &actor, parse(&file)?, dry_run).await,
        Command::List => {
            study::all(db).await?.iter().try_for_each(|s| say(format_args!("{}\t{}\t{}", s.slug, s.state, s.title)))
        }
        Command::Show { slug } => say(study::find(db, &slug).await?.definition.to_toml()?.trim_end()),
        Command::Items { slug } => {
            let mut sheet = Sheet::new(Vec::new(), study::NamedItem::COLUMNS)?;
            for item in study::items::named(db, &study::find(db, &slug).await?).await? {
                sheet.row(&serde_json::json!(item))?;
            }
            say(String::from_utf8(sheet.finish()?).map_err(Error::internal)?.trim_end())
        }
        Command::Tag { slug, file } => {
            say(tagging::from_table(db, &actor, &study::find(db, &slug).await?, Source::open(&file)?).await?)
        }
        Command::Retire(what) => what.set(db, &actor, true).await,
        Command::Restore(what) => what.set(db, &actor, false).await,
        Command::Sample { slug, dry_run } => {
            let study = study::find(db, &slug).await?;
            let drawn = if dry_run {
                sample::preview(db, &study).await?
            } else {
                sample::draw(db, &actor, &study, None).await?
            };
            say(drawn.sentence())
        }
        Command::Plan(args) => plan::plan(db, *args).await,
        Command::Freeze(args) => plan::freeze(db, args).await,
        Command::Frozen { slug } => plan::print_frozen(db, &slug).await,
        Command::Preview { slug } => print_preview(db, &slug).await,
        Command::Progress { slug } => print_progress(db, &slug).await,
        Command::Open { slug } => set_state(&slug, State::Open).await,
        Command::Pause { slug } => set_state(&slug, State::Paused).await,
        Command::Close { slug } => set_state(&slug, State::Closed).await,
        Command::Withdraw { slug, rater: name, data, confirmation } => {
            let study = study::find(db, &slug).await?;
            let rater = participants::named(db, &study, &name).await?;
            if !confirmation.allows(&withdrawal::preview(db, &study, &name, rater.id, data).await?)? {
                return Ok(());
            }
            withdrawal::withdraw(db, &actor, &study, rater.id, data, Method::Admin).await?;
            say(withdrawal::outcome(db, &study, rater.id).await?)
        }
        Command::Purge { slug, dialogue, reply, confirmation } => {
            let study = study::find(db, &slug).await?;
            let text = purge::Text { dialogue: &dialogue, reply: reply.as_deref() };
            if !confirmation.allows(&purge::preview(db, &study, text).await?)? {
                return Ok(());
            }
            say(purge::purge(db, &actor, &study, text).await?)
        }
        Command::Delete { slug, .. } => {
            edit::delete(db, &actor, &study::find(db, &slug).await?).await?;
            say(format_args!("Deleted the study {slug}."))
        }
        Command::Enrol { slug, names, group } => {
            let added = enrolment::enrol(db, &actor, &study::find(db, &slug).await?, &names, &group).await?;
            say(format_args!("Enrolled {} in {slug}.", count(added, "new rater")))
        }
    }
}

fn parse(path: &Path) -> Result<StudyFile> {
    StudyFile::parse(&path.display().to_string(), &read_text(path)?)
}

async fn update_study(db: &PgPool, actor: &Actor, file: StudyFile, dry_run: bool) -> Result<()> {
    let study = study::find(db, file.slug()).await?;
    let updated = update::from_file(db, actor, &study, file, dry_run).await?;
    let slug = study.slug();
    match (updated.changes.is_empty(), dry_run) {
        (true, _) => say(format_args!("The file changes nothing in the study {slug}."))?,
        (false, true) => say(format_args!("Would update the study {slug}."))?,
        (false, false) => say(format_args!("Updated the study {slug}."))?,
    }
    updated.changes.iter().try_for_each(|change| say(format_args!("  {}", change.line())))?;
    updated.remarks.iter().try_for_each(say)
}

async fn print_preview(db: &PgPool, slug: &str) -> Result<()> {
    let study = study::find(db, slug).await?;
    let item = crate::tasks::view::sample(db, &study).await?;
    for turn in &item.turns {
        say(format_args!("{}: {}\n", turn.role, prose::printable(&turn.text)))?;
    }
    for (n, reply) in item.replies.iter().enumerate() {
        say(format_args!("Reply {}: {}\n", n + 1, prose::printable(&reply.transcript())))?;
    }
    study
        .definition
        .rater_questions()
        .try_for_each(|q| say(format_args!("[{}] {}", q.kind.name(), prose::printable(&q.prompt))))
}

async fn print_progress(db: &PgPool, slug: &str) -> Result<()> {
    let study = study::find(db, slug).await?;
    let p = progress::of(db, &study).await?;
    say(format_args!("State     {}", study.state))?;
    say(format_args!("Ratings   {} of {}", number(p.ratings_filled), number(p.ratings_wanted)))?;
    say(format_args!(
        "Items     {} of {} complete, {} over",
        number(p.items_complete),
        number(p.items),
        number(p.items_over)
    ))?;
    say(format_args!("Raters    {} able to work, {} holding an item", number(p.raters_able), number(p.leased)))?;
    say(format_args!("Skips     {}\nSurplus   {}", number(p.skips), number(p.surplus)))?;
    for judge in &p.judges {
        say(format_args!(
            "Judge     {}: {}, {} unparsed",
            judge.judge,
            count(judge.verdicts, "verdict"),
            number(judge.unparsed)
        ))?;
    }
    if p.stuck.total > 0 {
        say(format_args!("\nThe enrolled raters cannot finish {}. The first of them:", count(p.stuck.total, "item")))?;
    }
    p.stuck.first.iter().take(10).try_for_each(|stuck| say(format_args!("  {}: {}", stuck.item, stuck.why)))
}
