//! Creating and changing studies.

use serde_json::Value;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::base::error::{Error, Result, invalid};
use crate::db::audit::{Actor, Event, Topic};
use crate::people::topics;
use crate::queue::slots;
use crate::study::{self, Definition, State, Study, StudyFile, consent_forms};

/// Creates a draft, run by the actor's account if there is one.
pub async fn create(db: &PgPool, actor: &Actor, definition: Definition) -> Result<Study> {
    let mut tx = db.begin().await?;
    let study = insert(&mut tx, actor, definition, None).await?;
    tx.commit().await?;
    Ok(study)
}

/// A copy shares its original's lineage, so whoever has seen the systems of one cannot rate in the other.
pub(super) async fn insert(
    conn: &mut PgConnection,
    actor: &Actor,
    mut definition: Definition,
    copy_of: Option<&Study>,
) -> Result<Study> {
    definition.validate()?;
    definition.seed.get_or_insert_with(rand::random);
    let slug = &definition.slug;
    let taken = format!("There is already a study `{slug}`. Choose another slug, or update that study.");
    let id = sqlx::query_scalar!(
        "insert into study (definition, lineage)
         values ($1, coalesce((select lineage from study where id = $2), gen_random_uuid())) returning id",
        Json(&definition) as _,
        copy_of.map(|original| original.id)
    );
    let id = id.fetch_one(&mut *conn).await.map_err(Error::on_constraint("study_slug_taken", taken))?;
    if let Some(account_id) = actor.account_id {
        sqlx::query!("insert into study_coordinator values ($1, $2)", id, account_id).execute(&mut *conn).await?;
    }
    store_instructions(conn, id, 1, &definition.instructions).await?;
    if let Some(consent) = &definition.consent {
        consent_forms::publish(conn, id, consent).await?;
    }
    let detail = copy_of
        .map_or("Created the study".into(), |original| format!("Created the study as a copy of {}", original.slug()));
    Event::new(Topic::Study, detail).study(slug).record(conn, actor).await?;
    study::find(conn, slug).await
}

/// Replaces the definition with a study file's.
pub async fn update_from_file(db: &PgPool, actor: &Actor, study: &Study, file: StudyFile) -> Result<Study> {
    let frozen = if questions_frozen(db, study).await? { &study.definition.questions[..] } else { &[] };
    let new = file.resolve(frozen)?;
    update(db, actor, study, |definition| {
        *definition = Definition { seed: new.seed.or(definition.seed), ..new };
        Ok(())
    })
    .await
}

/// Applies `change` to the current definition, under the study's lock.
pub async fn update(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    change: impl FnOnce(&mut Definition) -> Result<()>,
) -> Result<Study> {
    let mut tx = db.begin().await?;
    let old = study::lock(&mut tx, study.slug()).await?;
    let mut new = old.definition.0.clone();
    change(&mut new)?;
    new.validate()?;
    check_change(&mut tx, &old, &new).await?;
    let changed = changed_keys(&old.definition, &new);
    if changed.is_empty() {
        return Ok(old);
    }
    // The warning and the topics are on the instructions' page, so raters are shown a change to them too.
    let reworded = (&new.instructions, &new.content_warning, &new.topics)
        != (&old.definition.instructions, &old.definition.content_warning, &old.definition.topics);
    let version = old.instructions_version + i32::from(reworded);
    sqlx::query!(
        "update study set definition = $2, instructions_version = $3 where id = $1",
        old.id,
        Json(&new) as _,
        version
    )
    .execute(&mut *tx)
    .await?;
    if reworded {
        store_instructions(&mut tx, old.id, version, &new.instructions).await?;
        topics::carry_over(&mut tx, &old, &new.topics).await?;
    }
    if let Some(consent) = &new.consent {
        consent_forms::publish(&mut tx, old.id, consent).await?;
    }
    if new.ratings_per_item != old.definition.ratings_per_item {
        slots::settle_study(&mut tx, old.id).await?;
    }
    let detail = format!("Changed {}", changed.join(", "));
    Event::new(Topic::Study, detail).study(old.slug()).record(&mut tx, actor).await?;
    let study = study::find(&mut *tx, old.slug()).await?;
    tx.commit().await?;
    Ok(study)
}

async fn check_change(conn: &mut PgConnection, old: &Study, new: &Definition) -> Result<()> {
    if new.slug != old.slug() {
        invalid!("`slug` cannot change. Keep \"{}\", or create a new study.", old.slug());
    }
    if new.seed != old.definition.seed {
        invalid!("`seed` cannot change. Leave it out, or keep {}.", old.definition.seed.unwrap_or_default());
    }
    if new.consent.is_none() && old.consent_version.is_some() {
        invalid!("The consent text cannot be removed. Keep the `[consent]` section, or reword it.");
    }
    if old.state == State::Open {
        consent_forms::check_complete(new)?;
    }
    if new.questions != old.definition.questions {
        // Waits for submits under way, each of which holds its rater's row. One that waits here then finds the row
        // changed, and reads the questions again.
        slots::rewind_raters(conn, old.id).await?;
        if questions_frozen(&mut *conn, old).await? {
            invalid!(
                "The questions cannot change, because the study has ratings or verdicts. Keep them, or create a new study."
            );
        }
    }
    if new.task() != old.definition.task() && has_items(conn, old).await? {
        invalid!("The study has items, so it cannot change between pairs and single replies. Create a new study.");
    }
    Ok(())
}

/// The top-level keys that differ, with the values of those that are numbers or switches.
fn changed_keys(old: &Definition, new: &Definition) -> Vec<String> {
    let old = serde_json::json!(old);
    let new = serde_json::json!(new);
    let keys = [&old, &new].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
    let changed: std::collections::BTreeSet<&String> = keys.filter(|key| old[key] != new[key]).collect();
    let describe = |key: &String| match &new[key] {
        Value::Number(_) | Value::Bool(_) => format!("{key} to {}", new[key]),
        _ => key.clone(),
    };
    changed.into_iter().map(describe).collect()
}

async fn store_instructions(conn: &mut PgConnection, study_id: i64, version: i32, text: &str) -> Result<()> {
    sqlx::query!("insert into instructions values ($1, $2, $3)", study_id, version, text).execute(conn).await?;
    Ok(())
}

/// Questions freeze at the first rating or verdict.
pub async fn questions_frozen(db: impl PgExecutor<'_>, study: &Study) -> Result<bool> {
    let frozen = sqlx::query_scalar!(
        r#"select exists (select from rating where study_id = $1)
               or exists (select from verdict where study_id = $1) as "frozen!""#,
        study.id
    );
    Ok(frozen.fetch_one(db).await?)
}

async fn has_items(conn: &mut PgConnection, study: &Study) -> Result<bool> {
    let any = sqlx::query_scalar!(r#"select exists (select from item where study_id = $1) as "any!""#, study.id);
    Ok(any.fetch_one(conn).await?)
}

pub async fn set_state(db: &PgPool, actor: &Actor, study: &Study, state: State) -> Result<()> {
    let mut tx = db.begin().await?;
    let study = study::lock(&mut tx, study.slug()).await?;
    match (study.state, state) {
        (old, new) if old == new => return Ok(()),
        (_, State::Open) => {
            study.check_retained()?;
            consent_forms::check_complete(&study.definition)?;
            if !has_items(&mut tx, &study).await? {
                invalid!("The study has no items. Import some, then open it.");
            }
        }
        (State::Open, State::Paused) | (_, State::Closed) => {}
        (old, new) => invalid!("A study that is {old} cannot become {new}. Open it first."),
    }
    sqlx::query!(
        "update study set state = $2, closed_at = case when $2 = 'closed' then now() end where id = $1",
        study.id,
        state.as_str()
    )
    .execute(&mut *tx)
    .await?;
    if state == State::Closed {
        slots::release_study(&mut tx, study.id).await?;
    } else if study.state == State::Closed {
        slots::settle_study(&mut tx, study.id).await?;
    }
    let detail = format!("Changed the state from {} to {state}", study.state);
    Event::new(Topic::Study, detail).study(study.slug()).record(&mut tx, actor).await?;
    Ok(tx.commit().await?)
}

/// Deletes the study with all of its dialogues, ratings and consent records. Its audit events stay.
pub async fn delete(db: &PgPool, actor: &Actor, study: &Study) -> Result<()> {
    let mut tx = db.begin().await?;
    study::lock(&mut tx, study.slug()).await?;
    slots::rewind_raters(&mut tx, study.id).await?;
    // Items go first, taking their assignments and ratings along by index.
    sqlx::query!("delete from item where study_id = $1", study.id).execute(&mut *tx).await?;
    sqlx::query!("delete from participant where study_id = $1", study.id).execute(&mut *tx).await?;
    sqlx::query!("delete from study where id = $1", study.id).execute(&mut *tx).await?;
    Event::new(Topic::Study, "Deleted the study").study(study.slug()).record(&mut tx, actor).await?;
    Ok(tx.commit().await?)
}
