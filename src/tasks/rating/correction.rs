//! Correcting one's last rating. The earlier version is kept, and not counted.

use sqlx::types::Json;
use sqlx::{PgExecutor, PgPool};
use uuid::Uuid;

use super::form::{self, Marked};
use super::submit::{self, Submitted};
use super::view::{self, BlindItem};
use crate::base::error::{Error, Refusal, Result};
use crate::base::fields::Fields;
use crate::people::participants::Participant;
use crate::queue::slots;
use crate::study::{Answers, Criterion, Side, State, Study};
use crate::tasks::flags;

fn too_late() -> Error {
    Refusal::Invalid.saying("cannot-correct")
}

pub fn is_allowed(study: &Study, rater: &Participant) -> bool {
    let taking_part = rater.withdrawal.is_none() && rater.declined_version.is_none() && rater.outcome.is_none();
    study.state == State::Open && taking_part && !rater.stopped && !rater.paused && rater.items_done > 0
}

/// The assignment of the last rating, and the form as it was sent.
async fn last(db: impl PgExecutor<'_>, study: &Study, rater: &Participant) -> Result<(Uuid, Fields)> {
    let row = sqlx::query!(
        r#"select r.assignment_id as "assignment!", r.answers as "answers: Json<Answers>", r.shown_first as "shown_first: Side",
                  d.checklist as "checklist: Json<Vec<Criterion>>"
           from (select * from rating where participant_id = $1 and not superseded order by id desc limit 1) r
           join item i on i.id = r.item_id join dialogue d on d.id = i.dialogue_id
           where i.role not in ('practice', 'qualification') and i.retired_at is null and r.assignment_id is not null"#,
        rater.id
    );
    let row = row.fetch_optional(db).await?.filter(|_| is_allowed(study, rater)).ok_or_else(too_late)?;
    Ok((
        row.assignment,
        form::fields_of(&study.definition, &row.answers, row.shown_first.unwrap_or(Side::A), &row.checklist),
    ))
}

/// The item that was rated last, with the answers given.
pub async fn reopen(db: &PgPool, study: &Study, rater: &Participant) -> Result<(BlindItem, Fields)> {
    let (assignment, given) = last(db, study, rater).await?;
    Ok((view::assigned(db, study, rater, assignment).await?.ok_or_else(too_late)?, given))
}

pub async fn correct(
    db: &PgPool,
    study: &Study,
    rater: &Participant,
    assignment: Uuid,
    fields: &Fields,
) -> Result<Submitted> {
    let mut tx = db.begin().await?;
    let held = submit::hold(&mut tx, study, rater, assignment, fields).await?;
    if last(&mut *tx, study, &held.rater).await?.0 != assignment || held.study_state != State::Open {
        return Err(too_late());
    }
    let Marked { answers, correct } = match held.sent {
        Ok(sent) => sent,
        Err(faults) => return submit::refuse(&mut tx, study, rater, assignment, faults).await,
    };
    if held.earlier.as_ref() != Some(&answers) {
        slots::lock(&mut tx, &[held.item_id]).await?;
        sqlx::query!(
            "with old as (update rating set superseded = true where participant_id = $1 and item_id = $2 and not superseded returning *)
             insert into rating (study_id, item_id, participant_id, consent_id, assignment_id, version, surplus, shown_first,
                                 answers, seconds, correct, instructions_version, after_end)
             select study_id, item_id, participant_id, $3, assignment_id, version + 1, surplus, shown_first,
                    $4, seconds, $5, instructions_version, after_end from old",
            rater.id,
            held.item_id,
            held.consent_id,
            Json(&answers) as _,
            correct
        )
        .execute(&mut *tx)
        .await?;
    }
    flags::raise(&mut tx, &held.rater, held.item_id, fields).await?;
    tx.commit().await?;
    Ok(Submitted::Stored)
}
