//! Leaving a rater's ratings out of the report. It deletes nothing, and can be undone.

use sqlx::PgPool;

use crate::base::error::{Result, invalid};
use crate::base::prose::quoted;
use crate::db::audit::{Actor, Event, Topic};
use crate::queue::slots;
use crate::study::{self, Study};

/// Excludes the rater for this reason, or with `None` counts their ratings again.
pub async fn set(db: &PgPool, actor: &Actor, study: &Study, pseudonym: &str, reason: Option<&str>) -> Result<()> {
    let reason = reason.map(str::trim);
    if reason.is_some_and(|reason| !(1..=500).contains(&reason.chars().count())) {
        invalid!("An exclusion needs a reason, of up to 500 characters. It goes into the analysis export.");
    }
    let mut tx = db.begin().await?;
    study::lock(&mut tx, study.slug()).await?;
    let rater = sqlx::query!(
        "select id, exclusion from participant where study_id = $1 and pseudonym = $2 and consent_id is not null for no key update",
        study.id,
        pseudonym
    );
    let Some(rater) = rater.fetch_optional(&mut *tx).await? else {
        invalid!("No rater on the board has the pseudonym {}. Choose one from the list.", quoted(pseudonym));
    };
    let items = sqlx::query_scalar!(
        r#"with marked as (update participant set exclusion = $2 where id = $1),
                released as (update assignment set state = 'expired' where participant_id = $1 and state = 'leased' returning item_id)
           select item_id as "id!" from rating where participant_id = $1 and not superseded union select item_id from released"#,
        rater.id,
        reason
    );
    let items = items.fetch_all(&mut *tx).await?;
    slots::settle(&mut tx, &items).await?;
    if rater.exclusion.is_some() != reason.is_some() {
        // The reason is free text that could name the rater, so the log does not repeat it.
        let detail = if reason.is_some() { "Excluded the rater" } else { "Undid the exclusion" };
        Event::new(Topic::Exclusion, detail).study(study.slug()).rater(pseudonym).record(&mut tx, actor).await?;
    }
    Ok(tx.commit().await?)
}
