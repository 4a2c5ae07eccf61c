//! Correcting one's last rating, or one's last reply until it is reviewed. The earlier version is kept, and not counted.

use sqlx::{PgConnection, PgPool};

use super::form::Faults;
use super::submit;
use super::view::BlindItem;
use super::{form, records};
use crate::base::error::{Error, Refusal, Result};
use crate::base::fields::Fields;
use crate::db::ids::AssignmentId;
use crate::people::obstacles::Act;
use crate::people::participants::{self, Participant};
use crate::queue::assignments::{self, Assignment, Which};
use crate::queue::slots;
use crate::study::Task;
use crate::tasks::visit::Visit;
use crate::tasks::{flags, not_their_item};

fn too_late(visit: &Visit) -> Error {
    Refusal::Invalid.saying(match visit.study.definition.task() {
        Task::Rate(_) => "cannot-correct",
        Task::Write(_) => "write-cannot-correct",
    })
}

pub fn is_offered(participant: &Participant) -> bool {
    participant.may(Act::Correct) && participant.items_done > 0
}

pub enum Corrected {
    Stored,
    Refused(BlindItem, Faults),
    /// The rating can no longer be corrected. Only the form's flag is stored.
    TooLate,
}

/// The assignment of the participant's last rating, if they may still correct that.
async fn last_rated(conn: &mut PgConnection, participant: &Participant) -> Result<Option<Assignment>> {
    let last = sqlx::query_scalar!(
        r#"select r.assignment_id as "assignment!: AssignmentId"
           from (select * from rating where participant_id = $1 and not superseded order by id desc limit 1) r
           join item i on i.id = r.item_id
           where i.role not in ('practice', 'qualification') and i.retired_at is null and r.assignment_id is not null
             and not r.accepted and r.rejection is null"#,
        participant.id.0
    );
    let Some(last) = last.fetch_optional(&mut *conn).await?.filter(|_| is_offered(participant)) else {
        return Ok(None);
    };
    assignments::find(conn, participant.id, Which::Named(last)).await
}

/// The item that was rated last, with the answers given as the form's fields.
pub async fn reopen(db: &PgPool, visit: &Visit) -> Result<(BlindItem, Fields)> {
    let conn = &mut *db.acquire().await?;
    let last = last_rated(conn, &visit.participant).await?.ok_or_else(|| too_late(visit))?;
    let answers = last.answers.as_ref().ok_or_else(|| too_late(visit))?;
    let mut given = form::fields_of(&visit.study.definition, &last, answers);
    given.0.extend(flags::as_fields(conn, visit.participant.id, last.item_id).await?.0);
    Ok((BlindItem::of(&visit.study, &last), given))
}

/// Replaces the answers on the visit's item, which must be the one that was rated last.
pub async fn correct(db: &PgPool, visit: &Visit, form: &Fields) -> Result<Corrected> {
    let mut tx = db.begin().await?;
    let participant = participants::lock(&mut tx, visit.participant.id).await?;
    submit::check_consent(&participant)?;
    let named = visit.assignment.as_ref().ok_or_else(not_their_item)?;
    let Some(last) = last_rated(&mut tx, &participant).await?.filter(|last| last.id == named.id) else {
        flags::raise(&mut tx, &participant, named.item_id, form).await?;
        tx.commit().await?;
        return Ok(Corrected::TooLate);
    };
    let sent = match form::read(&visit.study.definition, &last, form) {
        Ok(sent) => sent,
        Err(faults) => return Ok(Corrected::Refused(BlindItem::of(&visit.study, &last), faults)),
    };
    if last.answers.as_ref() != Some(&sent.answers) {
        slots::lock(&mut tx, &[last.item_id]).await?;
        records::supersede(&mut tx, &participant, last.item_id, &sent).await?;
    }
    flags::raise(&mut tx, &participant, last.item_id, form).await?;
    if flags::is_declined(form) {
        flags::take_back(&mut *tx, participant.id, last.id).await?;
    }
    tx.commit().await?;
    Ok(Corrected::Stored)
}
