//! What a rater is to do next.

use std::time::Duration;

use sqlx::PgPool;
use uuid::Uuid;

use super::rating::view::{self, Lease};
use crate::base::error::Result;
use crate::base::word_enum::word_enum;
use crate::people::participants::{self, Outcome, Participant};
use crate::queue::{leases, slots};
use crate::study::{State, Study};

pub enum Step {
    Consent,
    Instructions,
    /// With the number of items that the rater can expect in all, if it is known.
    Item(Lease, Option<i32>),
    /// On this practice assignment.
    Feedback(Uuid),
    Wait(Wait),
    Done(Done),
    /// With the completion code, if the rater has one.
    Ended(Outcome, Option<String>),
}

word_enum!(Wait { NotOpenYet = "not-open", Paused = "paused", LeasedToOthers = "leased" });
word_enum!(Done {
    NothingLeft = "nothing-left",
    Closed = "closed",
    Declined = "declined",
    Withdrawn = "withdrawn",
    Stopped = "stopped",
});

/// The step that stands between this rater and an item, if any does.
pub fn obstacle(study: &Study, rater: &Participant) -> Option<Step> {
    if let Some(outcome) = rater.outcome {
        return Some(Step::Ended(outcome, rater.completion_code.clone()));
    }
    let consented = rater.consent_version.is_some_and(|version| version >= study.consent_required_from);
    Some(match study.state {
        _ if rater.withdrawal.is_some() => Step::Done(Done::Withdrawn),
        _ if rater.stopped => Step::Done(Done::Stopped),
        State::Closed => Step::Done(Done::Closed),
        State::Draft => Step::Wait(Wait::NotOpenYet),
        _ if rater.declined_version == study.consent_version => Step::Done(Done::Declined),
        _ if study.state == State::Paused || rater.paused => Step::Wait(Wait::Paused),
        _ if rater.is_at_limit(study) => Step::Done(Done::NothingLeft),
        _ if !consented || rater.declined_version.is_some() => Step::Consent,
        _ if rater.instructions_read < Some(study.instructions_version) => Step::Instructions,
        _ => Step::Feedback(rater.feedback_due?),
    })
}

/// The rater's next step, with an item leased to them if that is what it is. With an item, `rater` is
/// as it stands after the lease.
pub async fn next(db: &PgPool, study: &Study, rater: &mut Participant) -> Result<Step> {
    let step = match obstacle(study, rater) {
        Some(step) => step,
        None => find_item(db, study, rater).await?,
    };
    // A Prolific rater's time is paid, so they are never left waiting: every stop has a code.
    let outcome = match step {
        _ if rater.quota.is_none() => return Ok(step),
        Step::Done(Done::Declined | Done::Withdrawn) => Outcome::Declined,
        Step::Done(_) | Step::Wait(_) if rater.consent_id.is_none() => Outcome::Returned,
        Step::Done(_) | Step::Wait(_) => Outcome::Finished,
        _ => return Ok(step),
    };
    let mut tx = db.begin().await?;
    participants::finish(&mut tx, rater.id, outcome).await?;
    let rater = participants::get(&mut *tx, rater.id).await?;
    tx.commit().await?;
    Ok(Step::Ended(rater.outcome.unwrap_or(outcome), rater.completion_code))
}

async fn find_item(db: &PgPool, study: &Study, rater: &mut Participant) -> Result<Step> {
    for attempt in 0..20 {
        if let Some(lease) = view::leased(db, study, rater, None).await? {
            return Ok(Step::Item(lease, leases::items_expected(db, study, rater).await?));
        }
        let mut tx = db.begin().await?;
        let locked = participants::lock(&mut tx, rater.id).await?;
        if let Some(step) = obstacle(study, &locked) {
            return Ok(step);
        }
        // Another of this rater's tabs may have got there first.
        let holds = leases::holds(&mut tx, &locked).await? || leases::lease(&mut tx, study, &locked).await?;
        tx.commit().await?;
        // Looking for an item may have shown that they failed the qualification.
        *rater = participants::get(db, rater.id).await?;
        if let Some(step) = obstacle(study, rater) {
            return Ok(step);
        }
        if holds || slots::reclaim_expired(db).await? {
            continue;
        }
        match leases::outlook(db, study, rater).await? {
            outlook if outlook.open => tokio::time::sleep(Duration::from_millis(attempt * 5)).await,
            outlook if outlook.leased => break,
            _ => return Ok(Step::Done(Done::NothingLeft)),
        }
    }
    Ok(Step::Wait(Wait::LeasedToOthers))
}
