//! The one-time link that creates the first admin.

use sqlx::{PgExecutor, PgPool};

use super::{Role, passwords};
use crate::base::error::{Error, Result};
use crate::base::token;
use crate::db::audit::Actor;

/// A new link's token, unless there is an admin already.
pub async fn offer(db: &PgPool) -> Result<Option<String>> {
    let token = token::secret();
    let stored = sqlx::query!(
        "insert into setup_link (token_hash) select $1 where not exists (select from account where role = 'admin')",
        token::hash(&token)
    );
    Ok((stored.execute(db).await?.rows_affected() > 0).then_some(token))
}

/// Refuses a link that no longer works. One works for a day, and only until there is an admin.
pub async fn check(db: impl PgExecutor<'_>, token: &str) -> Result<()> {
    let valid = sqlx::query_scalar!(
        "select 1 from setup_link where token_hash = $1 and created_at > now() - interval '1 day'
           and not exists (select from account where role = 'admin')",
        token::hash(token)
    );
    valid.fetch_optional(db).await?.map(drop).ok_or_else(|| {
        Error::NotFound(
            "This set-up link has been used or has expired. Log in, or, if there is no admin yet, \
             restart the server for a new link."
                .into(),
        )
    })
}

pub async fn create_admin(db: &PgPool, token: &str, name: &str, password: &str) -> Result<()> {
    check(db, token).await?;
    let hash = passwords::hash_new(password).await?;
    let mut tx = db.begin().await?;
    sqlx::query!("lock table setup_link").execute(&mut *tx).await?;
    check(&mut *tx, token).await?;
    let actor = Actor { name: "set-up link".into(), ..Actor::command_line() };
    super::insert(&mut tx, &actor, name, Role::Admin, &hash).await?;
    sqlx::query!("delete from setup_link").execute(&mut *tx).await?;
    Ok(tx.commit().await?)
}
