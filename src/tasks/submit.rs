//! The one way to submit a rating or a written reply.
//!
//! The form is read against a [`Visit`], with no lock. The write then locks the rater, and stores nothing if what was
//! read has changed. In that rare case the visit is read again.

use sqlx::{PgConnection, PgPool};

use super::form::{self, Faults, MarkedAnswers};
use super::records::{self, Timing};
use super::view::BlindItem;
use crate::base::error::{Error, Refusal, Result};
use crate::base::fields::Fields;
use crate::people::obstacles::{Act, Obstacle};
use crate::people::participants::{self, Participant};
use crate::queue::assignments::{Assignment, AssignmentState};
use crate::queue::slots;
use crate::study::{ItemRole, Study};
use crate::tasks::visit::Visit;
use crate::tasks::{ending, flags, leasing, not_their_item};

/// How often a submit is read and tried. Each try after the first follows a change by someone else.
const ATTEMPTS: usize = 5;

pub enum Submitted {
    /// The rating is committed, now or by an earlier copy of the same submit.
    Stored,
    /// The item was rated before, with other answers, which stand.
    RatedBefore,
    Refused(BlindItem, Faults),
}

/// Stores the form's answers on the visit's item, and leases the next item in the same commit.
pub async fn submit(db: &PgPool, visit: &mut Visit, form: &Fields) -> Result<Submitted> {
    for _ in 0..ATTEMPTS {
        if let Some(submitted) = try_to_store(db, visit, form).await? {
            return Ok(submitted);
        }
        visit.refresh(db).await?;
    }
    Err(Error::internal("a rater or their study changed during each try to store a rating"))
}

/// Refuses a participant whose consent is not in force.
pub(super) fn check_consent(participant: &Participant) -> Result<()> {
    if participant.may(Act::Answer) { Ok(()) } else { Err(Refusal::Forbidden.saying("not-consented")) }
}

/// Gives `None` if the visit is out of date.
async fn try_to_store(db: &PgPool, visit: &Visit, form: &Fields) -> Result<Option<Submitted>> {
    let Visit { study, participant, .. } = visit;
    check_consent(participant)?;
    let assignment = visit.assignment.as_ref().ok_or_else(not_their_item)?;
    let sent = form::read(&study.definition, assignment, form);
    if assignment.answers.is_some() {
        return repeat(db, participant, assignment, sent.ok(), form).await.map(Some);
    }
    let sent = match sent {
        Ok(sent) => sent,
        Err(faults) => return Ok(Some(Submitted::Refused(BlindItem::of(study, assignment), faults))),
    };
    let timing = timing_of(participant, assignment);

    let mut tx = db.begin().await?;
    let Some(participant) = records::store(&mut tx, study, participant, assignment, &sent, timing).await? else {
        return Ok(None);
    };
    flags::raise(&mut tx, &participant, assignment.item_id, form).await?;
    move_on(&mut tx, study, &participant, assignment, timing).await?;
    tx.commit().await?;
    Ok(Some(Submitted::Stored))
}

fn timing_of(participant: &Participant, assignment: &Assignment) -> Timing {
    let holds_slot = assignment.state == AssignmentState::Leased;
    if !participant.may(Act::BeCredited) || (!holds_slot && participant.faces(Obstacle::AtLimit)) {
        Timing::AfterEnd
    } else if !holds_slot || participant.faces(Obstacle::Closed) {
        Timing::Late
    } else {
        Timing::InTime
    }
}

/// What follows from a stored rating: a slot for a late one, the end of an inattentive rater's part, or their next item.
async fn move_on(
    conn: &mut PgConnection,
    study: &Study,
    participant: &Participant,
    rated: &Assignment,
    timing: Timing,
) -> Result<()> {
    if timing != Timing::InTime {
        slots::settle(conn, &[rated.item_id]).await?;
    }
    let ended = rated.role == ItemRole::Attention && ending::end_if_inattentive(conn, participant).await?;
    if timing == Timing::InTime && !ended && participant.may_take_an_item() {
        leasing::next_item(conn, study, participant).await?;
    }
    Ok(())
}

/// Answers a submit for an item that is rated already. Only its flag is stored.
async fn repeat(
    db: &PgPool,
    participant: &Participant,
    assignment: &Assignment,
    sent: Option<MarkedAnswers>,
    form: &Fields,
) -> Result<Submitted> {
    let mut tx = db.begin().await?;
    let participant = participants::lock(&mut tx, participant.id).await?;
    flags::raise(&mut tx, &participant, assignment.item_id, form).await?;
    tx.commit().await?;
    let differs = sent.is_some_and(|sent| Some(sent.answers) != assignment.answers);
    Ok(if differs { Submitted::RatedBefore } else { Submitted::Stored })
}
