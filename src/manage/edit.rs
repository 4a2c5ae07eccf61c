//! Creating a study, changing its state, and deleting it.

use sqlx::{PgConnection, PgPool};

use super::purge;
use crate::base::error::{Result, invalid};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::ParticipantId;
use crate::people::{erasure, participants, pools};
use crate::queue::{leases, slots};
use crate::study::{self, Definition, Excluding, State, Study, consent_forms, hiding, items, records, team, writing};
use crate::tasks::writing::follow;

/// Creates a draft, run by the actor's account if there is one.
pub async fn create(db: &PgPool, actor: &Actor, definition: Definition) -> Result<Study> {
    let (mut tx, origin) = match &definition.writing {
        None => (db.begin().await?, None),
        Some(writing) => {
            let rating = team::study_of(db, actor, &writing.rating_study).await?;
            study::begin(db, &rating).await.map(|(tx, rating)| (tx, Some(rating)))?
        }
    };
    let study = insert(&mut tx, actor, definition, origin.as_ref()).await?;
    tx.commit().await?;
    Ok(study)
}

/// Creates a draft within the caller's transaction, perhaps as a copy of another or as its writing study.
pub(super) async fn insert(
    conn: &mut PgConnection,
    actor: &Actor,
    mut definition: Definition,
    origin: Option<&Study>,
) -> Result<Study> {
    definition.validate()?;
    definition.seed.get_or_insert_with(rand::random);
    let detail = match (origin, &definition.writing) {
        (None, _) => "Created the study".into(),
        (Some(original), None) => format!("Created the study as a copy of {}", original.slug()),
        (Some(rating), Some(writing)) => {
            rating.check_rates()?;
            writing.check_system(conn, rating).await?;
            format!("Created the study, to write replies for {}", rating.slug())
        }
    };
    let study = records::insert(conn, &definition, actor.account_id, origin.map(|origin| origin.id)).await?;
    Event::new(Topic::Study, detail).study(study.slug()).record(conn, actor).await?;
    hiding::note_change(conn, actor, false, &study).await?;
    follow::update(conn, &study).await?;
    study::find(conn, study.slug()).await
}

pub async fn set_state(db: &PgPool, actor: &Actor, study: &Study, state: State) -> Result<()> {
    let (mut tx, study) = study::begin(db, study).await?;
    match (study.state, state) {
        (old, new) if old == new => return Ok(()),
        (_, State::Open) => {
            study.check_retained()?;
            consent_forms::check_complete(&study.definition)?;
            if !items::any_exist(&mut tx, study.id).await? {
                match &study.definition.writing {
                    None => invalid!("The study has no items. Import some, then open it."),
                    Some(writing) => invalid!(
                        "There is nothing to write for. Import dialogues into `{}` first.",
                        writing.rating_study
                    ),
                }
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
    hiding::note_change(&mut tx, actor, study.hides_scores(), &Study { state, ..study }).await?;
    Ok(tx.commit().await?)
}

/// Deletes the study with all of its dialogues, ratings and consent records. Its audit events stay. A writing study's
/// replies are purged wherever they went, as nothing would be left of their writers' consent.
pub async fn delete(db: &PgPool, actor: &Actor, study: &Study) -> Result<()> {
    let (mut tx, _) = study::begin_excluding(db, study, Excluding::ChangesAndImports).await?;
    if let Some(own) = writing::studies_for(&mut *tx, study.id).await?.first() {
        invalid!("The writing study `{}` collects replies for this one. Delete that first.", own.slug());
    }
    if study.definition.task().is_writing() {
        study::lock_lineage(&mut tx, study).await?;
        let writers =
            sqlx::query_scalar!(r#"select id as "id: ParticipantId" from participant where study_id = $1"#, study.id.0);
        let writers = writers.fetch_all(&mut *tx).await?;
        purge::by_authors(&mut tx, actor, &writers).await?;
    }
    participants::lock_all(&mut tx, study.id).await?;
    // Items go first, taking their assignments and ratings along by index.
    items::delete_all(&mut tx, study.id).await?;
    erasure::delete_all(&mut tx, study.id).await?;
    records::delete(&mut tx, study.id).await?;
    Event::new(Topic::Study, "Deleted the study").study(study.slug()).record(&mut tx, actor).await?;
    Ok(tx.commit().await?)
}
