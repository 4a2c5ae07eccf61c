//! Purging text.

use sqlx::PgPool;

use super::retire::retire_items;
use crate::base::error::{Error, Result};
use crate::base::prose::{count, quoted};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, ReplyId};
use crate::import::uploads;
use crate::models::verdicts;
use crate::people::participants;
use crate::study::{self, Study, dialogues, items, replies};
use crate::tasks::{flags, rating};

/// Destroys the text of a dialogue or of one of its replies, and all that was written about it.
/// Its items are retired, and their number is returned.
pub async fn purge(db: &PgPool, actor: &Actor, study: &Study, dialogue: &str, reply: Option<&str>) -> Result<usize> {
    let mut tx = db.begin().await?;
    study::lock(&mut tx, study.slug()).await?;
    let found = sqlx::query!(
        r#"select d.id as "id: DialogueId",
                  array(select id from reply where dialogue_id = d.id and name = coalesce($3, name)) as "replies!: Vec<ReplyId>"
           from dialogue d where study_id = $1 and name = $2"#,
        study.id.0,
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
    participants::lock_all(&mut tx, study.id).await?;
    replies::purge(&mut tx, &found.replies).await?;
    if reply.is_none() {
        dialogues::purge(&mut tx, found.id).await?;
    }
    let items = items::purge(&mut tx, found.id, &found.replies).await?;
    rating::records::purge_words(&mut tx, &items).await?;
    flags::purge_notes(&mut tx, &items).await?;
    verdicts::purge_words(&mut tx, &items).await?;
    retire_items(&mut tx, study, &items).await?;
    uploads::discard_all(&mut tx, study.id).await?;
    let detail = format!("Purged {what}, and retired {}", count(items.len(), "item"));
    Event::new(Topic::Study, detail).study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(items.len())
}
