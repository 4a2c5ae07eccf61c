//! `blindpair replies`: having models write them, and reviewing those that people wrote.

use std::num::NonZeroUsize;

use serde_json::{Value, json};
use sqlx::PgPool;

use super::{models, say};
use crate::base::error::Result;
use crate::base::sheet::Sheet;
use crate::db::audit::Actor;
use crate::db::ids::RatingId;
use crate::jobs::reply_run::{self, Afterwards};
use crate::manage::review::{self, Chosen, ListedReply};
use crate::models::ModelRole;
use crate::study;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Have each model in a model file reply to the dialogues that lack its reply
    Run {
        #[command(flatten)]
        args: models::Args,
        /// Ask about no more than this many dialogues
        #[arg(long, value_name = "DIALOGUES")]
        limit: Option<NonZeroUsize>,
        /// Pair the replies that were cut off, as they are
        #[arg(long)]
        pair_cut_off: bool,
    },
    /// Print a writing study's replies as CSV, with their ids, marks and findings
    List { slug: String },
    /// Add written replies to the rating study
    Accept {
        /// The writing study
        slug: String,
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        ids: Vec<RatingId>,
        /// Every waiting reply in which the audit finds nothing
        #[arg(long)]
        all: bool,
        /// With --all, leave the marked replies waiting too
        #[arg(long, requires = "all", conflicts_with = "ids")]
        unmarked: bool,
    },
    /// Reject written replies, and open their dialogues to other writers. They are paid all the same
    Reject {
        /// The writing study
        slug: String,
        #[arg(required = true)]
        ids: Vec<RatingId>,
        /// The writer can read it
        #[arg(long)]
        reason: String,
    },
}

pub async fn run(db: &PgPool, command: Command) -> Result<()> {
    let actor = Actor::command_line();
    match command {
        Command::Run { args, limit, pair_cut_off } => {
            let afterwards = Afterwards::Pair { cut_off: pair_cut_off };
            args.run(db, ModelRole::System, limit, async |run| reply_run::run(db, run, afterwards).await).await
        }
        Command::List { slug } => list(db, &slug).await,
        Command::Accept { slug, ids, all, unmarked } => {
            let chosen = if all { Chosen::All { with_marked: !unmarked, up_to: None } } else { Chosen::These(&ids) };
            say(review::accept(db, &actor, &study::find(db, &slug).await?, chosen).await?)
        }
        Command::Reject { slug, ids, reason } => {
            say(review::set_rejected(db, &actor, &study::find(db, &slug).await?, &ids, Some(&reason)).await?)
        }
    }
}

async fn list(db: &PgPool, slug: &str) -> Result<()> {
    let columns = [
        "id", "dialogue", "writer", "standing", "marks", "findings", "words", "seconds", "pasted", "unkeyed", "text",
        "reason",
    ];
    let mut sheet = Sheet::new(Vec::new(), &columns)?;
    for reply in review::list(db, &study::find(db, slug).await?).await? {
        let mut row = json!(ListedReply::from(reply));
        for list in ["marks", "findings"] {
            let words = row[list].as_array().into_iter().flatten().filter_map(Value::as_str);
            row[list] = words.collect::<Vec<_>>().join(";").into();
        }
        sheet.row(&row)?;
    }
    say(crate::base::prose::printable(String::from_utf8_lossy(&sheet.finish()?).replace("\r\n", "\n").trim_end()))
}
