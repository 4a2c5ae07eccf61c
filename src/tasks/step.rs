//! What a participant is to do next.

use std::time::Duration;

use sqlx::PgPool;

use super::view::BlindItem;
use super::visit::Visit;
use super::{ending, leasing};
use crate::base::error::Result;
use crate::base::word_enum::word_enum;
use crate::people::obstacles::Obstacle;
use crate::people::participants::{self, Ending, Participant};
use crate::people::work;
use crate::queue::{leases, places, slots};
use crate::study::Study;

/// How often a lease is tried for, while others have the open slots locked.
const ATTEMPTS: u64 = 20;

pub enum Step {
    Consent,
    Instructions,
    /// Rating an item, or writing its reply.
    Work {
        item: BlindItem,
        /// How many items they can expect in all, if that is known.
        expected: Option<i32>,
    },
    /// Reading the feedback on a practice item.
    Feedback,
    Wait(Wait),
    /// Nothing is left for now.
    Done(Done),
    /// Their part has ended for good.
    Ended(Ending),
}

word_enum!(Wait { NotOpenYet = "not-open", Paused = "paused", LeasedToOthers = "leased" });
word_enum!(Done {
    NothingLeft = "nothing-left",
    Closed = "closed",
    Declined = "declined",
    Withdrawn = "withdrawn",
    Stopped = "stopped",
});

/// The step that the participant's first obstacle calls for, if they have any.
fn at_obstacle(participant: &Participant) -> Option<Step> {
    Some(match participant.obstacles.first()? {
        Obstacle::Ended => Step::Ended(participant.ending?),
        Obstacle::Withdrawn => Step::Done(Done::Withdrawn),
        Obstacle::Stopped => Step::Done(Done::Stopped),
        Obstacle::Closed => Step::Done(Done::Closed),
        Obstacle::NotOpenYet => Step::Wait(Wait::NotOpenYet),
        Obstacle::Declined => Step::Done(Done::Declined),
        Obstacle::Paused => Step::Wait(Wait::Paused),
        Obstacle::AtLimit => Step::Done(Done::NothingLeft),
        Obstacle::DeclinedEarlierForm | Obstacle::NoConsent | Obstacle::OutdatedConsent => Step::Consent,
        Obstacle::InstructionsUnread => Step::Instructions,
        Obstacle::FeedbackUnread => Step::Feedback,
    })
}

/// The participant's next step, with an item leased to them if that is what it is. `visit` is brought up to date.
pub async fn next(db: &PgPool, visit: &mut Visit) -> Result<Step> {
    let step = find_step(db, visit).await?;
    let Some(ending) = prolific_ending(&visit.participant, &step) else { return Ok(step) };
    let mut tx = db.begin().await?;
    ending::end(&mut tx, visit.participant.id, ending).await?;
    visit.participant = participants::get(&mut *tx, visit.participant.id).await?;
    tx.commit().await?;
    Ok(Step::Ended(visit.participant.ending.unwrap_or(ending)))
}

/// How this step ends a Prolific rater's part. Their time is paid, so they are never left waiting. The code for
/// finishing is paid in full, so one who has rated nothing but practice is asked to return the study.
fn prolific_ending(participant: &Participant, step: &Step) -> Option<Ending> {
    if !participant.is_from_prolific() {
        return None;
    }
    match step {
        Step::Done(Done::Declined | Done::Withdrawn) => Some(Ending::Declined),
        Step::Done(_) | Step::Wait(_) if participant.items_done == 0 => Some(Ending::Returned),
        Step::Done(_) | Step::Wait(_) => Some(Ending::Finished),
        Step::Consent | Step::Instructions | Step::Work { .. } | Step::Feedback | Step::Ended(_) => None,
    }
}

async fn find_step(db: &PgPool, visit: &mut Visit) -> Result<Step> {
    for attempt in 0..ATTEMPTS {
        if let Some(step) = step_in_hand(db, visit).await? {
            return Ok(step);
        }
        let holds_lease = try_to_lease(db, &visit.study, &visit.participant).await?;
        visit.refresh(db).await?;
        // Looking for an item may have shown that they failed the qualification.
        if holds_lease || !visit.participant.may_take_an_item() || leases::reclaim_expired(db, visit.study.id).await? {
            continue;
        }
        if slots::any_open_to(db, &visit.study, &visit.participant).await? {
            tokio::time::sleep(Duration::from_millis(attempt * 5)).await;
        } else if leases::any_may_come_back(db, &visit.study, &visit.participant).await? {
            break;
        } else {
            return Ok(Step::Done(Done::NothingLeft));
        }
    }
    Ok(Step::Wait(Wait::LeasedToOthers))
}

/// The step that needs no new lease: an obstacle's, or the item that they hold.
async fn step_in_hand(db: &PgPool, visit: &Visit) -> Result<Option<Step>> {
    // A pause ends a Prolific rater's part, so they first finish the item that they hold.
    let finishes_item = visit.assignment.is_some()
        && visit.participant.is_from_prolific()
        && visit.participant.obstacles == [Obstacle::Paused];
    if let Some(step) = at_obstacle(&visit.participant).filter(|_| !finishes_item) {
        return Ok(Some(step));
    }
    let Some(lease) = &visit.assignment else { return Ok(None) };
    if !leases::keep_alive(db, &visit.study, lease).await? {
        return Ok(None);
    }
    let expected = places::items_expected(db, &visit.study, &visit.participant, visit.expectation).await?;
    Ok(Some(Step::Work { item: BlindItem::of(&visit.study, lease), expected }))
}

/// Returns whether they hold a lease afterwards.
async fn try_to_lease(db: &PgPool, study: &Study, participant: &Participant) -> Result<bool> {
    let mut tx = db.begin().await?;
    let participant = participants::lock(&mut tx, participant.id).await?;
    if !participant.may_take_an_item() {
        return Ok(false);
    }
    // Another of their tabs may have got there first.
    if leases::holds_one(&mut tx, participant.id).await? {
        return Ok(true);
    }
    let leased = leasing::next_item(&mut tx, study, &participant).await?;
    if leased {
        work::note_active(&mut tx, participant.id).await?;
    }
    tx.commit().await?;
    Ok(leased)
}
