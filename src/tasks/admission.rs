//! Coming in by a study's Prolific link, while there is a quota of work left.

use sqlx::{PgConnection, PgPool};

use crate::accounts::logins;
use crate::base::error::{Refusal, Result};
use crate::db::ids::ParticipantId;
use crate::people::prolific::{self, ProlificIds};
use crate::queue::{checks, leases};
use crate::study::{State, Study};

/// Admits the visitor or lets them resume, and returns the token of their login.
pub async fn enter(db: &PgPool, study: &Study, visitor: &ProlificIds) -> Result<String> {
    leases::reclaim_expired(db, study.id).await?;
    let mut tx = db.begin().await?;
    // Admissions take turns, so that the same slots are not promised twice.
    let quota = sqlx::query_scalar!("select quota from prolific where study_id = $1 for no key update", study.id.0);
    let quota = quota.fetch_one(&mut *tx).await?;
    let known = sqlx::query!(
        r#"select id as "id: ParticipantId", prolific_session from participant where study_id = $1 and prolific_id = $2"#,
        study.id.0,
        visitor.person
    );
    let id = match known.fetch_optional(&mut *tx).await? {
        Some(known) if known.prolific_session.as_ref() == Some(&visitor.session) => known.id,
        Some(_) => return Err(Refusal::Forbidden.saying("prolific-other-session")),
        None if study.state != State::Open || !has_room(&mut tx, study, quota).await? => {
            return Err(Refusal::Forbidden.saying("prolific-full"));
        }
        None => {
            let id = prolific::add_participant(&mut tx, study, visitor, quota).await?;
            check_unbarred(&mut tx, study, id, quota).await?;
            id
        }
    };
    prolific::note_batch(&mut tx, id, visitor).await?;
    let token = logins::admit(&mut tx, id).await?;
    tx.commit().await?;
    Ok(token)
}

/// Turns away someone who has met so many of the dialogues in the other task that no quota is left for them.
async fn check_unbarred(conn: &mut PgConnection, study: &Study, id: ParticipantId, quota: i32) -> Result<()> {
    let wanted = checks::study_items_among(conn, study, quota).await?;
    let left = sqlx::query_scalar!(
        r#"select count(*) as "left!" from (
             select distinct case when $4 then dialogue_id else item_id end from slots
             where study_id = $1 and open > 0 and dialogue_id <> all ((select crossed_dialogues($2))::bigint[]) limit $3::int) s"#,
        study.id.0,
        id.0,
        wanted,
        study.definition.once_per_dialogue
    );
    if left.fetch_one(conn).await? < wanted.into() { Err(Refusal::Forbidden.saying("prolific-full")) } else { Ok(()) }
}

/// Whether a whole quota is left after what the raters at work still need. One who has been away
/// for longer than a lease has dropped out, and needs nothing.
pub async fn has_room(conn: &mut PgConnection, study: &Study, quota: i32) -> Result<bool> {
    let slots = checks::study_items_among(conn, study, quota).await?;
    let room = sqlx::query_scalar!(
        r#"with promised as (
             select coalesce(sum(greatest(0, ceil((p.quota - a.items_done) * $2::int / $5::int::numeric) - (
                      select count(*) from assignment l join slots using (item_id) where l.participant_id = a.id and l.state = 'leased'))), 0)::bigint as slots
             from able_rater a join participant p using (id)
             where a.study_id = $1 and a.prolific_id is not null and p.last_active_at > now() - make_interval(mins => $3))
           select (select coalesce(sum(open), 0) from (
                     select open from slots where study_id = $1 and open > 0 limit (select slots + $2 from promised)) s) >= slots + $2
              and (select count(*) from (
                     select distinct case when $4 then dialogue_id else item_id end from slots
                     where study_id = $1 and open > 0 limit $2) s) >= $2 as "room!"
           from promised"#,
        study.id.0,
        slots,
        i32::from(study.definition.lease_minutes),
        study.definition.once_per_dialogue,
        quota
    );
    Ok(room.fetch_one(conn).await?)
}
