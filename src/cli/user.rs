//! `blindpair user`.

use std::io::IsTerminal;

use sqlx::PgPool;

use super::confirm::Confirmation;
use super::say;
use crate::accounts::{self, Role};
use crate::base::error::{Error, Result, invalid};
use crate::db::audit::Actor;
use crate::manage;
use crate::people::participants::Withdrawal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add an account
    Add {
        name: String,
        /// admin, coordinator or rater
        #[arg(long)]
        role: Role,
        #[command(flatten)]
        password: Password,
    },
    /// Set a new password, and end the account's logins
    Reset {
        name: String,
        #[command(flatten)]
        password: Password,
    },
    /// Withdraw an account from its studies, and delete it
    Delete {
        name: String,
        /// What becomes of its ratings: keep or erase
        #[arg(long)]
        data: Withdrawal,
        #[command(flatten)]
        confirmation: Confirmation,
    },
}

#[derive(clap::Args)]
pub struct Password {
    /// Read the password from the first line of standard input
    #[arg(long)]
    password_stdin: bool,
}

impl Password {
    fn read(&self) -> Result<String> {
        let unreadable = |error| Error::Invalid(format!("The password cannot be read: {error}."));
        if std::io::stdin().is_terminal() {
            return rpassword::prompt_password("Password: ").map_err(unreadable);
        }
        if !self.password_stdin {
            invalid!("There is no terminal to ask for a password. Pipe one in, and add --password-stdin.");
        }
        std::io::stdin().lines().next().transpose().map(Option::unwrap_or_default).map_err(unreadable)
    }
}

pub async fn run(db: &PgPool, command: Command) -> Result<()> {
    let actor = Actor::command_line();
    match command {
        Command::Add { name, role, password } => {
            let account = accounts::add(db, &actor, &name, role, &password.read()?).await?;
            say(format_args!("Added the {role} {}.", account.name))
        }
        Command::Delete { name, data, confirmation } => {
            let account = accounts::find(db, &name).await?;
            if !confirmation.allows(&manage::accounts::preview(db, &account, data).await?)? {
                return Ok(());
            }
            manage::accounts::delete(db, &actor, &account, data).await?;
            say(format_args!("Deleted the account {name}."))
        }
        Command::Reset { name, password } => {
            let account = accounts::find(db, &name).await?;
            accounts::reset_password(db, &actor, &account, &password.read()?).await?;
            say(format_args!("Reset the password of {}.", account.name))
        }
    }
}
