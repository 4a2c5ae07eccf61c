//! Tokens for the API. Each acts as its account, with the role that the account has at that moment.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::{PgConnection, PgPool};

use super::{Account, Role};
use crate::base::error::{Result, invalid};
use crate::base::prose::quoted;
use crate::base::token;
use crate::db::audit::Actor;
use crate::db::ids::{AccountId, TokenId};

/// Lets people and secret scanners recognise a token.
const PREFIX: &str = "blindpair_";
const LONGEST_LABEL: usize = 80;

#[derive(Serialize)]
pub struct Token {
    pub id: TokenId,
    pub account: String,
    pub label: String,
    pub created_at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
    pub last_used_at: Option<DateTime<Utc>>,
    pub expired: bool,
}

impl Token {
    pub const COLUMNS: &[&str] = &["id", "account", "label", "created_at", "expires_at", "last_used_at", "expired"];
}

/// Makes a token and returns its secret, of which only a hash is stored.
///
/// A repeat within a minute replaces the token if it is unused, as the first answer may never have arrived.
pub async fn create(db: &PgPool, actor: &Actor, owner: &Account, label: &str, days: Option<u16>) -> Result<String> {
    let label = label.trim();
    if label.is_empty() || label.chars().count() > LONGEST_LABEL || label.contains(char::is_control) {
        invalid!(
            "The label is empty or too long. Say what the token is for, in one line of up to {LONGEST_LABEL} characters."
        );
    }
    if days == Some(0) {
        invalid!("A token cannot last 0 days. Give 1 or more, or leave it out for a token that does not expire.");
    }
    let secret = format!("{PREFIX}{}", token::secret());
    let mut tx = db.begin().await?;
    let id = sqlx::query_scalar!(
        "insert into api_token as t (token_hash, account_id, label, expires_at)
         values ($1, $2, $3, now() + make_interval(days => $4))
         on conflict (account_id, label) do update set token_hash = $1, expires_at = excluded.expires_at
           where t.last_used_at is null and t.created_at > now() - interval '1 minute'
         returning id",
        token::hash(&secret),
        owner.id.0,
        label,
        days.map(i32::from)
    );
    let Some(id) = id.fetch_optional(&mut *tx).await? else {
        invalid!("There is already a token {}. Choose another label, or revoke that token.", quoted(label));
    };
    owner.event(&format!("Made API token {id}, {}, for", quoted(label))).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(secret)
}

/// The actor's own tokens, and for an admin everyone's. Newest first.
pub async fn list(db: &PgPool, actor: &Actor) -> Result<Vec<Token>> {
    let tokens = sqlx::query_as!(
        Token,
        r#"select t.id as "id: TokenId", a.name as account, t.label, t.created_at, t.expires_at, t.last_used_at,
                  t.expires_at <= now() is true as "expired!"
           from api_token t join account a on a.id = t.account_id where $1 or a.id = $2 order by t.id desc"#,
        actor.is_admin,
        actor.account_id as _
    );
    Ok(tokens.fetch_all(db).await?)
}

/// Ends a token, and returns whether [`list`] had it.
pub async fn revoke(db: &PgPool, actor: &Actor, id: TokenId) -> Result<bool> {
    let mut tx = db.begin().await?;
    let revoked = sqlx::query!(
        r#"delete from api_token t using account a where a.id = t.account_id and t.id = $1 and ($2 or a.id = $3)
           returning a.id as "id: AccountId", a.name, a.role as "role: Role", a.disabled, t.label"#,
        id.0,
        actor.is_admin,
        actor.account_id as _
    );
    let Some(row) = revoked.fetch_optional(&mut *tx).await? else { return Ok(false) };
    let owner = Account { id: row.id, name: row.name, role: row.role, disabled: row.disabled };
    owner.event(&format!("Revoked API token {id}, {}, of", quoted(&row.label))).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(true)
}

/// Ends all of an account's tokens, since whoever had its password may have made a token with it.
pub(super) async fn revoke_all(conn: &mut PgConnection, owner: &Account) -> Result<()> {
    sqlx::query!("delete from api_token where account_id = $1", owner.id.0).execute(conn).await?;
    Ok(())
}

/// The account behind a live token. Its last use is written at most once a minute.
pub async fn owner_of(db: &PgPool, secret: &str) -> Result<Option<Account>> {
    let owner = sqlx::query_as!(
        Account,
        r#"with live as (
             select t.id as token_id, a.id, a.name, a.role, a.disabled from api_token t join account a on a.id = t.account_id
             where t.token_hash = $1 and not a.disabled and t.expires_at <= now() is not true),
           used as (
             update api_token set last_used_at = now() where id = (
               select t.id from api_token t join live on t.id = token_id
               where t.last_used_at > now() - interval '1 minute' is not true for no key update of t skip locked))
           select id as "id: AccountId", name, role as "role: Role", disabled from live"#,
        token::hash(secret)
    );
    Ok(owner.fetch_optional(db).await?)
}
