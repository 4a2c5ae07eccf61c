//! `blindpair judge run` and `blindpair replies run`.

use sqlx::PgPool;

use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum JudgeCommand {}

#[derive(clap::Subcommand)]
pub enum RepliesCommand {}

pub async fn judge(_: &PgPool, command: JudgeCommand) -> Result<()> {
    match command {}
}

pub async fn replies(_: &PgPool, command: RepliesCommand) -> Result<()> {
    match command {}
}
