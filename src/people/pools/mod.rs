//! Pools: named sets of raters that a coordinator enrols in study after study.

pub mod invitations;
pub mod names;

use sqlx::{PgConnection, PgPool};

use super::enrolment::{self, Enrolled};
use crate::accounts::{Account, Role};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::quoted;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{AccountId, PoolId};
use crate::study::{self, Study};

pub struct Pool {
    pub id: PoolId,
    pub name: String,
    pub members: i64,
    /// The slugs of the studies that it is enrolled in. Those that are closed take new members if they open again.
    pub studies: Vec<String>,
    pub closed_studies: Vec<String>,
}

/// The account's own pools, or every pool for an admin.
pub async fn of(db: &PgPool, actor: &Actor) -> Result<Vec<Pool>> {
    let pools = sqlx::query_as!(
        Pool,
        r#"select id as "id: PoolId", name, (select count(*) from pool_member where pool_id = p.id) as "members!",
                  array(select slug from enrolling_pool join study s on s.id = study_id 
                        where pool_id = p.id and state <> 'closed' order by s.id) as "studies!",
                  array(select slug from enrolling_pool join study s on s.id = study_id
                        where pool_id = p.id and state = 'closed' order by s.id) as "closed_studies!"
           from pool p where $2 or owner_id = $1 order by lower(name), id"#,
        actor.account_id as _,
        actor.is_admin
    );
    Ok(pools.fetch_all(db).await?)
}

pub async fn find(db: &PgPool, actor: &Actor, id: &str) -> Result<Pool> {
    let found = of(db, actor).await?.into_iter().find(|pool| id.parse() == Ok(pool.id));
    found.ok_or_else(|| Error::NotFound("There is no such pool among yours. Choose one under Pools.".into()))
}

/// Returns the id of the actor's pool of this name, new or not.
pub async fn create(db: &PgPool, actor: &Actor, name: &str) -> Result<PoolId> {
    let name = check_name(name)?;
    let id = sqlx::query_scalar!(
        r#"insert into pool (name, owner_id) values ($1, $2) on conflict (owner_id, name) do update set name = $1
           returning id as "id: PoolId""#,
        name,
        actor.account_id as _
    );
    Ok(id.fetch_one(db).await?)
}

fn check_name(name: &str) -> Result<&str> {
    let name = enrolment::check_group(name)?;
    if name.is_empty() {
        invalid!("A pool needs a name, such as experts or crowd.");
    }
    Ok(name)
}

/// Gives the pool another name. Its raters keep the groups that they were enrolled under.
pub async fn rename(db: &PgPool, pool: &Pool, name: &str) -> Result<()> {
    let name = check_name(name)?;
    let taken = format!("There is already a pool {}. Choose another name.", quoted(name));
    let renamed = sqlx::query!("update pool set name = $2 where id = $1", pool.id.0, name);
    renamed.execute(db).await.map_err(Error::on_constraint("pool_owner_id_name_key", taken))?;
    Ok(())
}

/// Deletes the pool and its invitations. Its members keep their accounts, and stay in their studies.
pub async fn delete(db: &PgPool, actor: &Actor, pool: &Pool) -> Result<()> {
    let mut tx = db.begin().await?;
    if sqlx::query!("delete from pool where id = $1", pool.id.0).execute(&mut *tx).await?.rows_affected() > 0 {
        Event::new(Topic::Account, format!("Deleted the pool {}", quoted(&pool.name))).record(&mut tx, actor).await?;
    }
    Ok(tx.commit().await?)
}

/// Has joining the pool and enrolling it take turns, so that no member falls between the two.
async fn lock(conn: &mut PgConnection, pool_id: PoolId) -> Result<()> {
    let locked = sqlx::query!("select id from pool where id = $1 for no key update", pool_id.0);
    let gone = || Error::NotFound("The pool has been deleted.".into());
    locked.fetch_optional(conn).await?.map(drop).ok_or_else(gone)
}

pub async fn members(db: impl sqlx::PgExecutor<'_>, pool_id: PoolId) -> Result<Vec<Account>> {
    let members = sqlx::query_as!(
        Account,
        r#"select id as "id: AccountId", name, role as "role: Role", disabled from account join pool_member on account_id = id
           where pool_id = $1 order by lower(name)"#,
        pool_id.0
    );
    Ok(members.fetch_all(db).await?)
}

/// Makes the account a member, and enrols it in those of the pool's studies that it may rate in.
/// Returns whether it is new to the pool. The caller has locked the pool, and no study: an import may hold those.
async fn join(conn: &mut PgConnection, actor: &Actor, pool_id: PoolId, account: &Account) -> Result<bool> {
    let enrolled_in = sqlx::query!(
        r#"select slug, group_name as "group_name!" from enrolling_pool join study s on s.id = study_id
           where pool_id = $1 and state <> 'closed' order by s.id"#,
        pool_id.0
    );
    for place in enrolled_in.fetch_all(&mut *conn).await? {
        let study = study::find(&mut *conn, &place.slug).await?;
        let added = matches!(enrolment::enrol_account(conn, &study, account, &place.group_name).await?, Enrolled::Now);
        enrolment::log_enrolled(conn, actor, &study, added.into()).await?;
    }
    let joined =
        sqlx::query!("insert into pool_member values ($1, $2) on conflict do nothing", pool_id.0, account.id.0);
    Ok(joined.execute(conn).await?.rows_affected() > 0)
}

/// Takes a member out of the pool. They stay in the studies that they were enrolled in.
pub async fn remove_member(db: &PgPool, pool: &Pool, name: &str) -> Result<()> {
    sqlx::query!(
        "delete from pool_member using account where pool_id = $1 and account_id = id and name = $2",
        pool.id.0,
        name
    )
    .execute(db)
    .await?;
    Ok(())
}

/// What enrolling a pool did.
pub struct PoolEnrolment {
    pub added: u64,
    /// A sentence for each member who could not be enrolled.
    pub refused: Vec<String>,
}

/// Enrols the pool's members, now and as they join.
pub async fn enrol(
    db: &PgPool,
    actor: &Actor,
    pool: &Pool,
    study: &Study,
    group: Option<&str>,
) -> Result<PoolEnrolment> {
    let group = enrolment::check_group(group.unwrap_or(&pool.name))?;
    let (mut tx, study) = study::begin(db, study).await?;
    study.check_retained()?;
    lock(&mut tx, pool.id).await?;
    sqlx::query!(
        "insert into study_pool values ($1, $2, $3, $4) on conflict (pool_id, study_id) do update set group_name = $3, enrolled_by = $4",
        study.id.0,
        pool.id.0,
        group,
        actor.account_id as _
    )
    .execute(&mut *tx)
    .await?;
    let enrolment = enrol_members(&mut tx, actor, pool.id, &study, group).await?;
    tx.commit().await?;
    Ok(enrolment)
}

/// Enrols those who joined the study's pools while it was closed.
pub async fn enrol_newcomers(conn: &mut PgConnection, actor: &Actor, study: &Study) -> Result<()> {
    for pool in enrolled_in(&mut *conn, study).await? {
        lock(conn, pool.id).await?;
        enrol_members(conn, actor, pool.id, study, &pool.group).await?;
    }
    Ok(())
}

async fn enrol_members(
    conn: &mut PgConnection,
    actor: &Actor,
    pool_id: PoolId,
    study: &Study,
    group: &str,
) -> Result<PoolEnrolment> {
    let mut added = 0;
    let mut refused = Vec::new();
    for account in members(&mut *conn, pool_id).await? {
        match enrolment::enrol_account(conn, study, &account, group).await? {
            Enrolled::Now => added += 1,
            Enrolled::Already => {}
            Enrolled::Refused(why) => refused.push(format!("{} {why}.", account.name)),
        }
    }
    enrolment::log_enrolled(conn, actor, study, added).await?;
    Ok(PoolEnrolment { added, refused })
}

/// A pool whose new members are enrolled in a study, under this group.
pub struct EnrollingPool {
    pub id: PoolId,
    pub name: String,
    pub group: String,
}

pub async fn enrolled_in(db: impl sqlx::PgExecutor<'_>, study: &Study) -> Result<Vec<EnrollingPool>> {
    let pools = sqlx::query_as!(
        EnrollingPool,
        r#"select id as "id: PoolId", name, group_name as "group!" from enrolling_pool join pool on id = pool_id
           where study_id = $1 order by id"#,
        study.id.0
    );
    Ok(pools.fetch_all(db).await?)
}

/// Stops enrolling the pool's new members. Those enrolled so far stay.
pub async fn stop_enrolling(db: &PgPool, study: &Study, pool_id: PoolId) -> Result<()> {
    sqlx::query!("delete from study_pool where study_id = $1 and pool_id = $2", study.id.0, pool_id.0)
        .execute(db)
        .await?;
    Ok(())
}
