//! Withdrawing from a study, with the ratings kept or erased.

use sqlx::{PgConnection, PgPool};

use super::purge;
use crate::base::error::Result;
use crate::base::prose::{count, quoted};
use crate::db::audit::Actor;
use crate::db::ids::{ConsentId, ParticipantId};
use crate::import::uploads;
use crate::people::consent::{Method, decisions};
use crate::people::erasure;
use crate::people::participants::{self, Withdrawal};
use crate::queue::{assignments, leases, places, slots};
use crate::study::{self, Excluding, Study, replies};
use crate::tasks::writing::follow;
use crate::tasks::{flags, records};

/// Ends their work, and keeps or erases their ratings. One who kept them may erase them later, and nothing undoes that.
pub async fn withdraw(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    rater_id: ParticipantId,
    data: Withdrawal,
    method: Method,
) -> Result<()> {
    let mut tx = match reaches_other_studies(study, data) {
        true => study::begin_excluding(db, study, Excluding::ChangesToLineage).await?.0,
        false => db.begin().await?,
    };
    withdraw_in(&mut tx, actor, study, rater_id, data, method).await?;
    Ok(tx.commit().await?)
}

/// A writer's erasure purges their replies from the rating study and its copies, and so needs the lineage's lock.
pub(super) fn reaches_other_studies(study: &Study, data: Withdrawal) -> bool {
    data == Withdrawal::Erase && study.definition.task().is_writing()
}

/// Like [`withdraw`], within the caller's transaction.
pub async fn withdraw_in(
    conn: &mut PgConnection,
    actor: &Actor,
    study: &Study,
    rater_id: ParticipantId,
    data: Withdrawal,
    method: Method,
) -> Result<()> {
    if reaches_other_studies(study, data) {
        // Their dialogues open again behind the other writers' places in the queue.
        places::rewind_all(conn, study.id).await?;
    }
    let rater = participants::lock(conn, rater_id).await?;
    if rater.withdrawal >= Some(data) {
        return Ok(());
    }
    let record = decisions::withdraw(conn, actor, study, &rater, data, method).await?;
    match data {
        Withdrawal::Keep => leases::release(conn, rater.id).await,
        Withdrawal::Erase if reaches_other_studies(study, data) => {
            purge::by_authors(conn, actor, &[rater.id]).await?;
            replies::forget_author(conn, rater.id).await?;
            erase(conn, study, rater.id, record).await?;
            follow::update(conn, study).await
        }
        Withdrawal::Erase => erase(conn, study, rater.id, record).await,
    }
}

/// Destroys all of a participant's work but the `record` of their withdrawal, and opens their slots again.
async fn erase(conn: &mut PgConnection, study: &Study, id: ParticipantId, record: ConsentId) -> Result<()> {
    let mut items = assignments::erase(conn, id).await?;
    items.extend(records::items_of(conn, id).await?);
    flags::erase(conn, id).await?;
    slots::lock(conn, &items).await?;
    records::erase(conn, id).await?;
    erasure::erase(conn, id, record).await?;
    slots::settle(conn, &items).await?;
    uploads::discard_all(conn, study.id).await
}

/// How much of a participant's work an erasure would destroy.
pub struct AtStake {
    pub ratings: i64,
    pub flags: i64,
}

pub async fn at_stake(db: &PgPool, rater_id: ParticipantId) -> Result<AtStake> {
    let counts = sqlx::query_as!(
        AtStake,
        r#"select (select count(*) from rating where participant_id = $1 and not superseded) as "ratings!",
                  (select count(*) from flag where participant_id = $1) as "flags!""#,
        rater_id.0
    );
    Ok(counts.fetch_one(db).await?)
}

/// What an admin is told before withdrawing the rater of this `name`. It does not give their pseudonym away.
pub async fn preview(
    db: &PgPool,
    study: &Study,
    name: &str,
    rater_id: ParticipantId,
    data: Withdrawal,
) -> Result<Vec<String>> {
    let name = quoted(name.trim());
    let task = study.definition.task();
    let works = task.works();
    let before = participants::get(db, rater_id).await?.withdrawal;
    if before >= Some(data) {
        return Ok(vec![format!(
            "{name} has withdrawn already, and their {works} are {}. This changes nothing.",
            fate(before)
        )]);
    }
    let AtStake { ratings, flags } = at_stake(db, rater_id).await?;
    let has_ratings = ratings > 0;
    let ratings = count(ratings, task.work());
    let effect = match data {
        Withdrawal::Keep if !has_ratings => format!("The study holds no {works} of theirs."),
        Withdrawal::Erase if task.is_writing() => format!(
            "The erasure destroys their {ratings}, their {}, and their skips and opt-outs. Replies that were accepted are \
             purged from the rating study and its copies, and their items are retired.",
            count(flags, "flag")
        ),
        Withdrawal::Keep => format!("It keeps their {ratings}, under the scopes already given."),
        Withdrawal::Erase => format!(
            "The erasure destroys their {ratings} with all written answers, their {}, and their skips and opt-outs.",
            count(flags, "flag")
        ),
    };
    let standing = match before {
        Some(_) => format!("{name} has withdrawn already, and kept their {works}."),
        None => format!("This withdraws {name}, who cannot join the study again."),
    };
    Ok(vec![standing, effect])
}

fn fate(withdrawal: Option<Withdrawal>) -> &'static str {
    if withdrawal == Some(Withdrawal::Erase) { "erased" } else { "kept" }
}

/// What an admin is told after withdrawing someone.
pub async fn outcome(db: &PgPool, study: &Study, rater_id: ParticipantId) -> Result<String> {
    let rater = participants::get(db, rater_id).await?;
    let works = study.definition.task().works();
    let mut outcome = format!("{} has withdrawn, and their {works} are {}.", rater.pseudonym, fate(rater.withdrawal));
    if let Some(exports) = decisions::outdated_exports(db, rater_id).await? {
        outcome += &format!(" These exports still hold their data: {exports}.");
    }
    Ok(outcome)
}
