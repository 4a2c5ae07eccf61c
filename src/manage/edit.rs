//! Creating and changing studies.

use serde_json::Value;
use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::base::error::{Result, invalid};
use crate::db::audit::{Actor, Event, Topic};
use crate::people::{erasure, participants, topics};
use crate::queue::{leases, slots};
use crate::study::{self, Definition, State, Study, StudyFile, consent_forms, items, records};

/// Creates a draft, run by the actor's account if there is one.
pub async fn create(db: &PgPool, actor: &Actor, definition: Definition) -> Result<Study> {
    let mut tx = db.begin().await?;
    let study = insert(&mut tx, actor, definition, None).await?;
    tx.commit().await?;
    Ok(study)
}

/// Creates a draft within the caller's transaction, perhaps as a copy of another.
pub(super) async fn insert(
    conn: &mut PgConnection,
    actor: &Actor,
    mut definition: Definition,
    copy_of: Option<&Study>,
) -> Result<Study> {
    definition.validate()?;
    definition.seed.get_or_insert_with(rand::random);
    let study = records::insert(conn, &definition, actor.account_id, copy_of.map(|original| original.id)).await?;
    let detail = copy_of
        .map_or("Created the study".into(), |original| format!("Created the study as a copy of {}", original.slug()));
    Event::new(Topic::Study, detail).study(study.slug()).record(conn, actor).await?;
    Ok(study)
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
    let mut new = old.definition.clone();
    change(&mut new)?;
    new.validate()?;
    check_change(&mut tx, &old, &new).await?;
    let changed = changed_keys(&old.definition, &new);
    if changed.is_empty() {
        return Ok(old);
    }
    records::set_definition(&mut tx, &old, &new).await?;
    topics::carry_over(&mut tx, &old, &new.topics).await?;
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
        // A submit under way is waited for. One that waits here then finds the questions changed, and reads them again.
        participants::lock_all(conn, old.id).await?;
        if questions_frozen(&mut *conn, old).await? {
            invalid!(
                "The questions cannot change, because the study has ratings or verdicts. Keep them, or create a new study."
            );
        }
    }
    if new.task() != old.definition.task() && items::any_exist(conn, old.id).await? {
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

/// Whether the questions can no longer change, which is so from the first rating or verdict.
pub async fn questions_frozen(db: impl PgExecutor<'_>, study: &Study) -> Result<bool> {
    let frozen = sqlx::query_scalar!(
        r#"select exists (select from rating where study_id = $1)
               or exists (select from verdict where study_id = $1) as "frozen!""#,
        study.id.0
    );
    Ok(frozen.fetch_one(db).await?)
}

pub async fn set_state(db: &PgPool, actor: &Actor, study: &Study, state: State) -> Result<()> {
    let mut tx = db.begin().await?;
    let study = study::lock(&mut tx, study.slug()).await?;
    match (study.state, state) {
        (old, new) if old == new => return Ok(()),
        (_, State::Open) => {
            study.check_retained()?;
            consent_forms::check_complete(&study.definition)?;
            if !items::any_exist(&mut tx, study.id).await? {
                invalid!("The study has no items. Import some, then open it.");
            }
        }
        (State::Open, State::Paused) | (_, State::Closed) => {}
        (old, new) => invalid!("A study that is {old} cannot become {new}. Open it first."),
    }
    records::set_state(&mut tx, study.id, state).await?;
    if state == State::Closed {
        leases::release_study(&mut tx, study.id).await?;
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
    participants::lock_all(&mut tx, study.id).await?;
    // Items go first, taking their assignments and ratings along by index.
    items::delete_all(&mut tx, study.id).await?;
    erasure::delete_all(&mut tx, study.id).await?;
    records::delete(&mut tx, study.id).await?;
    Event::new(Topic::Study, "Deleted the study").study(study.slug()).record(&mut tx, actor).await?;
    Ok(tx.commit().await?)
}
