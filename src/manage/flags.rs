//! A coordinator's decision on an item that raters have flagged.

use sqlx::PgPool;

use super::retire::retire_items;
use crate::base::error::{Result, invalid};
use crate::base::prose::quoted;
use crate::base::word_enum::word_enum;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, ItemId};
use crate::study::{self, Study, dialogues};
use crate::tasks::flags;

word_enum!(Ruling { Keep = "keep", Retire = "retire", RetireDialogue = "retire_dialogue" });

/// Returns what to tell the user.
pub async fn decide(db: &PgPool, actor: &Actor, study: &Study, item: &str, ruling: Ruling) -> Result<String> {
    let (mut tx, _) = study::begin(db, study).await?;
    let found = sqlx::query!(
        r#"select id as "id: ItemId", dialogue_id as "dialogue_id: DialogueId", retired_at is not null as "retired!",
                  array(select id from item where dialogue_id = i.dialogue_id) as "of_dialogue!: Vec<ItemId>"
           from item i where study_id = $1 and name = $2"#,
        study.id.0,
        item
    );
    let Some(found) = found.fetch_optional(&mut *tx).await? else {
        invalid!("The study has no item {}. Reload the page.", quoted(item));
    };
    if ruling == Ruling::Keep && found.retired {
        flags::mark_handled(&mut tx, &[found.id]).await?;
        tx.commit().await?;
        return Ok("The item was retired before this, and stays retired.".into());
    }
    let changed = match ruling {
        Ruling::Keep => flags::mark_handled(&mut tx, &[found.id]).await?,
        Ruling::Retire => retire_items(&mut tx, study, &[found.id]).await?,
        Ruling::RetireDialogue => {
            dialogues::set_retired(&mut tx, &[found.dialogue_id], true).await?;
            dialogues::make_unshareable(&mut tx, &[found.dialogue_id]).await?;
            retire_items(&mut tx, study, &found.of_dialogue).await?
        }
    };
    if changed > 0 {
        let detail = format!("Decided on the flagged item {}: {ruling}", quoted(item));
        Event::new(Topic::Study, detail).study(study.slug()).record(&mut tx, actor).await?;
    }
    let unshareable = flags::dialogues_with_personal_data(&mut tx, &[found.id]).await?;
    tx.commit().await?;
    Ok(match ruling {
        Ruling::Keep => "The item is kept.",
        Ruling::Retire if unshareable.is_empty() => {
            "The item is retired. Nobody is given it, and its ratings leave the report."
        }
        Ruling::Retire => {
            "The item is retired. Nobody is given it, and its ratings leave the report. \
             It was flagged for personal data, so its dialogue is no longer shareable."
        }
        Ruling::RetireDialogue => "Every item of the dialogue is retired.",
    }
    .into())
}
