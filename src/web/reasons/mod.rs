//! The pages on written reasons: reading them, the codebook, and coding.

mod codebook;
mod coding;
mod list;

use super::Routes;
use super::extract::StudyCoordinator;
use crate::base::error::{Error, Result};
use crate::db::ids::AccountId;

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/reasons", list::page)
        .get("/studies/{slug}/reasons/codebook", codebook::page)
        .post("/studies/{slug}/reasons/codebook", codebook::change)
        .get("/studies/{slug}/reasons/code", coding::page)
        .post("/studies/{slug}/reasons/code", coding::store)
}

fn account_of(who: &StudyCoordinator) -> Result<AccountId> {
    who.actor.account_id.ok_or_else(|| Error::internal("a page with no account"))
}
