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

pub async fn decide(db: &PgPool, actor: &Actor, study: &Study, item: &str, ruling: Ruling) -> Result<()> {
    let mut tx = db.begin().await?;
    study::lock(&mut tx, study.slug()).await?;
    let found = sqlx::query!(
        r#"select id as "id: ItemId", dialogue_id as "dialogue_id: DialogueId",
                  array(select id from item where dialogue_id = i.dialogue_id) as "of_dialogue!: Vec<ItemId>"
           from item i where study_id = $1 and name = $2"#,
        study.id.0,
        item
    );
    let Some(found) = found.fetch_optional(&mut *tx).await? else {
        invalid!("The study has no item {}. Reload the page.", quoted(item));
    };
    let changed = match ruling {
        Ruling::Keep => flags::mark_handled(&mut tx, &[found.id]).await?,
        Ruling::Retire => retire_items(&mut tx, study, &[found.id]).await?,
        Ruling::RetireDialogue => {
            dialogues::retire(&mut tx, &[found.dialogue_id]).await?;
            retire_items(&mut tx, study, &found.of_dialogue).await?
        }
    };
    if changed > 0 {
        let detail = format!("Decided on the flagged item {}: {ruling}", quoted(item));
        Event::new(Topic::Study, detail).study(study.slug()).record(&mut tx, actor).await?;
    }
    Ok(tx.commit().await?)
}
