//! Logins, and the throttle on guessing passwords.

use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, PgPool};
use tokio::sync::Semaphore;

use super::{Account, Role, passwords};
use crate::base::error::{Error, Refusal, Result};
use crate::base::token;
use crate::db::ids::{AccountId, ParticipantId};

/// The longest that a login lasts, as in the view `live_login`.
pub const LONGEST_DAYS: u64 = 7;
const FREE_ATTEMPTS: i32 = 5;

/// The logins that may be under way at once. A crowd waits here, and not ahead of the raters at work in the queue for a connection.
static LOGINS_UNDER_WAY: Semaphore = Semaphore::const_new(4);

/// Checks a password, and returns the new login.
pub async fn log_in(db: &PgPool, name: &str, password: &str) -> Result<Login> {
    let _turn = LOGINS_UNDER_WAY.acquire().await.map_err(Error::internal)?;
    let name = name.trim();
    count_attempt(db, name).await?;
    let found = sqlx::query!(
        r#"select id as "id: AccountId", name, role as "role: Role", password_hash from account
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
        row.id.0,
        row.password_hash
    )
    .execute(db)
    .await?;
    let account = Account { id: row.id, name: row.name, role: row.role, disabled: false };
    Ok(Login { holder: Holder::Account(account), token })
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
pub struct Login {
    pub holder: Holder,
    pub token: String,
}

/// Whom a login belongs to.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    Account(Account),
    /// A Prolific rater, who has no account, with their study's slug.
    Participant {
        slug: String,
    },
}

impl Holder {
    pub fn account(&self) -> Option<&Account> {
        match self {
            Self::Account(account) => Some(account),
            Self::Participant { .. } => None,
        }
    }
}

/// Returns the token of a new login for a participant who has no account.
pub async fn admit(conn: &mut PgConnection, participant_id: ParticipantId) -> Result<String> {
    let token = token::secret();
    sqlx::query!(
        "insert into login (token_hash, participant_id) values ($1, $2)",
        token::hash(&token),
        participant_id.0
    )
    .execute(conn)
    .await?;
    Ok(token)
}

/// The live login that has this token.
pub async fn find(db: &PgPool, token: &str) -> Result<Option<Login>> {
    let found = sqlx::query!(
        r#"select holder as "holder!: Json<Holder>", stale as "stale!" from login_holder where token_hash = $1"#,
        token::hash(token)
    );
    let Some(row) = found.fetch_optional(db).await? else { return Ok(None) };
    if row.stale {
        note_use(db, token).await?;
    }
    Ok(Some(Login { holder: row.holder.0, token: token.to_owned() }))
}

/// Starts the login's idle time again. It is called for a `stale` one, and so at most once a minute.
pub async fn note_use(db: &PgPool, token: &str) -> Result<()> {
    // Another of their requests may be doing the same.
    sqlx::query!(
        "update login set last_seen_at = now()
         where token_hash = (select token_hash from login where token_hash = $1 for no key update skip locked)",
        token::hash(token)
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Ends the logins of participants who have no account.
pub async fn end_of_participants(conn: &mut PgConnection, participants: &[ParticipantId]) -> Result<()> {
    sqlx::query!("delete from login where participant_id = any($1)", participants as _).execute(conn).await?;
    Ok(())
}

pub async fn log_out(db: &PgPool, token: &str) -> Result<()> {
    sqlx::query!("delete from login where token_hash = $1", token::hash(token)).execute(db).await?;
    Ok(())
}

pub(super) async fn end_all(conn: &mut PgConnection, account_id: AccountId, except: Option<&str>) -> Result<()> {
    sqlx::query!(
        "delete from login where account_id = $1 and token_hash is distinct from $2",
        account_id.0,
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
