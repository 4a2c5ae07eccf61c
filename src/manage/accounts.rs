//! Deleting an account.

use sqlx::PgPool;

use super::withdrawal;
use crate::accounts::{self, Account};
use crate::base::error::Result;
use crate::base::prose::count;
use crate::db::audit::Actor;
use crate::people::consent::Method;
use crate::people::participants::{self, Withdrawal};
use crate::study;

/// What deleting the account would do, a sentence each.
pub async fn preview(db: &PgPool, account: &Account, data: Withdrawal) -> Result<Vec<String>> {
    let mut lines = vec![format!("This deletes the {} account `{}`.", account.role, account.name)];
    for place in participants::of_account(db, account.id).await? {
        let ratings =
            count(withdrawal::at_stake(db, place.id).await?.ratings, if place.writes { "reply" } else { "rating" });
        let verb = if data == Withdrawal::Erase { "destroys" } else { "keeps" };
        lines.push(format!("In `{}` it {verb} their {ratings}.", place.study.slug));
    }
    Ok(lines)
}

/// Withdraws the account from each of its studies, keeping or erasing its ratings, and deletes it.
pub async fn delete(db: &PgPool, actor: &Actor, account: &Account, data: Withdrawal) -> Result<()> {
    let mut tx = db.begin().await?;
    accounts::keep_an_admin(&mut tx, account).await?;
    let mut places = Vec::new();
    for place in participants::of_account(&mut *tx, account.id).await?.into_iter().rev() {
        let study = study::find(&mut *tx, &place.study.slug).await?;
        if withdrawal::reaches_other_studies(&study, data) {
            study::lock_lineage(&mut tx, &study).await?;
        }
        places.push((study, place.id));
    }
    for (study, participant) in places {
        withdrawal::withdraw_in(&mut tx, actor, &study, participant, data, Method::Admin).await?;
    }
    accounts::delete(&mut tx, actor, account).await?;
    Ok(tx.commit().await?)
}
