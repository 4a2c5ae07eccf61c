//! Creating a study, changing its state, and deleting it.

use sqlx::{PgConnection, PgPool};

use crate::base::error::{Result, invalid};
use crate::db::audit::{Actor, Event, Topic};
use crate::people::{erasure, participants, pools};
use crate::queue::{leases, slots};
use crate::study::{self, Definition, Excluding, State, Study, consent_forms, items, records};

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

pub async fn set_state(db: &PgPool, actor: &Actor, study: &Study, state: State) -> Result<()> {
    let (mut tx, study) = study::begin(db, study).await?;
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
        pools::enrol_newcomers(&mut tx, actor, &study).await?;
        slots::settle_study(&mut tx, study.id).await?;
    }
    let detail = format!("Changed the state from {} to {state}", study.state);
    Event::new(Topic::Study, detail).study(study.slug()).record(&mut tx, actor).await?;
    Ok(tx.commit().await?)
}

/// Deletes the study with all of its dialogues, ratings and consent records. Its audit events stay.
pub async fn delete(db: &PgPool, actor: &Actor, study: &Study) -> Result<()> {
    let (mut tx, _) = study::begin_excluding(db, study, Excluding::ChangesAndImports).await?;
    participants::lock_all(&mut tx, study.id).await?;
    // Items go first, taking their assignments and ratings along by index.
    items::delete_all(&mut tx, study.id).await?;
    erasure::delete_all(&mut tx, study.id).await?;
    records::delete(&mut tx, study.id).await?;
    Event::new(Topic::Study, "Deleted the study").study(study.slug()).record(&mut tx, actor).await?;
    Ok(tx.commit().await?)
}
