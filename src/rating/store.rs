//! The one statement that stores a rating, credits its rater and, where that is simple, leases their next item.

use sqlx::PgExecutor;
use sqlx::types::Json;
use uuid::Uuid;

use super::checks::Tally;
use super::form::Marked;
use super::participants::Participant;
use super::queue::{LOOK_AHEAD, SHORTLIST};
use super::step;
use crate::corpus::ItemRole;
use crate::error::Result;
use crate::studies::Study;

/// An item that was open this long counts as a break, and starts a new sitting.
const BREAK_SECONDS: f64 = 300.0;

pub struct Rating {
    pub assignment: Uuid,
    pub consent_id: i64,
    pub role: ItemRole,
    pub sent: Marked,
    pub timing: Timing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// Its lease still holds a slot.
    InTime,
    /// It goes in as surplus, and `slots::settle` gives it a slot if one is free.
    Late,
    /// Late, and sent after the rater's part had ended. It is not credited.
    AfterEnd,
}

#[derive(PartialEq)]
pub enum Outcome {
    /// The rater was not credited. If the rating was in time, nothing was stored.
    Uncredited,
    Credited,
    /// They also hold their next item.
    Leased,
}

/// Stores nothing unless `rater` is current, which it is if the transaction has locked them. Outside a
/// transaction, give the hash of their `login`: it must then be live, and `study` current too.
///
/// The next item is drawn from those ahead in the queue, and is of a dialogue that the rater has not met, so
/// no item could suit them better. A check item, and any harder choice, is left to `queue::lease`.
pub async fn rating(
    db: impl PgExecutor<'_>,
    study: &Study,
    rater: &mut Participant,
    checks: &Tally,
    login: Option<&[u8]>,
    rating: &Rating,
) -> Result<Outcome> {
    let (late, warm_up) =
        (rating.timing != Timing::InTime, matches!(rating.role, ItemRole::Practice | ItemRole::Qualification));
    let mut next = rater.clone();
    next.items_done += i32::from(!warm_up);
    next.feedback_due = (rating.role == ItemRole::Practice).then_some(rating.assignment);
    let draws = !late
        && rating.role == ItemRole::Study
        && step::obstacle(study, &next).is_none()
        && checks.roles_due(study, &next).is_empty();
    let credited = sqlx::query!(
        r#"with done as (
             update assignment set state = 'rated'
             where id = $1 and (state = 'leased' or $2)
               and ($3::bytea is null or (exists (select from live_login where token_hash = $3)
                                          and exists (select from study where id = $4 and xmin::text = $5)))
               and exists (select from participant where id = $6 and xmin::text = $7 for no key update)
             returning item_id, shown_first, instructions_version, date_part('epoch', now() - leased_at) as seconds),
           stored as (
             insert into rating (study_id, item_id, participant_id, consent_id, assignment_id, surplus, after_end,
                                 shown_first, answers, seconds, correct, instructions_version)
             select $4, item_id, $6, $8, $1, $9, $10, case when $11 then shown_first end, $12, seconds, $13, instructions_version
             from done),
           drawn as (
             select s.* from (
               select item_id, dialogue_id from slots where study_id = $4 and open > 0 and position >= $14
               order by position offset floor(random() * $15::int8) limit $16) ahead,
             lateral (
               select item_id, dialogue_id,
                      case when $11 and (lead_of_a > 0 or (lead_of_a = 0 and random() < 0.5)) then 'b' else 'a' end as side
               from slots where item_id = ahead.item_id and open > 0 for update skip locked) s
             where $17 and exists (select from done)
               and not exists (select from slots where study_id = $4 and open > 0 and returned)
               and not exists (select from barriers($6, ahead.dialogue_id, ahead.item_id, true, $18) offset 0)
             limit 1),
           taken as (
             update slots set open = open - 1, returned = returned and open > 1,
                              lead_of_a = lead_of_a + case side when 'a' then 1 else -1 end
             from drawn where slots.item_id = drawn.item_id),
           leased as (
             insert into assignment (participant_id, item_id, dialogue_id, shown_first, instructions_version, expires_at)
             select $6, item_id, dialogue_id, side, $19, now() + make_interval(mins => $20) from drawn)
           update participant set items_rated = items_rated + 1, warm_ups_rated = warm_ups_rated + $21,
                  active_seconds = active_seconds + least(seconds, $22), feedback_due = $23, last_active_at = now(),
                  sitting_seconds = case when $24 or seconds > $25 then 0 else sitting_seconds + seconds end,
                  last_dialogue_id = coalesce(drawn.dialogue_id, last_dialogue_id),
                  queue_position = coalesce((select position from slots where study_id = $4 and open > 0 and position >= $14
                                             order by position limit 1), $14)
           from done left join drawn on true where id = $6 and not $10
           returning participant.xmin::text as "version!", sitting_seconds, last_dialogue_id, queue_position,
                     drawn.dialogue_id is not null as "leased!""#,
        rating.assignment,
        late,
        login,
        study.id,
        study.version,
        rater.id,
        rater.version,
        rating.consent_id,
        late && rating.role == ItemRole::Study,
        rating.timing == Timing::AfterEnd,
        study.definition.rates_pairs(),
        Json(&rating.sent.answers) as _,
        rating.sent.correct,
        rater.queue_position,
        LOOK_AHEAD,
        SHORTLIST,
        draws,
        &rater.opt_outs,
        study.instructions_version,
        i32::from(study.definition.lease_minutes),
        i32::from(warm_up),
        f64::from(study.definition.active_seconds_per_item),
        next.feedback_due,
        rater.break_due(study),
        BREAK_SECONDS
    );
    let Some(row) = credited.fetch_optional(db).await? else { return Ok(Outcome::Uncredited) };
    (next.version, next.sitting_seconds) = (row.version, row.sitting_seconds);
    (next.last_dialogue_id, next.queue_position) = (row.last_dialogue_id, row.queue_position);
    *rater = next;
    Ok(if row.leased { Outcome::Leased } else { Outcome::Credited })
}
