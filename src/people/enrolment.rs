//! Enrolling accounts in a study, and pausing or removing them.

use sqlx::{PgConnection, PgPool};

use super::participants::{self, Participant};
use crate::accounts::{self, Account};
use crate::base::error::{Result, invalid};
use crate::base::prose::{count, quoted};
use crate::base::token;
use crate::base::word_enum::word_enum;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::ParticipantId;
use crate::study::{self, Study};

pub enum Enrolled {
    Now,
    Already,
    /// With the reason, worded to follow their name.
    Refused(&'static str),
}

pub fn check_group(group: &str) -> Result<&str> {
    if group.chars().count() > 100 || group.chars().any(char::is_control) {
        invalid!("The name {} cannot be used. Use up to 100 characters on one line.", quoted(group));
    }
    Ok(group.trim())
}

/// Enrols one account. Someone who is enrolled already keeps their group.
pub async fn enrol_account(conn: &mut PgConnection, study: &Study, account: &Account, group: &str) -> Result<Enrolled> {
    study.check_retained()?;
    // Waits for a promotion under way, so that the next statement sees it.
    sqlx::query!("select from account where id = $1 for share", account.id.0).execute(&mut *conn).await?;
    let bars = sqlx::query!(
        r#"select exists (select from unblinded join study using (lineage) where id = $1 and account_id = $2)
                    or exists (select from account where id = $2 and role = 'admin') as "unblinded!",
                  exists (select from participant where study_id = $1 and lower(imported_name) = lower($3)) as "imported!""#,
        study.id.0,
        account.id.0,
        account.name
    );
    let bars = bars.fetch_one(&mut *conn).await?;
    if bars.unblinded {
        return Ok(Enrolled::Refused("has been able to see who wrote this study's replies, and so cannot rate them"));
    }
    if bars.imported {
        return Ok(Enrolled::Refused("is the name of an imported rater, so one person could rate an item twice"));
    }
    let inserted = sqlx::query!(
        "insert into participant (study_id, account_id, pseudonym, group_name) values ($1, $2, $3, $4)
         on conflict (account_id, study_id) do nothing",
        study.id.0,
        account.id.0,
        token::pseudonym(),
        check_group(group)?
    );
    Ok(if inserted.execute(conn).await?.rows_affected() > 0 { Enrolled::Now } else { Enrolled::Already })
}

/// Enrols all of the named accounts or none, and returns how many are new.
pub async fn enrol(db: &PgPool, actor: &Actor, study: &Study, names: &[String], group: &str) -> Result<u64> {
    let (mut tx, study) = study::begin(db, study).await?;
    let mut added = 0;
    for name in names {
        let account = accounts::find(&mut *tx, name).await?;
        match enrol_account(&mut tx, &study, &account, group).await? {
            Enrolled::Now => added += 1,
            Enrolled::Already => {}
            Enrolled::Refused(why) => invalid!("{} {why}. Enrol someone else.", quoted(name)),
        }
    }
    log_enrolled(&mut tx, actor, &study, added).await?;
    tx.commit().await?;
    Ok(added)
}

pub async fn log_enrolled(conn: &mut PgConnection, actor: &Actor, study: &Study, added: u64) -> Result<()> {
    if added == 0 {
        return Ok(());
    }
    Event::new(Topic::Study, format!("Enrolled {}", count(added, "rater")))
        .study(study.slug())
        .record(conn, actor)
        .await
}

word_enum!(Standing { Active = "active", Paused = "paused", Removed = "removed" });

/// Sets whether the account gets more items, and returns its participant if that is a change. Their ratings count
/// whatever their standing. The caller holds the study's lock.
pub async fn set_standing(
    conn: &mut PgConnection,
    study: &Study,
    name: &str,
    standing: Standing,
) -> Result<Option<Participant>> {
    // By name alone: were a pseudonym accepted here, the roster would show whose it is.
    let account = accounts::find(&mut *conn, name).await?;
    let found = sqlx::query_scalar!(
        r#"select id as "id: ParticipantId" from participant where study_id = $1 and account_id = $2"#,
        study.id.0,
        account.id.0
    );
    let Some(id) = found.fetch_optional(&mut *conn).await? else {
        invalid!("{} is not enrolled. Enrol them first.", quoted(name))
    };
    if standing != Standing::Removed
        && let Enrolled::Refused(why) = enrol_account(conn, study, &account, "").await?
    {
        invalid!("{} {why}.", quoted(name));
    }
    let participant = participants::lock(conn, id).await?;
    let changed = sqlx::query!(
        "update participant set paused = $2, removed = $3 where id = $1 and (paused, removed) <> ($2, $3)",
        id.0,
        standing == Standing::Paused,
        standing == Standing::Removed
    );
    Ok((changed.execute(conn).await?.rows_affected() > 0).then_some(participant))
}

/// An enrolled account. It has no pseudonym, answer or exclusion, which would link the name to the board.
pub struct OnRoster {
    pub name: String,
    pub group_name: String,
    pub standing: Standing,
    pub status: String,
    pub items_rated: i32,
}

pub async fn roster(db: &PgPool, study: &Study) -> Result<Vec<OnRoster>> {
    let roster = sqlx::query_as!(
        OnRoster,
        r#"select a.name, p.group_name, p.items_rated,
                  case when p.removed then 'removed' when p.paused then 'paused' else 'active' end as "standing!: Standing",
                  case when p.withdrawal is not null then 'withdrawn' when a.disabled then 'account disabled'
                       when p.removed then 'removed' when p.paused then 'paused'
                       when p.outcome is not null then replace(p.outcome, '_', ' ')
                       when p.declined_version is not null then 'declined'
                       when p.consent_id is null then 'not started' else 'started' end as "status!"
           from participant p join account a on a.id = p.account_id where p.study_id = $1 order by lower(a.name)"#,
        study.id.0
    );
    Ok(roster.fetch_all(db).await?)
}
