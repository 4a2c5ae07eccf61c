//! The instructions' page: having read it, and the topics opted out of there.

use serde_json::Value;
use sqlx::{PgExecutor, PgPool};

use super::participants::{self, Participant};
use super::slots;
use crate::error::Result;
use crate::studies::Study;

/// `opted_out` holds places in the study's list of topics, as it stood at this `version` of the page.
pub async fn note_read(
    db: &PgPool,
    study: &Study,
    rater: &Participant,
    version: i32,
    opted_out: &[usize],
) -> Result<()> {
    // The list may have changed, so the page is shown again.
    if version != study.instructions_version {
        return Ok(());
    }
    let topics = study.definition.topics.iter().enumerate().filter(|(place, _)| opted_out.contains(place));
    let patterns: Vec<Value> = topics.map(|(_, topic)| topic.pattern()).collect();
    let mut tx = db.begin().await?;
    let rater = participants::lock(&mut tx, rater.id).await?;
    // What someone would rather not read is sensitive, and is stored only with consent.
    if rater.consent_id.is_none() {
        return Ok(());
    }
    sqlx::query!(
        "update participant set instructions_read = $2, opt_outs = $3, queue_position = 0, items_expected_at = null where id = $1",
        rater.id,
        version,
        &patterns
    )
    .execute(&mut *tx)
    .await?;
    // The item in hand may be on a topic that they have just ticked.
    if patterns.iter().any(|pattern| !rater.opt_outs.contains(pattern)) {
        slots::release_rater(&mut tx, rater.id).await?;
    }
    Ok(tx.commit().await?)
}

/// Each topic's label, and how many of the raters who gave this scope have opted out of it.
pub async fn counts(db: impl PgExecutor<'_>, study: &Study, scope: &str) -> Result<Vec<(String, i64)>> {
    let patterns: Vec<Value> = study.definition.topics.iter().map(|topic| topic.pattern()).collect();
    let counts = sqlx::query_scalar!(
        r#"select (select count(*) from participant p join consent c on c.id = p.consent_id
                   where p.study_id = $1 and $3 = any(c.scopes) and t.pattern = any(opt_outs)) as "n!"
           from unnest($2::jsonb[]) with ordinality t (pattern, place) order by place"#,
        study.id,
        &patterns,
        scope
    );
    Ok(study.definition.topics.iter().map(|topic| topic.label.clone()).zip(counts.fetch_all(db).await?).collect())
}
