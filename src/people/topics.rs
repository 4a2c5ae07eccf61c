//! The topics that participants opt out of, which they do on the instructions' page.

use serde_json::Value;
use sqlx::{PgConnection, PgExecutor, PgPool};

use super::participants;
use crate::base::error::Result;
use crate::db::ids::ParticipantId;
use crate::study::{OptOutTopic, Study};

/// Records that they have read this version of the instructions, and the topics that they refused there.
pub async fn note_choices(conn: &mut PgConnection, id: ParticipantId, version: i32, opt_outs: &[Value]) -> Result<()> {
    sqlx::query!("update participant set instructions_read = $2, opt_outs = $3 where id = $1", id.0, version, opt_outs)
        .execute(conn)
        .await?;
    Ok(())
}

/// For each topic's label, how many of the raters who gave this scope have opted out of it.
pub async fn counts(db: impl PgExecutor<'_>, study: &Study, scope: &str) -> Result<Vec<(String, i64)>> {
    let patterns: Vec<Value> = study.definition.topics.iter().map(|topic| topic.pattern()).collect();
    let counts = sqlx::query_scalar!(
        r#"select (select count(*) from participant p join consent c on c.id = p.consent_id
                   where p.study_id = $1 and $3 = any(c.scopes) and t.pattern = any(opt_outs)) as "n!"
           from unnest($2::jsonb[]) with ordinality t (pattern, place) order by place"#,
        study.id.0,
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
            study.id.0,
            topic.pattern()
        );
        labels.extend(tagged.fetch_optional(db).await?.is_none().then(|| topic.label.clone()));
    }
    Ok(labels)
}

/// Keeps whoever opted out of a topic out of it when its tag or value is corrected.
pub async fn carry_over(conn: &mut PgConnection, old: &Study, topics: &[OptOutTopic]) -> Result<()> {
    for was in &old.definition.topics {
        let successor = topics.iter().find(|is| is.label == was.label);
        if let Some(is) = successor.filter(|_| !topics.contains(was)) {
            participants::lock_all(conn, old.id).await?;
            sqlx::query!(
                "update participant set opt_outs = opt_outs || $3::jsonb where study_id = $1 and $2 = any(opt_outs)",
                old.id.0,
                was.pattern(),
                is.pattern()
            )
            .execute(&mut *conn)
            .await?;
        }
    }
    Ok(())
}
