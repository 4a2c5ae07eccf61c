//! Withdrawing from a study, with the ratings kept or erased.

use sqlx::{PgConnection, PgPool};

use crate::base::error::Result;
use crate::base::prose::{count, quoted};
use crate::db::audit::Actor;
use crate::db::ids::{ConsentId, ParticipantId};
use crate::import::uploads;
use crate::people::consent::{Method, decisions};
use crate::people::erasure;
use crate::people::participants::{self, Withdrawal};
use crate::queue::{assignments, leases, slots};
use crate::study::Study;
use crate::tasks::{flags, rating};

/// Ends their work, and keeps or erases their ratings. One who kept them may erase them later, and nothing undoes that.
pub async fn withdraw(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    rater_id: ParticipantId,
    data: Withdrawal,
    method: Method,
) -> Result<()> {
    let mut tx = db.begin().await?;
    withdraw_in(&mut tx, actor, study, rater_id, data, method).await?;
    Ok(tx.commit().await?)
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
    let rater = participants::lock(conn, rater_id).await?;
    if rater.withdrawal >= Some(data) {
        return Ok(());
    }
    let record = decisions::withdraw(conn, actor, study, &rater, data, method).await?;
    match data {
        Withdrawal::Keep => leases::release(conn, rater.id).await,
        Withdrawal::Erase => erase(conn, study, rater.id, record).await,
    }
}

/// Destroys all of a participant's work but the `record` of their withdrawal, and opens their slots again.
async fn erase(conn: &mut PgConnection, study: &Study, id: ParticipantId, record: ConsentId) -> Result<()> {
    let mut items = assignments::erase(conn, id).await?;
    items.extend(rating::records::items_of(conn, id).await?);
    flags::erase(conn, id).await?;
    slots::lock(conn, &items).await?;
    rating::records::erase(conn, id).await?;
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
pub async fn preview(db: &PgPool, name: &str, rater_id: ParticipantId, data: Withdrawal) -> Result<Vec<String>> {
    let name = quoted(name.trim());
    let before = participants::get(db, rater_id).await?.withdrawal;
    if before >= Some(data) {
        return Ok(vec![format!(
            "{name} has withdrawn already, and their ratings are {}. This changes nothing.",
            fate(before)
        )]);
    }
    let AtStake { ratings, flags } = at_stake(db, rater_id).await?;
    let has_ratings = ratings > 0;
    let ratings = count(ratings, "rating");
    let effect = match data {
        Withdrawal::Keep if !has_ratings => "The study holds no ratings of theirs.".into(),
        Withdrawal::Keep => format!("It keeps their {ratings}, under the scopes already given."),
        Withdrawal::Erase => format!(
            "The erasure destroys their {ratings} with all written answers, their {}, and their skips and opt-outs.",
            count(flags, "flag")
        ),
    };
    let standing = match before {
        Some(_) => format!("{name} has withdrawn already, and kept their ratings."),
        None => format!("This withdraws {name}, who cannot join the study again."),
    };
    Ok(vec![standing, effect])
}

fn fate(withdrawal: Option<Withdrawal>) -> &'static str {
    if withdrawal == Some(Withdrawal::Erase) { "erased" } else { "kept" }
}

/// What an admin is told after withdrawing someone.
pub async fn outcome(db: &PgPool, rater_id: ParticipantId) -> Result<String> {
    let rater = participants::get(db, rater_id).await?;
    let mut outcome = format!("{} has withdrawn, and their ratings are {}.", rater.pseudonym, fate(rater.withdrawal));
    if let Some(exports) = decisions::outdated_exports(db, rater_id).await? {
        outcome += &format!(" These exports still hold their data: {exports}.");
    }
    Ok(outcome)
}
