//! Storing a rating, and skipping an item.

use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::form::{self, Faults};
use super::participants::{self, Participant};
use super::view::{self, BlindItem};
use super::{queue, slots, step};
use crate::corpus::Criterion;
use crate::error::{Error, Result};
use crate::fields::Fields;
use crate::studies::{Definition, Side, State, Study};

/// An item left open over lunch adds no more than this to a rater's active time.
const MOST_ACTIVE_SECONDS: f64 = 600.0;

pub enum Submitted {
    /// Committed, now or by an earlier copy of the same submit.
    Stored,
    Refused(BlindItem, Faults),
}

fn not_yours() -> Error {
    Error::NotFound("This form is not for one of your items. Go back to the study for your next one.".into())
}

pub async fn rate(
    db: &PgPool,
    study: &Study,
    rater: &Participant,
    assignment: Uuid,
    fields: &Fields,
) -> Result<Submitted> {
    let mut tx = db.begin().await?;
    let rater = participants::lock(&mut tx, rater.id).await?;
    let in_force = rater.withdrawal.is_none() && rater.declined_version.is_none();
    let Some(consent_id) = rater.consent_id.filter(|_| in_force) else {
        return Err(Error::Forbidden(
            "You have not agreed to take part, or have withdrawn, so these answers were not stored.".into(),
        ));
    };
    // The questions are read under the rater's lock, which a change to them waits for.
    let held = sqlx::query!(
        r#"select a.item_id, a.shown_first as "shown_first: Side", a.state = 'leased' as "live!",
                  d.checklist as "checklist: Json<Vec<Criterion>>", s.definition as "definition: Json<Definition>",
                  s.state as "study_state: State",
                  exists (select from rating where participant_id = $1 and item_id = a.item_id and not superseded) as "rated!"
           from assignment a join dialogue d on d.id = a.dialogue_id join study s on s.id = d.study_id
           where a.id = $2 and a.participant_id = $1 for no key update of a"#,
        rater.id,
        assignment
    );
    let held = held.fetch_optional(&mut *tx).await?.ok_or_else(not_yours)?;
    if held.rated {
        return Ok(Submitted::Stored);
    }
    let answers = match form::read(&held.definition, fields, held.shown_first, &held.checklist) {
        Ok(answers) => answers,
        Err(faults) => {
            let item = view::assigned(&mut *tx, &rater, assignment).await?.ok_or_else(not_yours)?;
            return Ok(Submitted::Refused(item, faults));
        }
    };
    // A late rating goes in as surplus, and `settle` gives it a slot if one is free.
    let late = !held.live || held.study_state == State::Closed;
    if late {
        end_other_assignments(&mut tx, &rater, held.item_id).await?;
    }
    sqlx::query!(
        "with done as (
           update assignment set state = 'rated' where id = $1
           returning *, extract(epoch from now() - leased_at)::float8 as seconds),
         credited as (
           update participant set items_rated = items_rated + 1, active_seconds = active_seconds + least(seconds, $6)
           from done where participant.id = done.participant_id)
         insert into rating (study_id, item_id, participant_id, consent_id, assignment_id, surplus, shown_first,
                             answers, seconds, instructions_version)
         select $2, item_id, participant_id, $3, id, $4, case when $7 then shown_first end, $5, seconds, instructions_version
         from done",
        assignment,
        study.id,
        consent_id,
        late,
        Json(&answers) as _,
        MOST_ACTIVE_SECONDS,
        held.definition.rates_pairs()
    )
    .execute(&mut *tx)
    .await?;
    if late {
        slots::settle(&mut tx, &[held.item_id]).await?;
    } else if step::obstacle(study, &rater).is_none() {
        // Leasing here keeps a cycle to one commit.
        queue::lease(&mut tx, study, &rater).await?;
    }
    tx.commit().await?;
    Ok(Submitted::Stored)
}

/// The rater may have been given the item again since this assignment ended.
async fn end_other_assignments(conn: &mut PgConnection, rater: &Participant, item_id: i64) -> Result<()> {
    sqlx::query!(
        "update assignment set state = 'expired' where participant_id = $1 and item_id = $2 and state <> 'expired'",
        rater.id,
        item_id
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Gives the item back, for good as far as this rater is concerned. It is not held against them.
pub async fn skip(db: &PgPool, rater: &Participant, assignment: Uuid) -> Result<()> {
    let mut tx = db.begin().await?;
    participants::lock(&mut tx, rater.id).await?;
    let held = sqlx::query!(
        r#"select item_id, exists (
             select from assignment o where o.participant_id = $1 and o.item_id = a.item_id
                and o.state in ('rated', 'skipped')) as "finished!"
           from assignment a where participant_id = $1 and id = $2"#,
        rater.id,
        assignment
    );
    let held = held.fetch_optional(&mut *tx).await?.ok_or_else(not_yours)?;
    if held.finished {
        return Ok(());
    }
    end_other_assignments(&mut tx, rater, held.item_id).await?;
    sqlx::query!(
        "with recount as (update participant set items_expected = items_expected - 1 where id = $2)
         update assignment set state = 'skipped' where id = $1",
        assignment,
        rater.id
    )
    .execute(&mut *tx)
    .await?;
    slots::settle(&mut tx, &[held.item_id]).await?;
    Ok(tx.commit().await?)
}
