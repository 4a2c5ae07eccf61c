//! Retiring items, and purging text.

use sqlx::{PgConnection, PgPool};

use crate::base::error::{Error, Result};
use crate::base::prose::{count, quoted};
use crate::db::audit::{Actor, Event, Topic};
use crate::queue::slots;
use crate::study::{self, Study};

/// Takes items out of the queue and the report. Their ratings are kept. Returns how many were live.
pub async fn retire(conn: &mut PgConnection, items: &[i64]) -> Result<u64> {
    let retired = sqlx::query!("update item set retired_at = now() where id = any($1) and retired_at is null", items);
    let retired = retired.execute(&mut *conn).await?.rows_affected();
    // `settle` ends the leases of items that have slots. This is for the others too.
    sqlx::query!(
        "with handled as (update flag set handled = true where item_id = any($1))
         update assignment set state = 'expired' where id in (
           select id from assignment where item_id = any($1) and state = 'leased' for no key update skip locked)",
        items
    )
    .execute(&mut *conn)
    .await?;
    slots::settle(conn, items).await?;
    Ok(retired)
}

/// Marks replies and whole dialogues, so that items which are made of them later are retired too.
/// A retired dialogue is no longer shareable.
pub async fn retire_text(conn: &mut PgConnection, dialogues: &[i64], replies: &[i64]) -> Result<()> {
    sqlx::query!(
        "with replies as (update reply set retired = true where id = any($2))
         update dialogue set retired = true, shareable = false where id = any($1)",
        dialogues,
        replies
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Destroys the text of a dialogue or of one of its replies, and all that was written about it.
/// Its items are retired, and their number is returned.
pub async fn purge(db: &PgPool, actor: &Actor, study: &Study, dialogue: &str, reply: Option<&str>) -> Result<usize> {
    let mut tx = db.begin().await?;
    study::lock(&mut tx, study.slug()).await?;
    let found = sqlx::query!(
        r#"select d.id, array(select id from reply where dialogue_id = d.id and name = coalesce($3, name)) as "replies!"
           from dialogue d where study_id = $1 and name = $2"#,
        study.id,
        dialogue,
        reply
    );
    let what = match reply {
        Some(reply) => format!("reply {} of dialogue {}", quoted(reply), quoted(dialogue)),
        None => format!("dialogue {}", quoted(dialogue)),
    };
    let found = found.fetch_optional(&mut *tx).await?.filter(|found| reply.is_none() || !found.replies.is_empty());
    let found =
        found.ok_or_else(|| Error::NotFound(format!("The study has no {what}. Use the ids of its items file.")))?;
    // Waits for submits under way, whose words would otherwise arrive just after the purge.
    slots::rewind_raters(&mut tx, study.id).await?;
    let items = sqlx::query_scalar!(
        "with replies as (update reply set text = '', purged = true where id = any($2)),
              turns as (update dialogue set turns = '[]', checklist = (
                          select coalesce(jsonb_agg(criterion || '{\"text\": \"\"}'), '[]')
                          from jsonb_array_elements(checklist) criterion)
                        where id = $1 and $3)
         update item set purged = true, feedback = null, expected = without_words(expected)
         where dialogue_id = $1 and (reply_a = any($2) or reply_b = any($2)) returning id",
        found.id,
        &found.replies,
        reply.is_none()
    );
    let items = items.fetch_all(&mut *tx).await?;
    sqlx::query!(
        "with ratings as (update rating set answers = without_words(answers) where item_id = any($1)),
              flags as (update flag set note = '' where item_id = any($1))
         update verdict set answers = without_words(answers) where item_id = any($1)",
        &items
    )
    .execute(&mut *tx)
    .await?;
    retire(&mut tx, &items).await?;
    crate::import::uploads::discard_all(&mut tx, study.id).await?;
    let detail = format!("Purged {what}, and retired {}", count(items.len(), "item"));
    Event::new(Topic::Study, detail).study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(items.len())
}
