//! Leasing a participant's next item, and taking leases back.

use sqlx::{PgConnection, PgExecutor, PgPool};

use super::assignments::Assignment;
use super::checks::{self, CheckItem, Due};
use super::{places, slots};
use crate::base::error::Result;
use crate::db::ids::{ItemId, ParticipantId, StudyId};
use crate::people::participants::{self, Participant};
use crate::study::Study;

pub async fn holds_one(conn: &mut PgConnection, participant: ParticipantId) -> Result<bool> {
    let lease = sqlx::query!("select id from assignment where participant_id = $1 and state = 'leased'", participant.0);
    Ok(lease.fetch_optional(conn).await?.is_some())
}

pub enum Leased {
    AnItem,
    /// There is nothing for them, or all that they could take is locked by others.
    Nothing,
    /// Nothing, as they have just failed the qualification.
    NotQualified,
}

/// Leases an item to a participant who holds none, and whose row the transaction has locked.
pub async fn lease_next(conn: &mut PgConnection, study: &Study, participant: &Participant) -> Result<Leased> {
    match checks::due(conn, study, participant).await? {
        Due::FailedQualification => Ok(Leased::NotQualified),
        Due::Check(item) => lease_check_item(conn, study, participant, item).await.and(Ok(Leased::AnItem)),
        Due::StudyItem if lease_study_item(conn, study, participant).await? => Ok(Leased::AnItem),
        Due::StudyItem => Ok(Leased::Nothing),
    }
}

/// Has the database's function `lease` choose the item and its order, and moves the participant's place on.
async fn lease_study_item(conn: &mut PgConnection, study: &Study, participant: &Participant) -> Result<bool> {
    let leased = sqlx::query!(
        "insert into queue_place (participant_id, position, last_dialogue_id)
         select $1, place, dialogue from (select) one left join queue_place q on q.participant_id = $1,
           lease(rater => $1, study => $2, start => coalesce(q.position, 0), just_seen => q.last_dialogue_id,
                 once_a_dialogue => $3, opt_outs => $4, pairs => $5, instructions => $6, minutes => $7)
         where dialogue is not null
         on conflict (participant_id) do update set position = excluded.position, last_dialogue_id = excluded.last_dialogue_id",
        participant.id.0,
        study.id.0,
        study.definition.once_per_dialogue,
        &participant.opt_outs,
        study.definition.item_shape().has_order(),
        study.instructions_version,
        i32::from(study.definition.lease_minutes)
    );
    Ok(leased.execute(conn).await?.rows_affected() > 0)
}

/// Leases an item that has no slots, in the order that its live leases have less of.
async fn lease_check_item(
    conn: &mut PgConnection,
    study: &Study,
    participant: &Participant,
    item: CheckItem,
) -> Result<()> {
    sqlx::query!(
        "with lead as (
           select count(*) filter (where shown_first = 'a') - count(*) filter (where shown_first = 'b') as of_a
           from assignment where item_id = $2 and state = 'leased'),
         moved as (insert into queue_place (participant_id, last_dialogue_id) values ($1, $3)
                   on conflict (participant_id) do update set last_dialogue_id = $3)
         insert into assignment (participant_id, item_id, dialogue_id, shown_first, instructions_version, expires_at)
         select $1, $2, $3, case when $6 and (of_a > 0 or (of_a = 0 and random() < 0.5)) then 'b' else 'a' end,
                $4, now() + make_interval(mins => $5)
         from lead",
        participant.id.0,
        item.id.0,
        item.dialogue_id.0,
        study.instructions_version,
        i32::from(study.definition.lease_minutes),
        study.definition.item_shape().has_order() && !item.fixed_order
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Renews a lease of which half has passed. Returns false if it has been taken back meanwhile.
pub async fn keep_alive(db: &PgPool, study: &Study, lease: &Assignment) -> Result<bool> {
    let minutes = study.definition.lease_minutes;
    if lease.seconds_left >= f64::from(minutes) * 60.0 / 2.0 {
        return Ok(true);
    }
    let renewal = sqlx::query!(
        "update assignment set expires_at = now() + make_interval(mins => $2) where id = $1 and state = 'leased'",
        lease.id.0,
        i32::from(minutes)
    );
    Ok(renewal.execute(db).await?.rows_affected() > 0)
}

/// Whether some item that this participant could take is leased to someone else, and so may come back.
pub async fn any_may_come_back(db: impl PgExecutor<'_>, study: &Study, participant: &Participant) -> Result<bool> {
    let leased = sqlx::query_scalar!(
        r#"select exists (
             select from assignment l join slots s using (item_id) where l.state = 'leased' and s.study_id = $1
               and not exists (select from barriers($2, s.dialogue_id, s.item_id, $3, $4) offset 0)) as "leased!""#,
        study.id.0,
        participant.id.0,
        study.definition.once_per_dialogue,
        &participant.opt_outs
    );
    Ok(leased.fetch_one(db).await?)
}

/// Ends the participant's lease, if they hold one, and returns its item for the caller to settle.
pub async fn expire(conn: &mut PgConnection, participant: ParticipantId) -> Result<Vec<ItemId>> {
    let ended = sqlx::query_scalar!(
        r#"update assignment set state = 'expired' where participant_id = $1 and state = 'leased'
           returning item_id as "item_id: ItemId""#,
        participant.0
    );
    Ok(ended.fetch_all(conn).await?)
}

/// Ends the participant's lease, if they hold one, and opens its slot again.
pub async fn release(conn: &mut PgConnection, participant: ParticipantId) -> Result<()> {
    let items = expire(conn, participant).await?;
    slots::settle(conn, &items).await
}

/// Ends every lease in the study.
pub async fn release_study(conn: &mut PgConnection, study_id: StudyId) -> Result<()> {
    places::rewind_all(conn, study_id).await?;
    let ended = sqlx::query_scalar!(
        r#"update assignment a set state = 'expired' from participant p
           where p.id = a.participant_id and p.study_id = $1 and a.state = 'leased' returning a.item_id as "item_id: ItemId""#,
        study_id.0
    );
    let items = ended.fetch_all(&mut *conn).await?;
    slots::settle(conn, &items).await
}

/// Ends the leases of these items, whether or not they have slots.
pub async fn release_items(conn: &mut PgConnection, items: &[ItemId]) -> Result<()> {
    sqlx::query!(
        "update assignment set state = 'expired' where id in (
           select id from assignment where item_id = any($1) and state = 'leased' for no key update skip locked)",
        items as _
    )
    .execute(&mut *conn)
    .await?;
    slots::settle(conn, items).await
}

/// Ends the leases of dialogues that have just been tagged with a topic which their holders refuse.
pub async fn release_refused(conn: &mut PgConnection, study_id: StudyId) -> Result<()> {
    participants::lock_all(conn, study_id).await?;
    let ended = sqlx::query_scalar!(
        r#"update assignment a set state = 'expired' from participant p, dialogue d
           where p.id = a.participant_id and p.study_id = $1 and a.state = 'leased'
             and d.id = a.dialogue_id and d.tags @> any(p.opt_outs) returning a.item_id as "item_id: ItemId""#,
        study_id.0
    );
    let items = ended.fetch_all(&mut *conn).await?;
    slots::settle(conn, &items).await
}

/// The studies in which [`reclaim_expired`] has work.
pub async fn studies_with_expired(db: &PgPool) -> Result<Vec<StudyId>> {
    let studies = sqlx::query_scalar!(
        r#"select distinct p.study_id as "id: StudyId" from assignment a join participant p on p.id = a.participant_id
           where a.state = 'leased' and (a.expires_at <= now() or p.removed)"#
    );
    Ok(studies.fetch_all(db).await?)
}

/// Takes back a study's leases that have run out, or whose holders were removed. Returns whether there were any.
pub async fn reclaim_expired(db: &PgPool, study_id: StudyId) -> Result<bool> {
    let mut tx = db.begin().await?;
    let ended = sqlx::query_scalar!(
        r#"update assignment set state = 'expired' where id in (
             select a.id from assignment a join participant p on p.id = a.participant_id
             where p.study_id = $1 and a.state = 'leased' and (a.expires_at <= now() or p.removed)
             for no key update of a skip locked)
           returning item_id as "item_id: ItemId""#,
        study_id.0
    );
    let items = ended.fetch_all(&mut *tx).await?;
    slots::settle(&mut tx, &items).await?;
    tx.commit().await?;
    Ok(!items.is_empty())
}
