//! The one statement that stores a rating, credits its rater and leases their next item.

use sqlx::PgExecutor;
use sqlx::types::Json;
use uuid::Uuid;

use super::form::Marked;
use crate::base::error::Result;
use crate::people::participants::Participant;
use crate::queue::checks::Tally;
use crate::study::{ItemRole, Study};
use crate::tasks::step;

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
pub enum Stored {
    Nothing,
    /// No lease was sought: the rater is to stop, or a check item may be next.
    Rating,
    /// With a lease, if there was an item to be had.
    RatingAndLease,
}

/// Stores nothing unless `rater` is current, which it is if the transaction has locked them. Outside a
/// transaction, give the hash of their `login`: it must then be live, and `study` current too.
pub async fn rating(
    db: impl PgExecutor<'_>,
    study: &Study,
    rater: &mut Participant,
    checks: &Tally,
    login: Option<&[u8]>,
    rating: &Rating,
) -> Result<Stored> {
    let late = rating.timing != Timing::InTime;
    let warm_up = matches!(rating.role, ItemRole::Practice | ItemRole::Qualification);
    let mut next = rater.clone();
    next.items_done += i32::from(!warm_up);
    next.feedback_due = (rating.role == ItemRole::Practice).then_some(rating.assignment);
    let leases = !late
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
             returning item_id, dialogue_id, shown_first, instructions_version,
                       date_part('epoch', now() - leased_at) as seconds),
           stored as (
             insert into rating (study_id, item_id, participant_id, consent_id, assignment_id, surplus, after_end,
                                 shown_first, answers, seconds, correct, instructions_version)
             select $4, item_id, $6, $8, $1, $9, $10, case when $11 then shown_first end, $12, seconds, $13, instructions_version
             from done),
           leased as (select l.* from done, lease($6, $4, $15, done.dialogue_id, $16, $17, $11, $18, $19) l where $14)
           update participant set items_rated = items_rated + 1, warm_ups_rated = warm_ups_rated + $20,
                  active_seconds = active_seconds + least(seconds, $21), feedback_due = $22, last_active_at = now(),
                  sitting_seconds = case when $23 or seconds > $24 then 0 else sitting_seconds + seconds end,
                  last_dialogue_id = coalesce(leased.dialogue, last_dialogue_id),
                  queue_position = coalesce(leased.place, queue_position)
           from done left join leased on true where id = $6 and not $10
           returning participant.xmin::text as "version!", sitting_seconds, last_dialogue_id, queue_position"#,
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
        study.definition.item_shape().has_order(),
        Json(&rating.sent.answers) as _,
        rating.sent.correct,
        leases,
        rater.queue_position,
        study.definition.once_per_dialogue,
        &rater.opt_outs,
        study.instructions_version,
        i32::from(study.definition.lease_minutes),
        i32::from(warm_up),
        f64::from(study.definition.active_seconds_per_item),
        next.feedback_due,
        rater.break_due(study),
        BREAK_SECONDS
    );
    let Some(row) = credited.fetch_optional(db).await? else {
        return Ok(if rating.timing == Timing::AfterEnd { Stored::Rating } else { Stored::Nothing });
    };
    next.version = row.version;
    next.sitting_seconds = row.sitting_seconds;
    next.last_dialogue_id = row.last_dialogue_id;
    next.queue_position = row.queue_position;
    *rater = next;
    Ok(if leases { Stored::RatingAndLease } else { Stored::Rating })
}
