//! Raters who come from Prolific: a study's link and codes, and the limits that end their part.

use sqlx::{PgConnection, PgExecutor, PgPool};

use super::participants::{self, Outcome, Participant};
use crate::base::error::{Result, invalid};
use crate::base::token;
use crate::db::audit::{Actor, Event, Topic};
use crate::study::Study;

/// What Prolific adds to a study's link.
pub const PARAMETERS: [&str; 3] = ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID"];

#[derive(Clone, PartialEq)]
pub struct Settings {
    pub quota: i32,
    pub most_skips: i32,
    /// This many failed attention items end a rater's part.
    pub attention_failures: i32,
    pub code_finished: String,
    pub code_declined: String,
    pub code_failed_qualification: String,
    pub code_failed_attention: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            quota: 30,
            most_skips: 10,
            attention_failures: 2,
            code_finished: token::code(),
            code_declined: token::code(),
            code_failed_qualification: token::code(),
            code_failed_attention: token::code(),
        }
    }
}

pub async fn settings(db: impl PgExecutor<'_>, study: &Study) -> Result<Option<Settings>> {
    let settings = sqlx::query_as!(
        Settings,
        "select quota, most_skips, attention_failures, code_finished, code_declined, code_failed_qualification, code_failed_attention
         from prolific where study_id = $1",
        study.id
    );
    Ok(settings.fetch_optional(db).await?)
}

/// The path and query to give Prolific, which fills in the placeholders.
pub async fn link(db: &PgPool, study: &Study) -> Result<Option<String>> {
    let secret =
        sqlx::query_scalar!("select secret from prolific where study_id = $1", study.id).fetch_optional(db).await?;
    let query = PARAMETERS.map(|name| format!("{name}={{{{%{name}%}}}}")).join("&");
    Ok(secret.map(|secret| format!("/prolific/{secret}?{query}")))
}

/// With `new_link`, the old link stops working.
pub async fn save(db: &PgPool, actor: &Actor, study: &Study, settings: &Settings, new_link: bool) -> Result<()> {
    if !(1..=10_000).contains(&settings.quota) || settings.most_skips < 0 || settings.attention_failures < 1 {
        invalid!("Give a quota of 1 to 10,000 items, 0 or more skips, and 1 or more failed attention items.");
    }
    let codes = [
        &settings.code_finished,
        &settings.code_declined,
        &settings.code_failed_qualification,
        &settings.code_failed_attention,
    ];
    if codes.iter().any(|code| !(1..=64).contains(&code.len()) || !code.chars().all(|c| c.is_ascii_alphanumeric())) {
        invalid!(
            "A completion code has up to 64 letters and digits. Copy each from Prolific, or copy these to Prolific."
        );
    }
    if codes[1..].contains(&codes[0]) {
        invalid!("Another ending has the code for finishing. Give that one a code of its own.");
    }
    let mut tx = db.begin().await?;
    sqlx::query!(
        "insert into prolific values ($1, $2, $3, $4, $5, $6, $7, $8, $9) on conflict (study_id) do update set
           secret = case when $10 then $2 else prolific.secret end, quota = $3, most_skips = $4, attention_failures = $5,
           code_finished = $6, code_declined = $7, code_failed_qualification = $8, code_failed_attention = $9",
        study.id,
        token::secret(),
        settings.quota,
        settings.most_skips,
        settings.attention_failures,
        codes[0],
        codes[1],
        codes[2],
        codes[3],
        new_link
    )
    .execute(&mut *tx)
    .await?;
    let detail = if new_link { "Replaced the Prolific link" } else { "Saved the Prolific settings" };
    Event::new(Topic::Study, detail).study(study.slug()).record(&mut tx, actor).await?;
    Ok(tx.commit().await?)
}

/// Returns whether the rater's part has ended. For raters with an account, a person decides.
pub async fn end_if_inattentive(conn: &mut PgConnection, rater: &Participant) -> Result<bool> {
    let failed = sqlx::query_scalar!(
        "select 1 from prolific where study_id = $1 and attention_failures <= (
           select count(*) from consented_rating where participant_id = $2 and left_out = 'attention' and correct < 1)",
        rater.study_id,
        rater.id
    );
    let ends = rater.quota.is_some() && failed.fetch_optional(&mut *conn).await?.is_some();
    if ends {
        participants::finish(conn, rater.id, Outcome::FailedAttention).await?;
    }
    Ok(ends)
}

pub async fn end_if_skipping(conn: &mut PgConnection, rater: &Participant) -> Result<()> {
    let over = sqlx::query_scalar!(
        "select 1 from prolific join participant p using (study_id) where p.id = $1 and p.skips > most_skips",
        rater.id
    );
    if rater.quota.is_some() && over.fetch_optional(&mut *conn).await?.is_some() {
        participants::finish(conn, rater.id, Outcome::Returned).await?;
    }
    Ok(())
}
