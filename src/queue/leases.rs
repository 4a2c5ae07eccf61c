//! Leases a rater's next item. The database's function `lease` chooses among the study's own items.

use sqlx::{PgConnection, PgExecutor, PgPool};

use super::checks::{self, Due};
use crate::base::error::Result;
use crate::people::participants::{self, Participant};
use crate::study::Study;

/// Past this many items left, a rater's progress is shown without a total.
const MOST_COUNTED: i64 = 2000;

pub async fn holds(conn: &mut PgConnection, rater: &Participant) -> Result<bool> {
    let lease = sqlx::query!("select id from assignment where participant_id = $1 and state = 'leased'", rater.id);
    Ok(lease.fetch_optional(conn).await?.is_some())
}

/// Leases an item to a rater who holds none, and whose row the transaction has locked. Returns
/// false if all that they could take is locked by others, or there is nothing.
pub async fn lease(conn: &mut PgConnection, study: &Study, rater: &Participant) -> Result<bool> {
    if study.has_checks {
        match checks::due(conn, study, rater).await? {
            Due::Item(pick) => return assign(conn, study, rater, pick).await.and(Ok(true)),
            Due::Ended => return Ok(false),
            Due::Nothing => {}
        }
    }
    let leased = sqlx::query!(
        "update participant set last_dialogue_id = l.dialogue, queue_position = l.place, last_active_at = now()
         from lease($1, $2, $3, $4, $5, $6, $7, $8, $9) l where id = $1 and l.dialogue is not null",
        rater.id,
        study.id,
        rater.queue_position,
        rater.last_dialogue_id,
        study.definition.once_per_dialogue,
        &rater.opt_outs,
        study.definition.item_shape().has_order(),
        study.instructions_version,
        i32::from(study.definition.lease_minutes)
    );
    Ok(leased.execute(conn).await?.rows_affected() > 0)
}

/// An item that has no slots.
pub struct Pick {
    pub item_id: i64,
    pub dialogue_id: i64,
    /// The order is fixed, as it is for practice, whose feedback may speak of the first reply.
    pub a_first: bool,
}

/// Takes the order that the item's live leases have less of.
async fn assign(conn: &mut PgConnection, study: &Study, rater: &Participant, taken: Pick) -> Result<()> {
    sqlx::query!(
        "with lead as (
           select count(*) filter (where shown_first = 'a') - count(*) filter (where shown_first = 'b') as of_a
           from assignment where item_id = $2 and state = 'leased'),
         moved as (update participant set last_dialogue_id = $3, last_active_at = now() where id = $1)
         insert into assignment (participant_id, item_id, dialogue_id, shown_first, instructions_version, expires_at)
         select $1, $2, $3, case when $6 and (of_a > 0 or (of_a = 0 and random() < 0.5)) then 'b' else 'a' end,
                $4, now() + make_interval(mins => $5)
         from lead",
        rater.id,
        taken.item_id,
        taken.dialogue_id,
        study.instructions_version,
        i32::from(study.definition.lease_minutes),
        study.definition.item_shape().has_order() && !taken.a_first
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// What a rater who got no lease could still get.
pub struct Outlook {
    /// An open slot, which someone else had locked for a moment.
    pub open: bool,
    /// A slot that is leased to someone else, and may come back.
    pub leased: bool,
}

pub async fn outlook(db: impl PgExecutor<'_>, study: &Study, rater: &Participant) -> Result<Outlook> {
    let outlook = sqlx::query_as!(
        Outlook,
        r#"select exists (
             select from slots s where study_id = $1 and open > 0 and not exists (select from barriers($2, s.dialogue_id, s.item_id, $3, $4) offset 0)) as "open!",
           exists (
             select from assignment l join slots s using (item_id)
             where l.state = 'leased' and s.study_id = $1 and not exists (select from barriers($2, s.dialogue_id, s.item_id, $3, $4) offset 0)) as "leased!""#,
        study.id,
        rater.id,
        study.definition.once_per_dialogue,
        &rater.opt_outs
    );
    Ok(outlook.fetch_one(db).await?)
}

/// How many items a rater who holds a lease will have rated if they take all that is open to them.
pub async fn items_expected(db: &PgPool, study: &Study, rater: &mut Participant) -> Result<Option<i32>> {
    let limit = rater.limit(study);
    // A count of open items would stand still at a gold item, and so give it away.
    if study.has_checks || study.definition.once_per_dialogue || rater.quota.is_some() {
        return Ok(limit);
    }
    let within_limit = |total: Option<i32>| [total, limit].into_iter().flatten().min();
    if !rater.expectation_stale && rater.items_expected.is_none_or(|total| total > rater.items_done) {
        return Ok(within_limit(rater.items_expected));
    }
    let recount = sqlx::query!(
        "with open as (select item_id, dialogue_id from slots where study_id = $1 and open > 0 limit $3)
         update participant set items_expected_at = now(), items_expected = case
           when (select count(*) from open) < $3 then items_rated - warm_ups_rated + 1 + (
             select count(*) from open s where not exists (select from barriers($2, s.dialogue_id, s.item_id, $4, $5) offset 0)) end
         where id = $2",
        study.id,
        rater.id,
        MOST_COUNTED,
        study.definition.once_per_dialogue,
        &rater.opt_outs
    );
    recount.execute(db).await?;
    *rater = participants::get(db, rater.id).await?;
    Ok(within_limit(rater.items_expected))
}
