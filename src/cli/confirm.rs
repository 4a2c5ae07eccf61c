//! Asking before a command destroys something.

use std::io::IsTerminal;

use super::say;
use crate::base::error::{Error, Result, invalid};

#[derive(clap::Args)]
pub struct Confirmation {
    /// Do not ask first. Nothing asks unless standard input is a terminal
    #[arg(long)]
    yes: bool,
    /// Only say what this would destroy
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
}

impl Confirmation {
    /// Whether to go on with an act that has these consequences.
    pub fn allows(&self, consequences: &[String]) -> Result<bool> {
        if self.dry_run {
            return say(consequences.join("\n")).and(Ok(false));
        }
        if self.yes || !std::io::stdin().is_terminal() {
            return Ok(true);
        }
        eprint!("{}\nThis cannot be undone. Type yes to go on: ", consequences.join("\n"));
        let answer = std::io::stdin().lines().next().transpose().map_err(Error::internal)?.unwrap_or_default();
        if !answer.trim().eq_ignore_ascii_case("yes") {
            invalid!("The answer was not yes, so nothing was changed.");
        }
        Ok(true)
    }
}
