//! Pools: named sets of raters that a coordinator enrols in study after study.

pub mod invitations;

use sqlx::{PgConnection, PgPool};

use super::enrolment::{self, Enrolled};
use crate::accounts::{self, Account, Role};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::quoted;
use crate::db::audit::Actor;
use crate::study::{self, Study};

pub struct Pool {
    pub id: i64,
    pub name: String,
    pub members: i64,
    /// The slugs of the studies that it is enrolled in.
    pub studies: Vec<String>,
}

/// The account's own pools, or every pool for an admin.
pub async fn of(db: &PgPool, actor: &Actor) -> Result<Vec<Pool>> {
    let pools = sqlx::query_as!(
        Pool,
        r#"select id, name, (select count(*) from pool_member where pool_id = p.id) as "members!",
                  array(select slug from enrolling_pool join study s on s.id = study_id where pool_id = p.id order by s.id) as "studies!"
           from pool p where $2 or owner_id = $1 order by lower(name), id"#,
        actor.account_id,
        actor.is_admin
    );
    Ok(pools.fetch_all(db).await?)
}

pub async fn find(db: &PgPool, actor: &Actor, id: &str) -> Result<Pool> {
    let found = of(db, actor).await?.into_iter().find(|pool| id.parse() == Ok(pool.id));
    found.ok_or_else(|| Error::NotFound("There is no such pool among yours. Choose one under Pools.".into()))
}

/// Returns the id of the actor's pool of this name, new or not.
pub async fn create(db: &PgPool, actor: &Actor, name: &str) -> Result<i64> {
    let name = enrolment::check_group(name)?;
    if name.is_empty() {
        invalid!("A pool needs a name, such as experts or crowd.");
    }
    let id = sqlx::query_scalar!(
        "insert into pool (name, owner_id) values ($1, $2) on conflict (owner_id, name) do update set name = $1 returning id",
        name,
        actor.account_id
    );
    Ok(id.fetch_one(db).await?)
}

pub async fn members(db: impl sqlx::PgExecutor<'_>, pool: &Pool) -> Result<Vec<Account>> {
    let members = sqlx::query_as!(
        Account,
        r#"select id, name, role as "role: Role", disabled from account join pool_member on account_id = id
           where pool_id = $1 order by lower(name)"#,
        pool.id
    );
    Ok(members.fetch_all(db).await?)
}

/// Adds the accounts of these names, and makes a personal invitation for each name that has none.
/// Returns how many there are of each.
pub async fn add_names(db: &PgPool, actor: &Actor, pool: &Pool, names: &[String]) -> Result<(usize, usize)> {
    let mut tx = db.begin().await?;
    let mut invited = 0;
    for name in names {
        let name = accounts::check_name(name).map_err(|error| Error::Invalid(format!("{}: {error}", quoted(name))))?;
        match accounts::find(&mut *tx, name).await {
            Ok(account) => drop(join(&mut tx, actor, pool.id, &account).await?),
            Err(Error::NotFound(_)) => {
                invitations::create_personal(&mut tx, pool, name).await?;
                invited += 1;
            }
            Err(error) => return Err(error),
        }
    }
    tx.commit().await?;
    Ok((names.len() - invited, invited))
}

/// Makes the account a member, and enrols it in those of the pool's studies that it may rate in.
/// Returns whether it is new to the pool.
async fn join(conn: &mut PgConnection, actor: &Actor, pool_id: i64, account: &Account) -> Result<bool> {
    let enrolled_in = sqlx::query!(
        r#"select slug, group_name as "group_name!" from enrolling_pool join study s on s.id = study_id
           where pool_id = $1 and state <> 'closed' order by s.id"#,
        pool_id
    );
    for place in enrolled_in.fetch_all(&mut *conn).await? {
        let study = study::lock(conn, &place.slug).await?;
        let added = matches!(enrolment::enrol_account(conn, &study, account, &place.group_name).await?, Enrolled::Now);
        enrolment::log_enrolled(conn, actor, &study, added.into()).await?;
    }
    let joined = sqlx::query!("insert into pool_member values ($1, $2) on conflict do nothing", pool_id, account.id);
    Ok(joined.execute(conn).await?.rows_affected() > 0)
}

/// They stay in the studies that they were enrolled in.
pub async fn remove_member(db: &PgPool, pool: &Pool, name: &str) -> Result<()> {
    sqlx::query!(
        "delete from pool_member using account where pool_id = $1 and account_id = id and name = $2",
        pool.id,
        name
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Enrols the pool's members, now and as they join. Returns how many are new, and why any could not be.
pub async fn enrol(
    db: &PgPool,
    actor: &Actor,
    pool: &Pool,
    study: &Study,
    group: Option<&str>,
) -> Result<(u64, Vec<String>)> {
    let group = enrolment::check_group(group.unwrap_or(&pool.name))?;
    let mut tx = db.begin().await?;
    let study = study::lock(&mut tx, study.slug()).await?;
    study.check_retained()?;
    sqlx::query!(
        "insert into study_pool values ($1, $2, $3, $4) on conflict (pool_id, study_id) do update set group_name = $3, enrolled_by = $4",
        study.id,
        pool.id,
        group,
        actor.account_id
    )
    .execute(&mut *tx)
    .await?;
    let mut added = 0;
    let mut refused = Vec::new();
    for account in members(&mut *tx, pool).await? {
        match enrolment::enrol_account(&mut tx, &study, &account, group).await? {
            Enrolled::Now => added += 1,
            Enrolled::Already => {}
            Enrolled::Refused(why) => refused.push(format!("{} {why}.", account.name)),
        }
    }
    enrolment::log_enrolled(&mut tx, actor, &study, added).await?;
    tx.commit().await?;
    Ok((added, refused))
}

/// The pools whose new members are enrolled in this study: each one's id, name and group.
pub async fn enrolled_in(db: &PgPool, study: &Study) -> Result<Vec<(i64, String, String)>> {
    let rows = sqlx::query!(
        r#"select id, name, group_name as "group_name!" from enrolling_pool join pool on id = pool_id where study_id = $1 order by name"#,
        study.id
    );
    Ok(rows.fetch_all(db).await?.into_iter().map(|row| (row.id, row.name, row.group_name)).collect())
}

/// Those enrolled so far stay.
pub async fn stop_enrolling(db: &PgPool, study: &Study, pool_id: i64) -> Result<()> {
    sqlx::query!("delete from study_pool where study_id = $1 and pool_id = $2", study.id, pool_id).execute(db).await?;
    Ok(())
}
