//! Open slots: how many more ratings the queue may hand out for each item.

use sqlx::{PgConnection, PgPool};

use crate::base::error::Result;

/// Gives new items their places, at random among the slots that are still open.
pub async fn open_for(conn: &mut PgConnection, study_id: i64, items: &[i64], front: f64) -> Result<()> {
    sqlx::query!(
        "insert into slots (item_id, study_id, dialogue_id, position, open)
         select i.id, s.id, i.dialogue_id, $3 + (1 - $3::float8) * random(), s.ratings_per_item
         from item i join dialogue d on d.id = i.dialogue_id, study s
         where i.id = any($2) and s.id = $1 and d.turns <> '[]'
           and i.role = 'study' and not i.judges_only and i.retired_at is null",
        study_id,
        items,
        front
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// The position that the queue has reached, from 0 to 1.
pub async fn front(conn: &mut PgConnection, study_id: i64) -> Result<f64> {
    let front = sqlx::query_scalar!("select min(position) from slots where study_id = $1 and open > 0", study_id);
    Ok(front.fetch_one(conn).await?.unwrap_or(0.0).min(0.999))
}

/// Brings these items' open slots, and their count of orders, into line with their counted ratings and live leases. Every
/// change to either, other than the queue's own lease and its submit, ends here.
///
/// A freed slot goes first to the item's oldest surplus rating. A lease that an item no longer
/// has room for is ended, so its rating will arrive as surplus.
pub async fn settle(conn: &mut PgConnection, items: &[i64]) -> Result<()> {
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
        &items
    )
    .execute(&mut *conn)
    .await?;
    sqlx::query!(
        "update rating set surplus = false where id = any (array(
           select waiting.id from room_of($1) r, lateral (
             select id from consented_rating where item_id = r.item_id and left_out = 'surplus'
             order by created_at, id limit greatest(r.free, 0)) waiting
           where r.free > 0 and (select state <> 'closed' from study where id = r.study_id)))",
        &items
    )
    .execute(&mut *conn)
    .await?;
    sqlx::query!(
        "update slots s set open = greatest(r.free, 0), lead_of_a = r.lead_of_a,
                            returned = r.free > 0 and (s.returned or r.free > s.open)
         from room_of($1) r where r.item_id = s.item_id and (s.open, s.lead_of_a) <> (greatest(r.free, 0), r.lead_of_a)",
        &items
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// For whoever changes an item's ratings before settling it, so that slots are always locked before ratings.
/// Returns the items that have slots.
pub async fn lock(conn: &mut PgConnection, items: &[i64]) -> Result<Vec<i64>> {
    let locked =
        sqlx::query_scalar!("select item_id from slots where item_id = any($1) order by item_id for update", items);
    Ok(locked.fetch_all(conn).await?)
}

/// Settles every item, and starts each rater's search from the front again.
pub async fn settle_study(conn: &mut PgConnection, study_id: i64) -> Result<()> {
    rewind_raters(conn, study_id).await?;
    let items = sqlx::query_scalar!("select item_id from slots where study_id = $1 order by item_id", study_id);
    let items = items.fetch_all(&mut *conn).await?;
    for batch in items.chunks(10_000) {
        settle(conn, batch).await?;
    }
    sqlx::query!("update slots set returned = false where study_id = $1 and open > 0 and returned", study_id)
        .execute(conn)
        .await?;
    Ok(())
}

/// For when slots may have opened anywhere in the queue. It also waits for submits under way, and ends every seat.
pub async fn rewind_raters(conn: &mut PgConnection, study_id: i64) -> Result<()> {
    sqlx::query!(
        "update participant set queue_position = 0, items_expected_at = null
         where id in (select id from participant where study_id = $1 order by id for no key update)",
        study_id
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Rewinds only those raters to whom an import's items make a difference, since each then waits for its commit.
/// The items were placed from `front` on.
pub async fn announce(conn: &mut PgConnection, study_id: i64, import_id: i64, front: f64) -> Result<()> {
    sqlx::query!(
        "update participant set queue_position = least(queue_position, $3), items_expected_at = null
         where id in (
           select id from participant where study_id = $1 and (queue_position > $3 or items_expected is not null or exists (
             select from item where study_id = $1 and role <> 'study' and retired_at is null and import_id = $2))
           order by id for no key update)",
        study_id,
        import_id,
        front
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Ends the rater's lease, if they hold one.
pub async fn release_rater(conn: &mut PgConnection, participant_id: i64) -> Result<()> {
    let ended = sqlx::query_scalar!(
        "update assignment set state = 'expired' where participant_id = $1 and state = 'leased' returning item_id",
        participant_id
    );
    let items = ended.fetch_all(&mut *conn).await?;
    settle(conn, &items).await
}

/// Ends every lease in the study.
pub async fn release_study(conn: &mut PgConnection, study_id: i64) -> Result<()> {
    rewind_raters(conn, study_id).await?;
    let ended = sqlx::query_scalar!(
        "update assignment a set state = 'expired' from participant p
         where p.id = a.participant_id and p.study_id = $1 and a.state = 'leased' returning a.item_id",
        study_id
    );
    let items = ended.fetch_all(&mut *conn).await?;
    settle(conn, &items).await
}

/// Takes back the leases that have run out, or whose raters were stopped. Returns whether there were any.
pub async fn reclaim_expired(db: &PgPool) -> Result<bool> {
    let mut tx = db.begin().await?;
    let ended = sqlx::query_scalar!(
        "update assignment set state = 'expired' where id in (
           select a.id from assignment a join participant p on p.id = a.participant_id
           where a.state = 'leased' and (a.expires_at <= now() or p.removed)
           for no key update of a skip locked)
         returning item_id"
    );
    let items = ended.fetch_all(&mut *tx).await?;
    settle(&mut tx, &items).await?;
    tx.commit().await?;
    Ok(!items.is_empty())
}
