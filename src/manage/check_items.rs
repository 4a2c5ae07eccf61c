//! Making an item a practice, qualification, gold or attention item, or an ordinary one again.

use sqlx::PgPool;

use super::retire::retire_items;
use crate::base::error::{Result, invalid};
use crate::base::prose::{count, quoted};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, ItemId};
use crate::people::participants;
use crate::queue::{assignments, slots};
use crate::study::items::{self, Purpose};
use crate::study::whole::{self, WholeDialogue, WholeItem};
use crate::study::{self, ItemRole, Study};
use crate::tasks::writing::follow;

/// Why the item's role and answers cannot change, if they cannot.
pub fn why_fixed(dialogue: &WholeDialogue, item: &WholeItem) -> Option<&'static str> {
    if item.retired || dialogue.turns.is_empty() {
        Some("The item is retired, or its text is gone. Restore it first.")
    } else if item.ratings > 0 {
        Some("The item has ratings, so its role and its expected answers are fixed. Choose another item.")
    } else if item.is_leased {
        Some("A rater has this item open. Choose another, or pause the study and wait for the lease to end.")
    } else {
        None
    }
}

/// The live items that cannot stay beside this one if it is for practice, since its feedback gives their dialogue away.
pub fn displaced_by_practice<'a>(dialogue: &'a WholeDialogue, item: &WholeItem) -> Vec<&'a WholeItem> {
    dialogue
        .items
        .iter()
        .filter(|other| other.id != item.id && !other.retired && other.role != ItemRole::Practice)
        .collect()
}

/// Differs whenever the item's role, expected answers or feedback do.
pub fn fingerprint(item: &WholeItem) -> String {
    serde_json::json!([item.role, item.expected, item.feedback]).to_string()
}

/// Gives the item its purpose. `seen` is the [`fingerprint`] that the form was opened on. Returns what to tell the user.
pub async fn set(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    (dialogue, id): (DialogueId, ItemId),
    seen: &str,
    purpose: Purpose,
) -> Result<String> {
    let (mut tx, study) = study::begin(db, study).await?;
    participants::lock_all(&mut tx, study.id).await?;
    let dialogue = whole::find(&mut *tx, &study, dialogue).await?;
    let item = dialogue.item(id)?;
    if (Purpose { role: item.role, expected: item.expected.clone(), feedback: item.feedback.clone() }) == purpose {
        return Ok("The item was so already.".into());
    }
    if let Some(why) = why_fixed(&dialogue, item) {
        invalid!("{why}");
    }
    if seen != fingerprint(item) {
        invalid!(
            "Someone has changed this item since you opened the page, and its role is now `{}`. Save again to replace that.",
            item.role
        );
    }
    let displaced = check(&dialogue, item, &purpose)?;
    items::set_purpose(&mut tx, id, &purpose).await?;
    assignments::delete_expired(&mut tx, &[id]).await?;
    retire_items(&mut tx, &study, &displaced).await?;
    if purpose.role == ItemRole::Study {
        slots::admit(&mut tx, study.id, &[id]).await?;
    } else {
        slots::remove(&mut tx, &[id]).await?;
    }
    let mut detail = format!("Gave the item {} the role `{}`.", quoted(&item.name), purpose.role);
    if !displaced.is_empty() {
        detail += &format!(" Retired its dialogue's {}.", count(displaced.len(), "other item"));
    }
    let retired = dialogue.items.iter().filter(|other| other.retired).count();
    if item.role == ItemRole::Practice && purpose.role != ItemRole::Practice && retired > 0 {
        detail += &format!(" Still retired, until you restore them: its dialogue's {}.", count(retired, "other item"));
    }
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    follow::commit(tx, &study).await?;
    Ok(detail)
}

/// Refuses a purpose that the item cannot have, and returns the items that it displaces.
fn check(dialogue: &WholeDialogue, item: &WholeItem, purpose: &Purpose) -> Result<Vec<ItemId>> {
    if purpose.role == ItemRole::Practice {
        let displaced = displaced_by_practice(dialogue, item);
        if displaced.iter().any(|other| other.ratings > 0) {
            invalid!(
                "Other items of this dialogue have ratings, and a practice item would retire them. Choose another dialogue."
            );
        }
        return Ok(displaced.iter().map(|other| other.id).collect());
    }
    if purpose.role != ItemRole::Study && purpose.expected.is_none() {
        invalid!("The role `{}` needs an expected answer. Answer at least one question.", purpose.role);
    }
    if dialogue.items.iter().any(|other| other.id != item.id && !other.retired && other.role == ItemRole::Practice) {
        invalid!("The dialogue has another practice item, whose feedback would give this one away. Retire that first.");
    }
    Ok(Vec::new())
}
