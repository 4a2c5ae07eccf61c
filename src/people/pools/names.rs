//! Adding a pasted list of names to a pool.

use std::collections::HashSet;

use sqlx::{PgConnection, PgPool};

use super::{Pool, invitations};
use crate::accounts::{self, Account};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::quoted;
use crate::db::audit::Actor;

/// What became of the names.
#[derive(Default)]
pub struct AddedNames {
    pub accounts: usize,
    pub invitations: usize,
    /// Those who were members already, or had a working invitation.
    pub known: usize,
}

/// Adds the accounts of these names, and makes a personal invitation for each name that has none.
/// Letter case makes no difference to a name.
pub async fn add(db: &PgPool, actor: &Actor, pool: &Pool, pasted: &str) -> Result<AddedNames> {
    let mut tx = db.begin().await?;
    super::lock(&mut tx, pool.id).await?;
    let mut added = AddedNames::default();
    let mut seen = HashSet::new();
    for entry in pasted.split([',', ';', '，', '；', '、', '\n', '\r']) {
        for name in entry.split_whitespace() {
            let account = account_named(&mut tx, entry, name).await?;
            if !seen.insert(name.to_lowercase()) {
                continue;
            }
            let counter = match account {
                Some(account) if super::join(&mut tx, actor, pool.id, &account).await? => &mut added.accounts,
                None if invitations::create_personal(&mut tx, pool, name).await? => &mut added.invitations,
                Some(_) | None => &mut added.known,
            };
            *counter += 1;
        }
    }
    tx.commit().await?;
    Ok(added)
}

/// The account of one word of an entry. Spaces separate accounts and e-mail addresses, but any other word beside a
/// space may be half of a person's name.
async fn account_named(conn: &mut PgConnection, entry: &str, name: &str) -> Result<Option<Account>> {
    accounts::check_name(name).map_err(|error| Error::Invalid(format!("{}: {error}", quoted(name))))?;
    match accounts::find(conn, name).await {
        Ok(account) => Ok(Some(account)),
        Err(Error::NotFound(_)) if name == entry.trim() || name.contains('@') => Ok(None),
        Err(Error::NotFound(_)) => {
            let words: Vec<&str> = entry.split_whitespace().collect();
            invalid!(
                "{} may be one person or several, so nobody was added. A name has no spaces: write {}, or put commas between people.",
                quoted(entry.trim()),
                quoted(&words.join("."))
            )
        }
        Err(error) => Err(error),
    }
}
