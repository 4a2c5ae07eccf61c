//! Chooses a rater's next item and leases it.

use sqlx::{PgConnection, PgPool};

use super::participants::Participant;
use crate::error::Result;
use crate::studies::Study;

/// The queue is shared, so items reach k early. Each rater draws at random from this many items
/// ahead, so raters meet them in different orders.
const LOOK_AHEAD: i64 = 48;
/// Of those, this many are checked for replies that the rater has met.
const SHORTLIST: i64 = 12;
/// Past this many items left, a rater's progress is shown without a total.
const MOST_COUNTED: i64 = 2000;

/// Leases an item to a rater who holds none, and whose row the transaction has locked. Returns
/// false if all that they could take is locked by others, or there is nothing.
pub async fn lease(conn: &mut PgConnection, study: &Study, rater: &Participant) -> Result<bool> {
    let from = rater.queue_position;
    Ok(lease_from(conn, study, rater, from).await? || (from > 0.0 && lease_from(conn, study, rater, 0.0).await?))
}

async fn lease_from(conn: &mut PgConnection, study: &Study, rater: &Participant, position: f64) -> Result<bool> {
    // `offset 0` keeps the test for "not met" a probe of one index entry, whatever the planner
    // believes about the size of this rater's history.
    let taken = sqlx::query!(
        r#"with ahead as (
             select item_id, dialogue_id, position, returned from slots s
             where study_id = $1 and open > 0 and position >= $3 and not exists (
               select from assignment a where a.participant_id = $2 and a.dialogue_id = s.dialogue_id
                  and a.item_id = s.item_id and a.state <> 'expired' offset 0)
             order by position limit $5),
           behind as (
             select * from (select item_id, dialogue_id, position, returned from slots
                            where study_id = $1 and open > 0 and returned and position < $3
                            order by position limit $5) s
             where not exists (
               select from assignment a where a.participant_id = $2 and a.dialogue_id = s.dialogue_id
                  and a.item_id = s.item_id and a.state <> 'expired' offset 0)),
           shortlist as (
             select *, dialogue_id is not distinct from $4 as just_seen, random() as draw
             from (select * from ahead union all select * from behind) c
             order by just_seen, returned desc, draw limit $6),
           picked as (
             select s.item_id from shortlist c
             join slots s on s.item_id = c.item_id and s.open > 0
             order by c.just_seen, (
               select count(*) from assignment a, item met, item i
               where a.participant_id = $2 and a.dialogue_id = c.dialogue_id and a.state <> 'expired'
                 and met.id = a.item_id and i.id = c.item_id
                 and (met.reply_a in (i.reply_a, i.reply_b) or met.reply_b in (i.reply_a, i.reply_b))
             ), c.returned desc, c.draw
             limit 1 for update of s skip locked)
           update slots s set open = open - 1, returned = returned and open > 1
           where item_id = (select item_id from picked)
           returning item_id, dialogue_id, coalesce((select min(position) from ahead), $3) as "position!""#,
        study.id,
        rater.id,
        position,
        rater.last_dialogue_id,
        LOOK_AHEAD,
        SHORTLIST
    );
    let Some(taken) = taken.fetch_optional(&mut *conn).await? else { return Ok(false) };
    // A statement of its own, so that it counts orders as they are now that the item is locked.
    sqlx::query!(
        "with orders as (
           select shown_first from counted_rating where item_id = $2
           union all select shown_first from assignment where item_id = $2 and state = 'leased'),
         lead as (select count(*) filter (where shown_first = 'a') - count(*) filter (where shown_first = 'b') as of_a from orders),
         moved as (update participant set queue_position = $4, last_dialogue_id = $3 where id = $1)
         insert into assignment (participant_id, item_id, dialogue_id, shown_first, instructions_version, expires_at)
         select $1, $2, $3, case when $7 and (of_a > 0 or (of_a = 0 and random() < 0.5)) then 'b' else 'a' end,
                $5, now() + make_interval(mins => $6)
         from lead",
        rater.id,
        taken.item_id,
        taken.dialogue_id,
        taken.position,
        study.instructions_version,
        i32::from(study.definition.lease_minutes),
        study.definition.rates_pairs()
    )
    .execute(conn)
    .await?;
    Ok(true)
}

/// What a rater who got no lease could still get.
pub struct Outlook {
    /// An open slot, which someone else had locked for a moment.
    pub open: bool,
    /// A slot that is leased to someone else, and may come back.
    pub leased: bool,
}

pub async fn outlook(db: &PgPool, study: &Study, rater: &Participant) -> Result<Outlook> {
    let outlook = sqlx::query_as!(
        Outlook,
        r#"select exists (
             select from slots s where study_id = $1 and open > 0 and not exists (
               select from assignment a where a.participant_id = $2 and a.dialogue_id = s.dialogue_id
                  and a.item_id = s.item_id and a.state <> 'expired')) as "open!",
           exists (
             select from assignment l join slots s using (item_id)
             where l.state = 'leased' and s.study_id = $1 and not exists (
               select from assignment a where a.participant_id = $2 and a.dialogue_id = s.dialogue_id
                  and a.item_id = s.item_id and a.state <> 'expired')) as "leased!""#,
        study.id,
        rater.id
    );
    Ok(outlook.fetch_one(db).await?)
}

/// How many items a rater who holds a lease will have rated if they take all that is open to them.
pub async fn items_expected(db: &PgPool, study: &Study, rater: &Participant) -> Result<Option<i32>> {
    if !rater.expectation_stale && rater.items_expected.is_none_or(|total| total > rater.items_rated) {
        return Ok(rater.items_expected);
    }
    let total = sqlx::query_scalar!(
        "with open as (select item_id, dialogue_id from slots where study_id = $1 and open > 0 limit $3)
         update participant set items_expected_at = now(), items_expected = case
           when (select count(*) from open) < $3 then items_rated + 1 + (
             select count(*) from open s where not exists (
               select from assignment a where a.participant_id = $2 and a.dialogue_id = s.dialogue_id
                  and a.item_id = s.item_id and a.state <> 'expired')) end
         where id = $2 returning items_expected",
        study.id,
        rater.id,
        MOST_COUNTED
    );
    Ok(total.fetch_one(db).await?)
}
