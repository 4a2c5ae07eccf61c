//! Accounts and their roles.

pub mod logins;
pub mod passwords;
pub mod setup;
pub mod tokens;

use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::base::error::{Error, Refusal, Result, invalid};
use crate::base::prose::quoted;
use crate::base::word_enum::word_enum;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::AccountId;

word_enum!(Role { Rater = "rater", Coordinator = "coordinator", Admin = "admin" });

#[derive(Clone, Debug, serde::Deserialize)]
pub struct Account {
    pub id: AccountId,
    pub name: String,
    pub role: Role,
    pub disabled: bool,
}

impl Account {
    pub fn is_admin(&self) -> bool {
        self.role == Role::Admin
    }

    pub fn runs_studies(&self) -> bool {
        self.role >= Role::Coordinator
    }

    pub fn actor(&self) -> Actor {
        Actor { name: self.name.clone(), account_id: Some(self.id), is_admin: self.is_admin() }
    }

    /// How the audit log refers to the account, such as `A-000017`.
    pub fn number(&self) -> String {
        format!("A-{:06}", self.id.0)
    }

    /// An event about this account. The log never holds a rater's name.
    fn event(&self, what: &str) -> Event<'static> {
        let whose = match self.role {
            Role::Rater => format!("the rater account {}", self.number()),
            role => format!("the {role} account {} ({})", self.name, self.number()),
        };
        Event::new(Topic::Account, format!("{what} {whose}"))
    }
}

pub async fn list(db: &PgPool) -> Result<Vec<Account>> {
    let accounts = sqlx::query_as!(
        Account,
        r#"select id as "id: AccountId", name, role as "role: Role", disabled from account order by lower(name)"#
    );
    Ok(accounts.fetch_all(db).await?)
}

pub async fn find(db: impl PgExecutor<'_>, name: &str) -> Result<Account> {
    let found = sqlx::query_as!(
        Account,
        r#"select id as "id: AccountId", name, role as "role: Role", disabled from account where lower(name) = lower($1)"#,
        name.trim()
    );
    found.fetch_optional(db).await?.ok_or_else(|| {
        Error::NotFound(format!("No account is named {}. Check the spelling, or have an admin add it.", quoted(name)))
    })
}

/// Adds an account. Adding the same one again, with the same role and password, changes nothing.
pub async fn add(db: &PgPool, actor: &Actor, name: &str, role: Role, password: &str) -> Result<Account> {
    if let Ok(known) = find(db, name).await
        && known.role == role
        && has_password(db, &known, password).await?
    {
        return Ok(known);
    }
    let hash = passwords::hash_new(password).await?;
    let mut tx = db.begin().await?;
    let account = insert(&mut tx, actor, name, role, &hash).await?;
    tx.commit().await?;
    Ok(account)
}

pub fn check_name(name: &str) -> Result<&str> {
    let name = name.trim();
    let allowed = |c: char| c.is_alphanumeric() || "._-@+".contains(c);
    let fit = name.starts_with(char::is_alphanumeric) && name.chars().count() <= 64 && name.chars().all(allowed);
    if fit { Ok(name) } else { Err(Refusal::Invalid.saying("unfit-name")) }
}

/// Adds an account within a transaction. `hash` comes from [`passwords::hash_new`].
pub async fn insert(conn: &mut PgConnection, actor: &Actor, name: &str, role: Role, hash: &str) -> Result<Account> {
    let name = check_name(name)?;
    let id = sqlx::query_scalar!(
        r#"insert into account (name, role, password_hash) values ($1, $2, $3) on conflict do nothing
           returning id as "id: AccountId""#,
        name,
        role.as_str(),
        hash
    )
    .fetch_optional(&mut *conn)
    .await?
    .ok_or_else(|| Refusal::Invalid.saying("name-taken"))?;
    let account = Account { id, name: name.to_owned(), role, disabled: false };
    logins::forget_attempts(&mut *conn, name).await?;
    account.event("Added").record(conn, actor).await?;
    Ok(account)
}

async fn has_password(db: &PgPool, account: &Account, password: &str) -> Result<bool> {
    let stored = sqlx::query_scalar!("select password_hash from account where id = $1", account.id.0);
    passwords::verify(password, stored.fetch_optional(db).await?).await
}

/// Sets a password without asking for the old one, and ends all of the account's logins and tokens.
pub async fn reset_password(db: &PgPool, actor: &Actor, account: &Account, password: &str) -> Result<()> {
    let hash = passwords::hash_new(password).await?;
    let mut tx = db.begin().await?;
    store_password(&mut tx, account, &hash, None).await?;
    tokens::revoke_all(&mut tx, account).await?;
    account.event("Reset the password of").record(&mut tx, actor).await?;
    Ok(tx.commit().await?)
}

/// Changes one's own password, and ends every login but the one with `token`.
pub async fn change_password(db: &PgPool, account: &Account, token: &str, old: &str, new: &str) -> Result<()> {
    logins::count_attempt(db, &account.name).await?;
    // A repeated submit finds the new password already set.
    if !has_password(db, account, old).await? && !has_password(db, account, new).await? {
        return Err(Refusal::Invalid.saying("wrong-current-password"));
    }
    let hash = passwords::hash_new(new).await?;
    let mut tx = db.begin().await?;
    store_password(&mut tx, account, &hash, Some(token)).await?;
    Ok(tx.commit().await?)
}

async fn store_password(conn: &mut PgConnection, account: &Account, hash: &str, keep: Option<&str>) -> Result<()> {
    sqlx::query!("update account set password_hash = $2 where id = $1", account.id.0, hash).execute(&mut *conn).await?;
    logins::forget_attempts(&mut *conn, &account.name).await?;
    logins::end_all(conn, account.id, keep).await
}

pub async fn set_disabled(db: &PgPool, actor: &Actor, account: &Account, disabled: bool) -> Result<()> {
    let mut tx = db.begin().await?;
    if disabled {
        keep_an_admin(&mut tx, account).await?;
        logins::end_all(&mut tx, account.id, None).await?;
    }
    sqlx::query!("update account set disabled = $2 where id = $1", account.id.0, disabled).execute(&mut *tx).await?;
    if disabled != account.disabled {
        account.event(if disabled { "Disabled" } else { "Enabled" }).record(&mut tx, actor).await?;
    }
    Ok(tx.commit().await?)
}

pub async fn set_role(db: &PgPool, actor: &Actor, account: &Account, role: Role) -> Result<()> {
    if role == account.role {
        return Ok(());
    }
    let mut tx = db.begin().await?;
    keep_an_admin(&mut tx, account).await?;
    sqlx::query!("update account set role = $2 where id = $1", account.id.0, role.as_str()).execute(&mut *tx).await?;
    let detail = format!("Changed the role of the account {} from {} to {role}", account.number(), account.role);
    Event::new(Topic::Account, detail).record(&mut tx, actor).await?;
    Ok(tx.commit().await?)
}

/// Deletes the account. `manage::accounts::delete` first withdraws it from its studies.
pub async fn delete(conn: &mut PgConnection, actor: &Actor, account: &Account) -> Result<()> {
    sqlx::query!("delete from account where id = $1", account.id.0).execute(&mut *conn).await?;
    account.event("Deleted").record(conn, actor).await
}

/// Refuses to take away the last working admin. The lock stops two admins removing each other.
pub async fn keep_an_admin(conn: &mut PgConnection, leaving: &Account) -> Result<()> {
    let admins = sqlx::query_scalar!(
        "select id from account where role = 'admin' and not disabled order by id for no key update"
    );
    if admins.fetch_all(conn).await? == [leaving.id.0] {
        invalid!("{} is the only admin. Make another admin first.", leaving.name);
    }
    Ok(())
}
