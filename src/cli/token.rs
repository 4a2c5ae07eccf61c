//! `blindpair token`.

use sqlx::PgPool;

use super::say;
use crate::accounts::{self, tokens};
use crate::base::error::{Error, Result};
use crate::base::sheet::Sheet;
use crate::db::audit::Actor;
use crate::db::ids::TokenId;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a new token, which acts as this account. It cannot be shown again
    Create {
        account: String,
        /// What the token is for, such as "nightly report"
        #[arg(long)]
        label: String,
        /// Let it expire after this many days
        #[arg(long)]
        days: Option<u16>,
    },
    /// Print the id, owner, label and dates of each token, as CSV
    List,
    /// End a token at once, on every server
    Revoke {
        /// From `blindpair token list`
        id: TokenId,
    },
}

pub async fn run(db: &PgPool, command: Command) -> Result<()> {
    let actor = Actor::command_line();
    match command {
        Command::Create { account, label, days } => {
            say(tokens::create(db, &actor, &accounts::find(db, &account).await?, &label, days).await?)
        }
        Command::List => {
            let mut sheet = Sheet::new(Vec::new(), tokens::Token::COLUMNS)?;
            for token in tokens::list(db, &actor).await? {
                sheet.row(&serde_json::json!(token))?;
            }
            say(String::from_utf8(sheet.finish()?).map_err(Error::internal)?.trim_end())
        }
        Command::Revoke { id } => {
            if !tokens::revoke(db, &actor, id).await? {
                return Err(Error::NotFound(format!("There is no token {id}. `blindpair token list` gives the ids.")));
            }
            say(format_args!("Revoked token {id}."))
        }
    }
}
