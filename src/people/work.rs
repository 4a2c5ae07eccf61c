//! The record of a participant's work. The database's function `credit_work` adds each rating to it.

use sqlx::{PgConnection, PgPool};

use super::participants::Ending;
use crate::base::error::Result;
use crate::db::ids::{AssignmentId, ParticipantId};

pub async fn note_active(conn: &mut PgConnection, id: ParticipantId) -> Result<()> {
    sqlx::query!("update participant set last_active_at = now() where id = $1", id.0).execute(conn).await?;
    Ok(())
}

/// Records a skip, and whether it `counts` towards a Prolific rater's limit.
pub async fn note_skip(conn: &mut PgConnection, id: ParticipantId, counts: bool) -> Result<()> {
    sqlx::query!(
        "update participant set skips = skips + 1, counted_skips = counted_skips + $2::bool::int where id = $1",
        id.0,
        counts
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Sends them back to the instructions, before their second try at the qualification.
pub async fn begin_second_try(conn: &mut PgConnection, id: ParticipantId) -> Result<()> {
    sqlx::query!("update participant set on_second_try = true, instructions_read = null where id = $1", id.0)
        .execute(conn)
        .await?;
    Ok(())
}

pub async fn note_feedback_read(db: &PgPool, id: ParticipantId, assignment: AssignmentId) -> Result<()> {
    sqlx::query!("update participant set feedback_due = null where id = $1 and feedback_due = $2", id.0, assignment.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Records how their part ended, unless it has ended already, and gives a Prolific rater their code.
/// `tasks::ending::end` also takes back their lease.
pub async fn note_ending(conn: &mut PgConnection, id: ParticipantId, ending: Ending) -> Result<()> {
    sqlx::query!(
        "update participant p set outcome = $2::text, completion_code = (
           select case $2 when 'finished' then code_finished when 'declined' then code_declined
                          when 'failed_qualification' then code_failed_qualification
                          when 'failed_attention' then code_failed_attention end
           from prolific where study_id = p.study_id and p.prolific_id is not null)
         where id = $1 and outcome is null",
        id.0,
        ending.as_str()
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Records why their ratings are left out of the report, or with `None` that they count again.
pub async fn set_exclusion(
    conn: &mut PgConnection,
    id: ParticipantId,
    reason: Option<&str>,
    signs: &[&str],
) -> Result<()> {
    sqlx::query!(
        "update participant set exclusion = $2, exclusion_signs = case when $2::text is not null then coalesce(exclusion_signs, $3) end where id = $1",
        id.0, reason, signs as _).execute(conn).await?;
    Ok(())
}
