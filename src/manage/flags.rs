//! A coordinator's decision on an item that raters have flagged.

use sqlx::{PgConnection, PgPool};

use super::retire::retire_items;
use crate::base::error::{Result, invalid};
use crate::base::prose::quoted;
use crate::base::word_enum::word_enum;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, ItemId};
use crate::study::{self, Study, dialogues};
use crate::tasks::flags;
use crate::tasks::writing::follow;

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
    if let Some(writing) = study.definition.writing.as_ref().filter(|_| ruling != Ruling::Keep) {
        let rating = study::find(&mut *tx, &writing.rating_study).await?;
        retire_original(&mut tx, actor, &rating, item).await?;
        follow::commit(tx, study).await?;
        return Ok(format!(
            "The dialogue is retired, here and in {}, and is no longer shareable.",
            quoted(rating.slug())
        ));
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
    follow::commit(tx, study).await?;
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

/// Retires in the rating study the dialogue that a writer has flagged. The writing study then follows.
async fn retire_original(conn: &mut PgConnection, actor: &Actor, rating: &Study, dialogue: &str) -> Result<()> {
    let ids = Vec::from_iter(dialogues::ids_of(conn, rating.id, &[dialogue.to_owned()]).await?.into_values());
    let items = sqlx::query_scalar!(r#"select id as "id: ItemId" from item where dialogue_id = any($1)"#, &ids as _);
    let items = items.fetch_all(&mut *conn).await?;
    if !dialogues::set_retired(conn, &ids, true).await?.is_empty() {
        let detail = format!("Retired the dialogue {}, which a writer had flagged", quoted(dialogue));
        Event::new(Topic::Study, detail).study(rating.slug()).record(conn, actor).await?;
    }
    dialogues::make_unshareable(conn, &ids).await?;
    retire_items(conn, rating, &items).await?;
    Ok(())
}
