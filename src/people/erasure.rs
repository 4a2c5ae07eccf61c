//! Destroying what is known of participants.

use sqlx::PgConnection;

use crate::base::error::Result;
use crate::db::ids::{ConsentId, ParticipantId, StudyId};

/// Leaves only the record of the `withdrawal`, and the totals of work that they are to be paid for.
pub async fn erase(conn: &mut PgConnection, id: ParticipantId, withdrawal: ConsentId) -> Result<()> {
    sqlx::query!(
        "with decisions as (delete from consent where participant_id = $1 and id <> $2)
         update participant set exclusion = null, exclusion_signs = null, declined_version = null, instructions_read = null,
                opt_outs = '{}', feedback_due = null, skips = 0, counted_skips = 0, on_second_try = false, last_active_at = null
         where id = $1",
        id.0,
        withdrawal.0
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Destroys a study's links to people and what they were to be paid, and returns its participants.
pub async fn anonymise_study(conn: &mut PgConnection, study_id: StudyId) -> Result<Vec<ParticipantId>> {
    let unlinked = sqlx::query_scalar!(
        r#"with pools as (delete from study_pool where study_id = $1)
           update participant set account_id = null, imported_name = null, prolific_id = null, prolific_session = null,
                  prolific_study = null, items_rated = 0, warm_ups_rated = 0, active_seconds = 0, completion_code = null,
                  exclusion = case when exclusion is not null then '' end
           where study_id = $1 returning id as "id: ParticipantId""#,
        study_id.0
    );
    Ok(unlinked.fetch_all(conn).await?)
}

/// Deletes a study's participants, and with them their consent records.
pub async fn delete_all(conn: &mut PgConnection, study_id: StudyId) -> Result<()> {
    sqlx::query!("delete from participant where study_id = $1", study_id.0).execute(conn).await?;
    Ok(())
}
