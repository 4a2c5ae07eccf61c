//! The topics that participants opt out of, which they do on the instructions' page.

use serde_json::Value;
use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::base::error::Result;
use crate::db::ids::ParticipantId;
use crate::study::{OptOutTopic, Study};

/// A box on the instructions' page.
#[derive(Clone, Copy, PartialEq)]
pub enum TopicBox {
    /// The topic at this place in the study's list.
    Listed(usize),
    /// Whatever the participant refused under a tag that the list no longer has.
    Earlier,
}

impl TopicBox {
    /// The box that stands for one of a participant's opt-outs.
    pub fn of(study: &Study, opt_out: &Value) -> Self {
        study.definition.topics.iter().position(|topic| topic.pattern() == *opt_out).map_or(Self::Earlier, Self::Listed)
    }
}

impl std::fmt::Display for TopicBox {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Listed(place) => place.fmt(f),
            Self::Earlier => f.write_str("earlier"),
        }
    }
}

impl std::str::FromStr for TopicBox {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "earlier" { Ok(Self::Earlier) } else { text.parse().map(Self::Listed) }
    }
}

/// The boxes of one instructions' page.
pub struct TopicChoices {
    pub ticked_when_shown: Vec<TopicBox>,
    pub ticked: Vec<TopicBox>,
}

impl TopicChoices {
    /// A participant's opt-outs after this page. One ends only if its box was shown ticked, and they unticked it.
    pub fn applied_to(&self, study: &Study, opt_outs: &[Value]) -> Vec<Value> {
        let is_unticked = |shown: TopicBox| self.ticked_when_shown.contains(&shown) && !self.ticked.contains(&shown);
        let mut refused = opt_outs.to_vec();
        refused.retain(|opt_out| !is_unticked(TopicBox::of(study, opt_out)));
        for (place, topic) in study.definition.topics.iter().enumerate() {
            if self.ticked.contains(&TopicBox::Listed(place)) && !refused.contains(&topic.pattern()) {
                refused.push(topic.pattern());
            }
        }
        refused
    }
}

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
        if !is_tagged(db, study, topic).await? {
            labels.push(topic.label.clone());
        }
    }
    Ok(labels)
}

/// Whether any dialogue is about the topic.
pub async fn is_tagged(db: impl PgExecutor<'_>, study: &Study, topic: &OptOutTopic) -> Result<bool> {
    let tagged = sqlx::query_scalar!(
        "select 1 from dialogue where study_id = $1 and tags @> $2 limit 1",
        study.id.0,
        topic.pattern()
    );
    Ok(tagged.fetch_optional(db).await?.is_some())
}

/// Whether anyone has opted out of the topic.
pub async fn is_refused(conn: &mut PgConnection, study: &Study, topic: &OptOutTopic) -> Result<bool> {
    let refused = sqlx::query_scalar!(
        "select 1 from participant where study_id = $1 and $2 = any(opt_outs) limit 1",
        study.id.0,
        topic.pattern()
    );
    Ok(refused.fetch_optional(conn).await?.is_some())
}

/// Keeps whoever opted out of a topic out of it when its tag or value is corrected. The caller has locked them all.
pub async fn carry_over(conn: &mut PgConnection, old: &Study, topics: &[OptOutTopic]) -> Result<()> {
    for was in &old.definition.topics {
        let successor = topics.iter().find(|is| is.label == was.label);
        if let Some(is) = successor.filter(|_| !topics.contains(was)) {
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
