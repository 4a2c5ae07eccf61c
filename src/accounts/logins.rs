//! Logins, and the throttle on guessing passwords.

use sqlx::{PgConnection, PgExecutor, PgPool};
use tokio::sync::Semaphore;

use super::{Account, Role, passwords};
use crate::base::error::{Error, Refusal, Result};
use crate::base::token;

/// As in the view `live_login`.
pub const LONGEST_DAYS: i32 = 7;
const FREE_ATTEMPTS: i32 = 5;

/// A crowd that logs in waits here, and not ahead of the raters at work in the queue for a connection.
static DOORS: Semaphore = Semaphore::const_new(4);

/// Checks a password, and returns the account with the token of its new login.
pub async fn log_in(db: &PgPool, name: &str, password: &str) -> Result<(Account, String)> {
    let _door = DOORS.acquire().await.map_err(Error::internal)?;
    let name = name.trim();
    count_attempt(db, name).await?;
    let found = sqlx::query!(
        r#"select id, name, role as "role: Role", password_hash from account
           where lower(name) = lower($1) and not disabled"#,
        name
    )
    .fetch_optional(db)
    .await?;
    let stored = found.as_ref().map(|row| row.password_hash.clone());
    let matches = passwords::verify(password, stored).await?;
    let Some(row) = found.filter(|_| matches) else {
        return Err(Refusal::Invalid.saying("wrong-password"));
    };
    forget_attempts(db, name).await?;
    let token = token::secret();
    // A reset that commits while the old password is being checked must not leave a login behind.
    sqlx::query!(
        "insert into login (token_hash, account_id)
         select $1, id from account where id = $2 and password_hash = $3 for share",
        token::hash(&token),
        row.id,
        row.password_hash
    )
    .execute(db)
    .await?;
    Ok((Account { id: row.id, name: row.name, role: row.role, disabled: false }, token))
}

/// Counts an attempt before its password is checked, so parallel guesses gain nothing. After the
/// free attempts each one doubles the wait, from 30 seconds to 15 minutes.
pub(super) async fn count_attempt(db: &PgPool, name: &str) -> Result<()> {
    let wait = sqlx::query_scalar!(
        r#"with key as (select sha256(convert_to(lower($1), 'UTF8')) as name_hash),
           counted as (
             insert into login_attempt as a select name_hash, 1, now() from key
             on conflict (name_hash) do update set
               attempts = a.attempts + 1,
               blocked_until = clock_timestamp() + case when a.attempts + 1 < $2 then interval '0'
                 else least(900, 30 * 2 ^ least(a.attempts + 1 - $2, 5)) * interval '1 second' end
             where a.blocked_until <= clock_timestamp()
             returning 1)
           select coalesce((select ceil(extract(epoch from greatest(blocked_until, now()) - now()) / 60)::int
                            from login_attempt join key using (name_hash)), 1) as "minutes!"
           where not exists (select from counted)"#,
        name,
        FREE_ATTEMPTS
    );
    match wait.fetch_optional(db).await? {
        None => Ok(()),
        Some(minutes) => Err(Refusal::Throttled.saying(("too-many-attempts", i64::from(minutes.max(1))))),
    }
}

pub(super) async fn forget_attempts(db: impl PgExecutor<'_>, name: &str) -> Result<()> {
    sqlx::query!("delete from login_attempt where name_hash = sha256(convert_to(lower($1), 'UTF8'))", name)
        .execute(db)
        .await?;
    Ok(())
}

/// The login of an account, or of a Prolific rater, which opens one study's rater pages and nothing else.
#[derive(Clone)]
pub struct AnyLogin {
    pub holder: Holder,
    pub token: String,
}

/// Whom a login belongs to.
#[derive(Clone)]
pub enum Holder {
    Account(Account),
    /// A Prolific rater, who has no account, with their study's slug.
    Participant(i64, String),
}

impl Holder {
    pub fn account(&self) -> Option<&Account> {
        match self {
            Self::Account(account) => Some(account),
            Self::Participant(..) => None,
        }
    }
}

/// Returns the token of a new login for a participant who has no account.
pub async fn admit(conn: &mut PgConnection, participant_id: i64) -> Result<String> {
    let token = token::secret();
    sqlx::query!("insert into login (token_hash, participant_id) values ($1, $2)", token::hash(&token), participant_id)
        .execute(conn)
        .await?;
    Ok(token)
}

/// The holder of a live login. Its idle time is written at most once a minute.
pub async fn holder_of(db: &PgPool, token: &str) -> Result<Option<Holder>> {
    let hash = token::hash(token);
    let found = sqlx::query!(
        r#"select a.id as "id?", a.name as "name?", a.role as "role?: Role", l.participant_id,
                  (select slug from participant p join study s on s.id = p.study_id where p.id = l.participant_id) as slug,
                  l.last_seen_at < now() - interval '1 minute' as "stale!"
           from live_login l left join account a on a.id = l.account_id where l.token_hash = $1"#,
        hash
    );
    let Some(row) = found.fetch_optional(db).await? else { return Ok(None) };
    if row.stale {
        sqlx::query!("update login set last_seen_at = now() where token_hash = $1", hash).execute(db).await?;
    }
    Ok(match (row.id, row.name, row.role) {
        (Some(id), Some(name), Some(role)) => Some(Holder::Account(Account { id, name, role, disabled: false })),
        _ => row.participant_id.zip(row.slug).map(|(id, slug)| Holder::Participant(id, slug)),
    })
}

pub async fn log_out(db: &PgPool, token: &str) -> Result<()> {
    sqlx::query!("delete from login where token_hash = $1", token::hash(token)).execute(db).await?;
    Ok(())
}

pub(super) async fn end_all(conn: &mut PgConnection, account_id: i64, except: Option<&str>) -> Result<()> {
    sqlx::query!(
        "delete from login where account_id = $1 and token_hash is distinct from $2",
        account_id,
        except.map(token::hash)
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Deletes expired logins, and attempts that are a day old.
pub async fn sweep(db: &PgPool) -> Result<()> {
    sqlx::query!(
        "with attempts as (delete from login_attempt where blocked_until < now() - interval '1 day')
         delete from login l where not exists (select from live_login where token_hash = l.token_hash)"
    )
    .execute(db)
    .await?;
    Ok(())
}
