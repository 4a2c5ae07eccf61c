//! Storing a rating, and skipping an item.

use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::form::{Faults, Key, Marked};
use super::store::{self, Rating, Stored, Timing};
use super::view::{self, BlindItem};
use crate::base::error::{Error, Refusal, Result};
use crate::base::fields::Fields;
use crate::people::participants::{self, Participant};
use crate::people::prolific;
use crate::queue::checks::Tally;
use crate::queue::{leases, slots};
use crate::study::{Answers, Criterion, Definition, ItemRole, Side, State, Study};
use crate::tasks::{flags, step};

pub enum Submitted {
    /// Committed, now or by an earlier copy of the same submit.
    Stored,
    /// The item was rated before, with other answers, which stand.
    RatedBefore,
    Refused(BlindItem, Faults),
}

fn not_yours() -> Error {
    Refusal::NotFound.saying("not-your-item")
}

/// An assignment that is being answered, by a rater who is locked and has consented.
pub(super) struct Held {
    pub rater: Participant,
    pub consent_id: i64,
    pub item_id: i64,
    /// Its lease still holds a slot.
    live: bool,
    pub study_state: State,
    role: ItemRole,
    /// The answers that the rater has stored for this item.
    pub earlier: Option<Answers>,
    /// The answers in the form.
    pub sent: Result<Marked, Faults>,
}

pub(super) async fn hold(
    conn: &mut PgConnection,
    study: &Study,
    rater: &Participant,
    assignment: Uuid,
    fields: &Fields,
) -> Result<Held> {
    let rater = participants::lock_again(conn, rater).await?;
    let in_force = rater.withdrawal.is_none() && rater.declined_version.is_none();
    let consent_id = rater.consent_id.filter(|_| in_force).ok_or_else(|| Refusal::Forbidden.saying("not-consented"))?;
    // The questions are read under the rater's lock, which a change to them waits for.
    let row = sqlx::query!(
        r#"select a.item_id, a.shown_first as "shown_first: Side", a.state = 'leased' as "live!",
                  d.checklist as "checklist: Json<Vec<Criterion>>",
                  case when s.xmin::text <> $3 then s.definition end as "changed: Json<Definition>",
                  s.state as "study_state: State", i.role as "role: ItemRole", i.expected as "expected: Json<Answers>",
                  (select answers from rating where participant_id = $1 and item_id = a.item_id and not superseded) as "earlier: Json<Answers>"
           from assignment a, lateral (select * from item where id = a.item_id offset 0) i,
                lateral (select * from dialogue where id = a.dialogue_id offset 0) d join study s on s.id = d.study_id
           where a.id = $2 and a.participant_id = $1 for no key update of a"#,
        rater.id,
        assignment,
        study.version
    );
    let row = row.fetch_optional(conn).await?.ok_or_else(not_yours)?;
    let definition = row.changed.as_ref().unwrap_or(&study.definition);
    let checklist = row.checklist.0;
    let expected = row.expected.map(|answers| answers.0);
    let key = Key { assignment, role: row.role, shown_first: row.shown_first, checklist, expected };
    let sent = key.read(definition, fields);
    let earlier = row.earlier.map(|answers| answers.0);
    Ok(Held {
        rater,
        consent_id,
        item_id: row.item_id,
        live: row.live,
        study_state: row.study_state,
        role: row.role,
        earlier,
        sent,
    })
}

pub(super) async fn refuse(
    conn: &mut PgConnection,
    study: &Study,
    rater: &Participant,
    assignment: Uuid,
    faults: Faults,
) -> Result<Submitted> {
    Ok(Submitted::Refused(view::assigned(conn, study, rater, assignment).await?.ok_or_else(not_yours)?, faults))
}

pub async fn rate(
    db: &PgPool,
    study: &Study,
    rater: &Participant,
    assignment: Uuid,
    fields: &Fields,
) -> Result<Submitted> {
    let mut tx = db.begin().await?;
    let held = hold(&mut tx, study, rater, assignment, fields).await?;
    if let Some(earlier) = &held.earlier {
        flags::raise(&mut tx, &held.rater, held.item_id, fields).await?;
        tx.commit().await?;
        let differs = held.sent.is_ok_and(|sent| sent.answers != *earlier);
        return Ok(if differs { Submitted::RatedBefore } else { Submitted::Stored });
    }
    let sent = match held.sent {
        Ok(sent) => sent,
        Err(faults) => return refuse(&mut tx, study, rater, assignment, faults).await,
    };
    let mut rater = held.rater;
    let timing = if rater.stopped || rater.outcome.is_some() || (!held.live && rater.is_at_limit(study)) {
        Timing::AfterEnd
    } else if !held.live || held.study_state == State::Closed {
        Timing::Late
    } else {
        Timing::InTime
    };
    let late = timing != Timing::InTime;
    if late {
        end_other_assignments(&mut tx, &rater, held.item_id).await?;
    }
    let rating = Rating { assignment, consent_id: held.consent_id, role: held.role, sent, timing };
    let checks = Tally::of(&mut *tx, study, &rater).await?;
    let stored = store::rating(&mut *tx, study, &mut rater, &checks, None, &rating).await?;
    if stored == Stored::Nothing {
        return Err(Error::internal("a rater or their lease changed while it was locked"));
    }
    flags::raise(&mut tx, &rater, held.item_id, fields).await?;
    if late {
        slots::settle(&mut tx, &[held.item_id]).await?;
    }
    let ended = held.role == ItemRole::Attention && prolific::end_if_inattentive(&mut tx, &rater).await?;
    if stored == Stored::Rating && !late && !ended && step::obstacle(study, &rater).is_none() {
        // Leasing here keeps a cycle to one commit.
        leases::lease(&mut tx, study, &rater).await?;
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

/// Gives the item back, for good as far as this rater is concerned. `fields` may flag it.
pub async fn skip(db: &PgPool, rater: &Participant, assignment: Uuid, fields: &Fields) -> Result<()> {
    let mut tx = db.begin().await?;
    let rater = participants::lock(&mut tx, rater.id).await?;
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
    end_other_assignments(&mut tx, &rater, held.item_id).await?;
    flags::raise(&mut tx, &rater, held.item_id, fields).await?;
    sqlx::query!(
        "with counted as (update participant set items_expected = items_expected - 1, skips = skips + 1 where id = $2)
         update assignment set state = 'skipped' where id = $1",
        assignment,
        rater.id
    )
    .execute(&mut *tx)
    .await?;
    slots::settle(&mut tx, &[held.item_id]).await?;
    prolific::end_if_skipping(&mut tx, &rater).await?;
    Ok(tx.commit().await?)
}
