//! Links by which people join a pool, and get a rater's account if they have none.

use chrono::{DateTime, Utc};
use sqlx::{PgConnection, PgPool};

use super::Pool;
use crate::accounts::{self, Account, Role, logins, passwords};
use crate::base::error::{Error, Refusal, Result, invalid};
use crate::base::token;
use crate::db::audit::Actor;
use crate::db::ids::PoolId;

const PERSONAL_DAYS: i32 = 14;

pub struct Invitation {
    pub token: String,
    /// The account's name, if the invitation is for one person.
    pub name: Option<String>,
    pub uses: i32,
    pub most_uses: i32,
    pub expires_at: DateTime<Utc>,
    pub revoked: bool,
}

impl Invitation {
    /// Why it admits nobody more, if it does not.
    pub fn spent(&self) -> Option<&'static str> {
        let ends = [
            (self.revoked, "revoked"),
            (self.uses >= self.most_uses, "used up"),
            (self.expires_at <= Utc::now(), "expired"),
        ];
        ends.into_iter().find_map(|(ended, why)| ended.then_some(why))
    }
}

fn spent() -> Error {
    Refusal::NotFound.saying("invitation-spent")
}

/// Makes a link for many people. The page draws `token` beforehand, so that a form which is sent twice makes one link.
pub async fn create(db: &PgPool, pool: &Pool, token: &str, most_uses: i32, days: i32) -> Result<()> {
    if !(1..=100_000).contains(&most_uses) || !(1..=365).contains(&days) {
        invalid!("An invitation is for 1 to 100,000 people, and lasts 1 to 365 days.");
    }
    if !hex::decode(token).is_ok_and(|bytes| bytes.len() == 32) {
        invalid!("The form is incomplete. Reload the page and try again.");
    }
    sqlx::query!(
        "insert into invitation (token, pool_id, most_uses, expires_at) values ($1, $2, $3, now() + make_interval(days => $4))
         on conflict do nothing",
        token,
        pool.id.0,
        most_uses,
        days
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Makes a link for one person, and returns false if their name, in any letter case, has a working one.
/// The caller has locked the pool.
pub(super) async fn create_personal(conn: &mut PgConnection, pool: &Pool, name: &str) -> Result<bool> {
    sqlx::query!(
        "delete from invitation where pool_id = $1 and lower(name) = lower($2) and (revoked or expires_at <= now())",
        pool.id.0,
        name
    )
    .execute(&mut *conn)
    .await?;
    let created = sqlx::query!(
        "insert into invitation (token, pool_id, name, most_uses, expires_at) select $1, $2, $3, 1, now() + make_interval(days => $4)
         where not exists (select from invitation where pool_id = $2 and lower(name) = lower($3))",
        token::secret(),
        pool.id.0,
        name,
        PERSONAL_DAYS
    );
    Ok(created.execute(conn).await?.rows_affected() > 0)
}

async fn select(db: &PgPool, pool_id: Option<PoolId>, token: Option<&str>) -> Result<Vec<Invitation>> {
    let invitations = sqlx::query_as!(
        Invitation,
        "select token, name, uses, most_uses, expires_at, revoked from invitation
         where pool_id = $1 or token = $2 order by created_at desc, name",
        pool_id as _,
        token
    );
    Ok(invitations.fetch_all(db).await?)
}

pub async fn of(db: &PgPool, pool: &Pool) -> Result<Vec<Invitation>> {
    select(db, Some(pool.id), None).await
}

/// The invitation, if it still works.
pub async fn find(db: &PgPool, token: &str) -> Result<Invitation> {
    select(db, None, Some(token)).await?.pop().filter(|invitation| invitation.spent().is_none()).ok_or_else(spent)
}

/// Why someone may be opening a link that they have used.
pub enum Revisit {
    /// Their account is in its pool.
    Member,
    /// They are not logged in, and it is used up.
    UsedUp,
}

pub async fn revisit(db: &PgPool, token: &str, account: Option<&Account>) -> Result<Option<Revisit>> {
    let found = sqlx::query!(
        r#"select exists (select from pool_member where pool_id = i.pool_id and account_id = $2) and name is null as "member!",
                  uses >= most_uses as "used_up!"
           from invitation i where token = $1"#,
        token,
        account.map(|account| account.id.0)
    );
    Ok(match found.fetch_optional(db).await? {
        Some(found) if found.member => Some(Revisit::Member),
        Some(found) if found.used_up && account.is_none() => Some(Revisit::UsedUp),
        Some(_) | None => None,
    })
}

pub async fn revoke(db: &PgPool, pool: &Pool, token: &str) -> Result<()> {
    sqlx::query!("update invitation set revoked = true where pool_id = $1 and token = $2", pool.id.0, token)
        .execute(db)
        .await?;
    sweep(db).await
}

/// Joins with an account that exists. Joining again changes nothing, and uses nothing up.
pub async fn accept(db: &PgPool, token: &str, account: &Account) -> Result<()> {
    let mut tx = db.begin().await?;
    take_place(&mut tx, token, account).await?;
    Ok(tx.commit().await?)
}

/// Joins with a new account, and returns the token of its login.
pub async fn sign_up(db: &PgPool, token: &str, name: &str, password: &str) -> Result<String> {
    let invitation = select(db, None, Some(token)).await?.pop().ok_or_else(spent)?;
    let name = invitation.name.as_deref().unwrap_or(name);
    let created = async {
        invitation.spent().map_or(Ok(()), |_| Err(spent()))?;
        let hash = passwords::hash_new(password).await?;
        let mut tx = db.begin().await?;
        let account = accounts::insert(&mut tx, &Actor::rater(), name, Role::Rater, &hash).await?;
        take_place(&mut tx, token, &account).await?;
        Ok::<_, Error>(tx.commit().await?)
    };
    if let Err(error) = created.await {
        // A form that is sent twice finds its account in the pool, and its password works.
        let member = sqlx::query_scalar!(
            "select 1 from invitation i join pool_member using (pool_id) join account a on a.id = account_id
             where token = $1 and lower(a.name) = lower($2) and a.created_at > now() - interval '10 minutes'",
            token,
            name.trim()
        );
        member.fetch_optional(db).await?.ok_or(error)?;
        let again = logins::log_in(db, name, password).await;
        return again.map(|login| login.token).map_err(|_| Refusal::Invalid.saying("name-taken"));
    }
    Ok(logins::log_in(db, name, password).await?.token)
}

/// Deletes the personal invitations that have ended unused, and with them the names.
pub async fn sweep(db: &PgPool) -> Result<()> {
    sqlx::query!("delete from invitation where name is not null and (revoked or expires_at <= now())")
        .execute(db)
        .await?;
    Ok(())
}

async fn take_place(conn: &mut PgConnection, token: &str, account: &Account) -> Result<()> {
    let pool = sqlx::query_scalar!(r#"select pool_id as "pool_id: PoolId" from invitation where token = $1"#, token);
    let pool = pool.fetch_optional(&mut *conn).await?.ok_or_else(spent)?;
    super::lock(conn, pool).await?;
    let invitation = sqlx::query!(
        r#"select pool_id as "pool_id: PoolId", not revoked and uses < most_uses and expires_at > now()
                           and (name is null or lower(name) = lower($2)) as "admits!"
           from invitation where token = $1 for update"#,
        token,
        account.name
    );
    let invitation = invitation.fetch_optional(&mut *conn).await?.ok_or_else(spent)?;
    if super::join(conn, &Actor::rater(), invitation.pool_id, account).await? {
        if !invitation.admits {
            return Err(spent());
        }
        // The name goes, so that deleting the account leaves it nowhere.
        sqlx::query!("update invitation set uses = uses + 1, name = null where token = $1", token)
            .execute(conn)
            .await?;
    }
    Ok(())
}
