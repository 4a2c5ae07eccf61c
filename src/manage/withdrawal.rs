//! Withdrawing from a study, with the ratings kept or erased.

use sqlx::{PgConnection, PgPool};

use crate::base::error::Result;
use crate::db::audit::Actor;
use crate::export::history;
use crate::people::consent::Method;
use crate::people::consent::decisions::log;
use crate::people::participants::{self, Withdrawal};
use crate::queue::slots;
use crate::study::Study;

pub async fn withdraw(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    rater_id: i64,
    data: Withdrawal,
    method: Method,
) -> Result<()> {
    let mut tx = db.begin().await?;
    withdraw_in(&mut tx, actor, study, rater_id, data, method).await?;
    Ok(tx.commit().await?)
}

/// One who kept their ratings may erase them later. Nothing undoes an erasure.
pub async fn withdraw_in(
    conn: &mut PgConnection,
    actor: &Actor,
    study: &Study,
    rater_id: i64,
    data: Withdrawal,
    method: Method,
) -> Result<()> {
    let rater = participants::lock(conn, rater_id).await?;
    if rater.withdrawal >= Some(data) {
        return Ok(());
    }
    let record = sqlx::query_scalar!(
        r#"with marked as (
             update participant set withdrawal = $3::text, consent_id = case when $3 = 'keep' then consent_id end where id = $2)
           insert into consent (study_id, participant_id, decision, form_version, form_sha256, method, recorded_by)
           values ($1, $2, 'withdraw_' || $3, $4, (select sha256 from consent_form where study_id = $1 and version = $4), $5, $6)
           returning id"#,
        study.id,
        rater.id,
        data.as_str(),
        rater.consent_version,
        method.as_str(),
        (method == Method::Admin).then_some(&actor.name)
    );
    let record = record.fetch_one(&mut *conn).await?;
    match data {
        Withdrawal::Keep => slots::release_rater(conn, rater.id).await?,
        Withdrawal::Erase => erase(conn, rater.id, record).await?,
    }
    if data == Withdrawal::Erase {
        crate::import::uploads::discard_all(conn, study.id).await?;
    }
    let detail = if data == Withdrawal::Keep {
        "Withdrew, and the ratings are kept"
    } else {
        "Withdrew, and the ratings are erased"
    };
    log(conn, actor, study, &rater, detail.into()).await
}

/// Leaves the record of the withdrawal, and the totals of work that they are to be paid for.
async fn erase(conn: &mut PgConnection, rater_id: i64, record: i64) -> Result<()> {
    let items = sqlx::query_scalar!(
        r#"with assignments as (delete from assignment where participant_id = $1 returning item_id),
                flags as (delete from flag where participant_id = $1)
           select item_id as "id!" from rating where participant_id = $1 union select item_id from assignments"#,
        rater_id
    );
    let items = items.fetch_all(&mut *conn).await?;
    slots::lock(conn, &items).await?;
    sqlx::query!(
        "with ratings as (delete from rating where participant_id = $1),
              decisions as (delete from consent where participant_id = $1 and id <> $2)
         update participant set exclusion = null, declined_version = null, instructions_read = null, last_dialogue_id = null,
                opt_outs = '{}', feedback_due = null, skips = 0, last_active_at = null
         where id = $1",
        rater_id,
        record
    )
    .execute(&mut *conn)
    .await?;
    slots::settle(conn, &items).await
}

/// What an admin is told after withdrawing someone.
pub async fn outcome(db: &PgPool, rater_id: i64) -> Result<String> {
    let rater = participants::get(db, rater_id).await?;
    let fate = if rater.withdrawal == Some(Withdrawal::Erase) { "erased" } else { "kept" };
    let mut outcome = format!("{} has withdrawn, and their ratings are {fate}.", rater.pseudonym);
    let exports: Vec<String> = history::outdated_for(db, rater_id).await?.iter().map(i64::to_string).collect();
    if !exports.is_empty() {
        outcome += &format!(" These exports still hold their data: {}.", exports.join(", "));
    }
    Ok(outcome)
}
