//! Raters who come from Prolific: a study's link and codes, and the limits that end their part.

use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgExecutor, PgPool};

use super::participants::Participant;
use crate::base::error::{Refusal, Result, invalid};
use crate::base::fields::Fields;
use crate::base::token;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::ParticipantId;
use crate::study::{self, Study};

/// What Prolific adds to a study's link.
pub const PARAMETERS: [&str; 3] = ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID"];

/// Who Prolific says that a visitor is. Nothing signs these, so they lead to a participant and never to an account.
pub struct ProlificIds {
    pub person: String,
    pub session: String,
    /// Prolific's study, of which one of ours may have several.
    pub batch: String,
}

impl ProlificIds {
    pub fn read(query: &Fields) -> Result<Self> {
        let filled = |name: &str| {
            let value = query.get(name).trim();
            let fit = (1..=64).contains(&value.len()) && value.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            if fit { Ok(value.to_lowercase()) } else { Err(Refusal::Invalid.saying("prolific-unfilled")) }
        };
        Ok(Self { person: filled("PROLIFIC_PID")?, session: filled("SESSION_ID")?, batch: filled("STUDY_ID")? })
    }
}

/// The study whose link has this secret.
pub async fn study_of(db: &PgPool, secret: &str) -> Result<Study> {
    let slug = sqlx::query_scalar!("select slug from prolific join study on id = study_id where secret = $1", secret);
    study::find(db, &slug.fetch_optional(db).await?.ok_or_else(|| Refusal::NotFound.saying("prolific-unknown-link"))?)
        .await
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ProlificSettings {
    pub quota: i32,
    pub most_skips: i32,
    /// This many failed attention items end a rater's part.
    pub attention_failures: i32,
    pub code_finished: String,
    pub code_declined: String,
    pub code_failed_qualification: String,
    pub code_failed_attention: String,
}

impl Default for ProlificSettings {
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

pub async fn settings(db: impl PgExecutor<'_>, study: &Study) -> Result<Option<ProlificSettings>> {
    let settings = sqlx::query_as!(
        ProlificSettings,
        "select quota, most_skips, attention_failures, code_finished, code_declined, code_failed_qualification, code_failed_attention
         from prolific where study_id = $1",
        study.id.0
    );
    Ok(settings.fetch_optional(db).await?)
}

/// The path and query to give Prolific, which fills in the placeholders.
pub async fn link(db: &PgPool, study: &Study) -> Result<Option<String>> {
    let secret =
        sqlx::query_scalar!("select secret from prolific where study_id = $1", study.id.0).fetch_optional(db).await?;
    let query = PARAMETERS.map(|name| format!("{name}={{{{%{name}%}}}}")).join("&");
    Ok(secret.map(|secret| format!("/prolific/{secret}?{query}")))
}

/// Applies `change` to the stored settings, or to the defaults. With `new_link`, the old link stops working.
pub async fn save(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    change: impl FnOnce(&mut Option<ProlificSettings>) -> Result<()>,
    new_link: bool,
) -> Result<()> {
    let (mut tx, _) = study::begin(db, study).await?;
    let mut stored = settings(&mut *tx, study).await?;
    change(&mut stored)?;
    let settings = stored.unwrap_or_default();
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
    sqlx::query!(
        "insert into prolific values ($1, $2, $3, $4, $5, $6, $7, $8, $9) on conflict (study_id) do update set
           secret = case when $10 then $2 else prolific.secret end, quota = $3, most_skips = $4, attention_failures = $5,
           code_finished = $6, code_declined = $7, code_failed_qualification = $8, code_failed_attention = $9",
        study.id.0,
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

/// Whether a Prolific rater has failed as many attention items as end their part.
pub async fn is_inattentive(conn: &mut PgConnection, rater: &Participant) -> Result<bool> {
    let failed = sqlx::query_scalar!(
        "select 1 from prolific where study_id = $1 and attention_failures <= (
           select count(*) from consented_rating where participant_id = $2 and left_out = 'attention' and correct < 1)",
        rater.study_id.0,
        rater.id.0
    );
    Ok(failed.fetch_optional(conn).await?.is_some())
}

/// Records the batch that a participant first came from.
pub async fn note_batch(conn: &mut PgConnection, id: ParticipantId, ids: &ProlificIds) -> Result<()> {
    sqlx::query!(
        "update participant set prolific_study = $2 where id = $1 and prolific_study is null",
        id.0,
        ids.batch
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Adds a participant who has come by the study's link.
pub async fn add_participant(
    conn: &mut PgConnection,
    study: &Study,
    ids: &ProlificIds,
    quota: i32,
) -> Result<ParticipantId> {
    let added = sqlx::query_scalar!(
        r#"insert into participant (study_id, pseudonym, prolific_id, prolific_session, quota, group_name, last_active_at)
           values ($1, $2, $3, $4, $5, 'prolific', now()) returning id as "id: ParticipantId""#,
        study.id.0,
        token::pseudonym(),
        ids.person,
        ids.session,
        quota
    );
    Ok(added.fetch_one(conn).await?)
}
