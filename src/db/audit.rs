//! The append-only log. It holds no rater's words, and names raters only by their pseudonym or their account's number.

use chrono::{DateTime, Utc};
use sqlx::{PgConnection, PgPool};

use super::ids::{AccountId, EventId};
use crate::base::error::Result;
use crate::base::word_enum::word_enum;

word_enum!(Topic {
    Account = "account",
    Study = "study",
    Import = "import",
    Consent = "consent",
    Exclusion = "exclusion",
    Export = "export",
});

/// Who does something.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Actor {
    pub name: String,
    pub account_id: Option<AccountId>,
    pub is_admin: bool,
}

impl Actor {
    /// Whoever runs a command, who acts as an admin. No account can have this name, as it holds a space.
    pub fn command_line() -> Self {
        Self { name: "command line".into(), account_id: None, is_admin: true }
    }

    /// A rater acting for themselves, who is named by the event's pseudonym alone.
    pub fn rater() -> Self {
        Self { name: "the rater".into(), account_id: None, is_admin: false }
    }
}

pub struct Event<'a> {
    pub topic: Topic,
    pub study: Option<&'a str>,
    pub pseudonym: Option<&'a str>,
    pub detail: String,
}

impl<'a> Event<'a> {
    pub fn new(topic: Topic, detail: impl Into<String>) -> Self {
        Self { topic, study: None, pseudonym: None, detail: detail.into() }
    }

    pub fn study(self, slug: &'a str) -> Self {
        Self { study: Some(slug), ..self }
    }

    pub fn rater(self, pseudonym: &'a str) -> Self {
        Self { pseudonym: Some(pseudonym), ..self }
    }

    /// Writes the event. Call this in the transaction that makes the change, so that neither exists without the other.
    pub async fn record(self, conn: &mut PgConnection, actor: &Actor) -> Result<()> {
        sqlx::query!(
            "insert into audit_event (actor, topic, study, pseudonym, detail) values ($1, $2, $3, $4, $5)",
            actor.name,
            self.topic.as_str(),
            self.study,
            self.pseudonym,
            self.detail,
        )
        .execute(conn)
        .await?;
        Ok(())
    }
}

/// Which events to list. Empty texts match everything.
#[derive(Default)]
pub struct Filter {
    pub topic: Option<Topic>,
    pub study: String,
    /// Part of the actor, the pseudonym or the detail.
    pub text: String,
    /// Only events older than the one with this id.
    pub before: Option<EventId>,
}

pub struct Logged {
    pub id: EventId,
    pub at: DateTime<Utc>,
    pub actor: String,
    pub topic: String,
    pub study: Option<String>,
    pub pseudonym: Option<String>,
    pub detail: String,
}

/// The events that match, newest first.
pub async fn search(db: &PgPool, filter: &Filter, most: i64) -> Result<Vec<Logged>> {
    let events = sqlx::query_as!(
        Logged,
        r#"select id as "id: EventId", at, actor, topic, study, pseudonym, detail from audit_event
         where topic = coalesce($1, topic) and ($2 = '' or study = $2) and id < coalesce($4, id + 1)
           and strpos(lower(concat_ws(' ', actor, pseudonym, detail)), lower($3)) > 0
         order by id desc limit $5"#,
        filter.topic.map(Topic::as_str),
        filter.study.trim(),
        filter.text.trim(),
        filter.before as _,
        most
    );
    Ok(events.fetch_all(db).await?)
}
