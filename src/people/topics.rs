//! The instructions' page: having read it, and the topics opted out of there.

use serde_json::Value;
use sqlx::{PgConnection, PgExecutor, PgPool};

use super::participants::{self, Participant};
use crate::base::error::Result;
use crate::queue::slots;
use crate::study::{OptOutTopic, Study};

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
    let in_hand = sqlx::query_scalar!(
        "select 1 from assignment a join dialogue d on d.id = a.dialogue_id
         where a.participant_id = $1 and a.state = 'leased' and d.tags @> any($2)",
        rater.id,
        &patterns
    );
    if in_hand.fetch_optional(&mut *tx).await?.is_some() {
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

/// The labels of the topics that no dialogue is tagged with, so that opting out of them does nothing.
pub async fn unmatched(db: &PgPool, study: &Study) -> Result<Vec<String>> {
    let mut labels = Vec::new();
    for topic in &study.definition.topics {
        let tagged = sqlx::query_scalar!(
            "select 1 from dialogue where study_id = $1 and tags @> $2 limit 1",
            study.id,
            topic.pattern()
        );
        labels.extend(tagged.fetch_optional(db).await?.is_none().then(|| topic.label.clone()));
    }
    Ok(labels)
}

/// Whoever opted out of a topic stays out of it when its tag or value is corrected.
pub async fn carry_over(conn: &mut PgConnection, old: &Study, topics: &[OptOutTopic]) -> Result<()> {
    for was in &old.definition.topics {
        let successor = topics.iter().find(|is| is.label == was.label);
        if let Some(is) = successor.filter(|_| !topics.contains(was)) {
            slots::rewind_raters(conn, old.id).await?;
            sqlx::query!(
                "update participant set opt_outs = opt_outs || $3::jsonb where study_id = $1 and $2 = any(opt_outs)",
                old.id,
                was.pattern(),
                is.pattern()
            )
            .execute(&mut *conn)
            .await?;
        }
    }
    Ok(())
}
