//! Open slots: how many more ratings the queue may hand out for each item.

use std::collections::HashSet;

use sqlx::{PgConnection, PgExecutor};

use super::places;
use crate::base::error::Result;
use crate::db::ids::{ItemId, StudyId};
use crate::people::participants::Participant;
use crate::study::Study;
use crate::study::items::{self, Redrawn};

/// Gives new items their places, at random among the slots that are still open.
pub async fn open_for(conn: &mut PgConnection, study_id: StudyId, items: &[ItemId], front: f64) -> Result<()> {
    sqlx::query!(
        "insert into slots (item_id, study_id, dialogue_id, position, open)
         select i.id, s.id, i.dialogue_id, $3 + (1 - $3::float8) * random(), case when i.rated_once then 1 else s.slots_per_item end
         from item i join dialogue d on d.id = i.dialogue_id, study s
         where i.id = any($2) and s.id = $1 and d.turns <> '[]'
           and i.role = 'study' and not i.judges_only and i.retired_at is null
           and not exists (select from reply where id in (i.reply_a, i.reply_b) and withheld offset 0)",
        study_id.0,
        items as _,
        front
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Brings into the queue items that were retired, were for judges only, or were check items. They may have ratings.
pub async fn admit(conn: &mut PgConnection, study_id: StudyId, items: &[ItemId]) -> Result<()> {
    places::rewind_all(conn, study_id).await?;
    draw_overlap(conn, study_id).await?;
    let front = front(conn, study_id).await?;
    for batch in items.chunks(10_000) {
        let placed: HashSet<ItemId> = lock(conn, batch).await?.into_iter().collect();
        let new: Vec<ItemId> = batch.iter().copied().filter(|item| !placed.contains(item)).collect();
        open_for(conn, study_id, &new, front).await?;
        settle(conn, batch).await?;
    }
    Ok(())
}

/// Draws, for the people's new items, which take one rating alone.
pub async fn draw_overlap(conn: &mut PgConnection, study_id: StudyId) -> Result<()> {
    let mut drawn = items::draw_overlap(conn, study_id, Redrawn::New).await?;
    drawn.sort_unstable();
    for batch in drawn.chunks(10_000) {
        settle(conn, batch).await?;
    }
    Ok(())
}

/// Takes out of the queue items that have become check items, or for judges only. They have no rating, and nobody holds them.
pub async fn remove(conn: &mut PgConnection, items: &[ItemId]) -> Result<()> {
    sqlx::query!("delete from slots where item_id = any($1)", items as _).execute(conn).await?;
    Ok(())
}

/// The position that the queue has reached, from 0 to 1.
pub async fn front(conn: &mut PgConnection, study_id: StudyId) -> Result<f64> {
    let front = sqlx::query_scalar!("select min(position) from slots where study_id = $1 and open > 0", study_id.0);
    Ok(front.fetch_one(conn).await?.unwrap_or(0.0).min(0.999))
}

/// Brings these items' open slots, and their count of orders, into line with their counted ratings and live leases. Every
/// change to either, other than the queue's own lease and its submit, ends here.
///
/// A freed slot goes first to the item's oldest surplus rating. A lease that an item no longer
/// has room for is ended, so its rating will arrive as surplus.
pub async fn settle(conn: &mut PgConnection, items: &[ItemId]) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    // Each later statement starts after the locks are held, and so sees every lease.
    let items = lock(conn, items).await?;
    sqlx::query!(
        "update assignment set state = 'expired' where id = any (array(
           select id from assignment where state = 'leased' and id = any (array(
             select unnest(array(select id from (select * from assignment where item_id = r.item_id offset 0) held
                                 where state = 'leased' order by leased_at offset greatest(r.free + r.leased, 0)))
             from room_of($1) r where r.free < 0 and r.leased > 0))
           for no key update skip locked))",
        &items as _
    )
    .execute(&mut *conn)
    .await?;
    sqlx::query!(
        "update rating set surplus = false where id = any (array(
           select waiting.id from room_of($1) r, lateral (
             select id from consented_rating where item_id = r.item_id and left_out = 'surplus'
             order by created_at, id limit greatest(r.free, 0)) waiting
           where r.free > 0 and (select state <> 'closed' from study where id = r.study_id)))",
        &items as _
    )
    .execute(&mut *conn)
    .await?;
    sqlx::query!(
        "update slots s set open = greatest(r.free, 0), lead_of_a = r.lead_of_a,
                            returned = r.free > 0 and (s.returned or r.free > s.open)
         from room_of($1) r where r.item_id = s.item_id and (s.open, s.lead_of_a) <> (greatest(r.free, 0), r.lead_of_a)",
        &items as _
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Locks these items' slots, and returns the items that have any. Whoever changes an item's ratings before settling it
/// calls this first, so that slots are always locked before ratings.
pub async fn lock(conn: &mut PgConnection, items: &[ItemId]) -> Result<Vec<ItemId>> {
    let locked = sqlx::query_scalar!(
        r#"select item_id as "item_id: ItemId" from slots where item_id = any($1) order by item_id for update"#,
        items as _
    );
    Ok(locked.fetch_all(conn).await?)
}

/// How many of these items have more counted ratings than the study asks for.
pub async fn count_over(conn: &mut PgConnection, items: &[ItemId]) -> Result<u64> {
    let over = sqlx::query_scalar!(r#"select count(*) as "n!" from room_of($1) where free + leased < 0"#, items as _);
    Ok(over.fetch_one(conn).await?.unsigned_abs())
}

/// Settles every item, and starts each rater's search from the front again.
pub async fn settle_study(conn: &mut PgConnection, study_id: StudyId) -> Result<()> {
    places::rewind_all(conn, study_id).await?;
    let items = sqlx::query_scalar!(
        r#"select item_id as "item_id: ItemId" from slots where study_id = $1 order by item_id"#,
        study_id.0
    );
    let items = items.fetch_all(&mut *conn).await?;
    for batch in items.chunks(10_000) {
        settle(conn, batch).await?;
    }
    sqlx::query!("update slots set returned = false where study_id = $1 and open > 0 and returned", study_id.0)
        .execute(conn)
        .await?;
    Ok(())
}

/// Whether some item that this participant could take has an open slot.
pub async fn any_open_to(db: impl PgExecutor<'_>, study: &Study, participant: &Participant) -> Result<bool> {
    let open = sqlx::query_scalar!(
        r#"select exists (
             select from slots s where study_id = $1 and open > 0
               and not exists (select from barriers($2, s.dialogue_id, s.item_id, $3, $4) offset 0)) as "open!""#,
        study.id.0,
        participant.id.0,
        study.definition.once_per_dialogue,
        &participant.opt_outs
    );
    Ok(open.fetch_one(db).await?)
}
