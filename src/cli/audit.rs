//! `blindpair audit`.

use sqlx::PgPool;

use super::say;
use crate::base::error::Result;
use crate::base::prose::or_blank;
use crate::db::audit::{self, Filter, Topic};

#[derive(clap::Args)]
pub struct Args {
    /// account, study, import, consent, exclusion or export
    #[arg(long)]
    topic: Option<Topic>,
    #[arg(long, value_name = "SLUG", default_value = "", hide_default_value = true)]
    study: String,
    /// Part of the actor, the pseudonym or the detail
    #[arg(long, default_value = "", hide_default_value = true)]
    text: String,
    #[arg(long, default_value_t = 100)]
    limit: u32,
}

pub async fn run(db: &PgPool, args: Args) -> Result<()> {
    let filter = Filter { topic: args.topic, study: args.study, text: args.text, before: None };
    audit::search(db, &filter, args.limit.into()).await?.iter().try_for_each(|event| {
        let at = event.at.format("%Y-%m-%dT%H:%M:%SZ");
        let study = or_blank(&event.study);
        let rater = or_blank(&event.pseudonym);
        say(format_args!("{at}\t{}\t{}\t{study}\t{rater}\t{}", event.actor, event.topic, event.detail))
    })
}
