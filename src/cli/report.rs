//! `blindpair report`.

use sqlx::PgPool;

use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {
    slug: String,
}

pub async fn run(db: &PgPool, args: Args) -> Result<()> {
    crate::studies::find(db, &args.slug).await.map(drop)
}
