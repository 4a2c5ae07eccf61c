//! Each participant's place in the queue, and how many items they can expect.

use serde::Deserialize;
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use crate::base::error::Result;
use crate::db::ids::{ParticipantId, StudyId};
use crate::people::participants::{self, Participant};
use crate::study::Study;

/// Past this many items left, a participant's progress is shown without a total.
const MOST_COUNTED: i64 = 2000;

/// A count of the items that a participant will have done in all, made within the last minute.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Expectation {
    /// `None` if there were too many to count.
    items: Option<i32>,
}

pub async fn last_expectation(db: &PgPool, participant: ParticipantId) -> Result<Option<Expectation>> {
    let last = sqlx::query_scalar!(
        r#"select to_json(e) as "expectation!: Json<Expectation>" from expectation e where participant_id = $1"#,
        participant.0
    );
    Ok(last.fetch_optional(db).await?.map(|expectation| expectation.0))
}

/// How many items a participant who holds a lease will have done if they take all that is open to them.
pub async fn items_expected(
    db: &PgPool,
    study: &Study,
    participant: &Participant,
    last: Option<Expectation>,
) -> Result<Option<i32>> {
    // A count of open items would stand still at a gold item, and so give it away.
    if study.has_checks || study.definition.once_per_dialogue || participant.is_from_prolific() {
        return Ok(participant.item_limit);
    }
    let total = match last {
        Some(last) if last.items.is_none_or(|total| total > participant.items_done) => last.items,
        _ => count_again(db, study, participant).await?,
    };
    Ok([total, participant.item_limit].into_iter().flatten().min())
}

async fn count_again(db: &PgPool, study: &Study, participant: &Participant) -> Result<Option<i32>> {
    let counted = sqlx::query_scalar!(
        "with open as (select item_id, dialogue_id from slots where study_id = $1 and open > 0 limit $3)
         update queue_place set items_expected_at = now(), items_expected = case
           when (select count(*) from open) < $3 then $4::int + 1 + (
             select count(*) from open s where not exists (select from barriers($2, s.dialogue_id, s.item_id, $5, $6) offset 0)) end
         where participant_id = $2 returning items_expected",
        study.id.0,
        participant.id.0,
        MOST_COUNTED,
        participant.items_done,
        study.definition.once_per_dialogue,
        &participant.opt_outs
    );
    Ok(counted.fetch_optional(db).await?.flatten())
}

pub async fn expect_one_fewer(conn: &mut PgConnection, participant: ParticipantId) -> Result<()> {
    sqlx::query!("update queue_place set items_expected = items_expected - 1 where participant_id = $1", participant.0)
        .execute(conn)
        .await?;
    Ok(())
}

/// Starts the participant's search from the front again, and has their items counted anew.
pub async fn rewind(conn: &mut PgConnection, participant: ParticipantId) -> Result<()> {
    sqlx::query!(
        "update queue_place set position = 0, items_expected_at = null where participant_id = $1",
        participant.0
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Locks all of the study's participants and rewinds them, for when slots open or close anywhere in the queue.
pub async fn rewind_all(conn: &mut PgConnection, study_id: StudyId) -> Result<()> {
    participants::lock_all(conn, study_id).await?;
    sqlx::query!(
        "update queue_place set position = 0, items_expected_at = null
         where participant_id in (select id from participant where study_id = $1)",
        study_id.0
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Rewinds to `front`, from where an import has placed its items. It leaves alone those to whom that makes no
/// difference, since each of the others waits for the import's commit.
pub async fn rewind_for_import(conn: &mut PgConnection, study_id: StudyId, front: f64) -> Result<()> {
    sqlx::query!(
        "update queue_place set position = least(position, $2), items_expected_at = null
         where participant_id in (
           select id from participant p join queue_place q on q.participant_id = p.id
           where study_id = $1 and (position > $2 or items_expected is not null) order by id for no key update of p)",
        study_id.0,
        front
    )
    .execute(conn)
    .await?;
    Ok(())
}
