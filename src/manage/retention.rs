//! The end of a study's retention period.

use sqlx::PgPool;

use crate::base::error::Result;
use crate::db::audit::{Actor, Event, Topic};

/// Destroys the links from ratings to people in each study whose period has run out. The ratings
/// stay under their pseudonyms, and the private links go on working.
pub async fn enforce(db: &PgPool) -> Result<()> {
    let mut tx = db.begin().await?;
    let ended = sqlx::query_scalar!(
        r#"with ended as (
             update study set anonymised_at = now()
             where anonymised_at is null and closed_at + make_interval(days => (definition ->> 'retention_days')::int) <= now()
             returning id, slug),
           pools as (delete from study_pool where study_id in (select id from ended)),
           logins as (delete from login where participant_id in (select id from participant where study_id in (select id from ended))),
           unlinked as (
             update participant set account_id = null, imported_name = null, prolific_id = null, prolific_session = null,
                    items_rated = 0, warm_ups_rated = 0, active_seconds = 0, completion_code = null,
                    exclusion = case when exclusion is not null then '' end
             where study_id in (select id from ended))
           select slug as "slug!" from ended"#
    );
    let actor = Actor { name: "retention period".into(), ..Actor::command_line() };
    for slug in ended.fetch_all(&mut *tx).await? {
        Event::new(Topic::Study, "Destroyed the links to people and the payment rows")
            .study(&slug)
            .record(&mut tx, &actor)
            .await?;
    }
    Ok(tx.commit().await?)
}
