//! The end of a study's retention period.

use sqlx::PgPool;

use crate::accounts::logins;
use crate::base::error::Result;
use crate::db::audit::{Actor, Event, Topic};
use crate::people::erasure;
use crate::study::{records, replies};

/// Destroys the links from ratings to people in each study whose period has run out. The ratings
/// stay under their pseudonyms, and the private links go on working.
pub async fn enforce(db: &PgPool) -> Result<()> {
    let actor = Actor { name: "retention period".into(), ..Actor::command_line() };
    let mut tx = db.begin().await?;
    for study in records::end_retention_periods(&mut tx).await? {
        let participants = erasure::anonymise_study(&mut tx, study.id).await?;
        replies::anonymise_writers(&mut tx, study.id).await?;
        logins::end_of_participants(&mut tx, &participants).await?;
        let event = Event::new(Topic::Study, "Destroyed the links to people and the payment rows");
        event.study(&study.slug).record(&mut tx, &actor).await?;
    }
    Ok(tx.commit().await?)
}
