//! What a rater is to do next.

use std::time::Duration;

use sqlx::PgPool;

use super::participants::{self, Participant};
use super::view::{self, BlindItem};
use super::{queue, slots};
use crate::error::Result;
use crate::studies::{State, Study};

pub enum Step {
    Consent,
    Instructions,
    /// With the number of items that the rater can expect in all, if it is known.
    Item(BlindItem, Option<i32>),
    Wait(Wait),
    Done(Done),
}

#[derive(Clone, Copy)]
pub enum Wait {
    NotOpenYet,
    Paused,
    LeasedToOthers,
}

#[derive(Clone, Copy)]
pub enum Done {
    NothingLeft,
    Closed,
    Declined,
    Withdrawn,
    Stopped,
}

/// The step that stands between this rater and an item, if any does.
pub fn obstacle(study: &Study, rater: &Participant) -> Option<Step> {
    let consented = rater.consent_version.is_some_and(|version| version >= study.consent_required_from);
    Some(match study.state {
        _ if rater.withdrawal.is_some() => Step::Done(Done::Withdrawn),
        _ if rater.stopped => Step::Done(Done::Stopped),
        State::Closed => Step::Done(Done::Closed),
        State::Draft => Step::Wait(Wait::NotOpenYet),
        State::Paused => Step::Wait(Wait::Paused),
        _ if rater.declined_version == study.consent_version => Step::Done(Done::Declined),
        _ if !consented || rater.declined_version.is_some() => Step::Consent,
        _ if rater.instructions_read < Some(study.instructions_version)
            && !study.definition.instructions.trim().is_empty() =>
        {
            Step::Instructions
        }
        State::Open => return None,
    })
}

/// The rater's next step, with an item leased to them if that is what it is.
pub async fn next(db: &PgPool, study: &Study, rater: &Participant) -> Result<Step> {
    if let Some(step) = obstacle(study, rater) {
        return Ok(step);
    }
    for attempt in 0..20 {
        if let Some(item) = view::leased(db, study, rater).await? {
            return Ok(Step::Item(item, queue::items_expected(db, study, rater).await?));
        }
        let mut tx = db.begin().await?;
        let locked = participants::lock(&mut tx, rater.id).await?;
        if let Some(step) = obstacle(study, &locked) {
            return Ok(step);
        }
        // Another of this rater's tabs may have got there first.
        let holds =
            view::leased(&mut *tx, study, &locked).await?.is_some() || queue::lease(&mut tx, study, &locked).await?;
        tx.commit().await?;
        if holds || slots::reclaim_expired(db).await? {
            continue;
        }
        match queue::outlook(db, study, rater).await? {
            outlook if outlook.open => tokio::time::sleep(Duration::from_millis(attempt * 5)).await,
            outlook if outlook.leased => break,
            _ => return Ok(Step::Done(Done::NothingLeft)),
        }
    }
    Ok(Step::Wait(Wait::LeasedToOthers))
}
