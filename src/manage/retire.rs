//! Retiring items.

use sqlx::PgConnection;

use crate::base::error::Result;
use crate::db::ids::ItemId;
use crate::queue::{leases, places};
use crate::study::{Study, dialogues, items};
use crate::tasks::flags;

/// Takes items out of the queue and the report, and returns how many were live. Their ratings are kept.
/// The caller holds the study's lock.
pub async fn retire_items(conn: &mut PgConnection, study: &Study, ids: &[ItemId]) -> Result<u64> {
    places::rewind_all(conn, study.id).await?;
    let retired = items::mark_retired(conn, ids).await?;
    // A flag does not say which of an item's texts holds the data, and the others may be in live items too.
    for dialogue in flags::dialogues_with_personal_data(conn, ids).await? {
        dialogues::make_unshareable(conn, dialogue).await?;
    }
    flags::mark_handled(conn, ids).await?;
    leases::release_items(conn, ids).await?;
    Ok(retired)
}
