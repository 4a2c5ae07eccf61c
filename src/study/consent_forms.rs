//! The versions of a study's consent form.

use sqlx::{PgConnection, PgExecutor};

use super::{ConsentText, Definition, Study, Task};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::quoted;
use crate::db::ids::StudyId;

/// The text that a coordinator starts from, with its blanks.
pub fn starting_text(task: Task) -> &'static str {
    match task {
        Task::Rate(_) => include_str!("starting_consent.md"),
        Task::Write(_) => include_str!("starting_writer_consent.md"),
    }
}

pub struct Form {
    pub version: i32,
    pub text: String,
    pub sha256: String,
}

/// The form that raters are asked to agree to now.
pub async fn latest(db: impl PgExecutor<'_>, study: &Study) -> Result<Form> {
    let none = || Error::Invalid("This study has no consent form yet. Come back once it has opened.".into());
    all(db, study).await?.pop().ok_or_else(none)
}

/// Every version, oldest first.
pub async fn all(db: impl PgExecutor<'_>, study: &Study) -> Result<Vec<Form>> {
    let forms = sqlx::query_as!(
        Form,
        "select version, text, sha256 from consent_form where study_id = $1 order by version",
        study.id.0
    );
    Ok(forms.fetch_all(db).await?)
}

/// Makes this the study's latest text. A version that nobody has answered is rewritten in place.
pub(super) async fn publish(conn: &mut PgConnection, study_id: StudyId, consent: &ConsentText) -> Result<()> {
    // The lock comes first, so that an answer being stored now is seen by the next statement.
    sqlx::query!("select version from consent_form where study_id = $1 for update", study_id.0)
        .fetch_all(&mut *conn)
        .await?;
    sqlx::query!(
        r#"with latest as (
             select version, text <> $2 and exists (
                      select from consent where study_id = $1 and form_version = f.version) as outgrown
             from consent_form f where study_id = $1 order by version desc limit 1),
           stored as (
             insert into consent_form (study_id, version, text, sha256)
             values ($1, coalesce((select version + outgrown::int from latest), 1), $2,
                     encode(sha256(convert_to($2, 'UTF8')), 'hex'))
             on conflict (study_id, version) do update set text = excluded.text, sha256 = excluded.sha256
             returning version)
           update study set consent_version = version,
                  consent_required_from = case when $3 then version else consent_required_from end
           from stored where id = $1"#,
        study_id.0,
        consent.text,
        consent.needs_fresh_consent
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Refuses a study that has no consent text, or one with `[[blanks]]` left. An open study must pass this.
pub fn check_complete(definition: &Definition) -> Result<()> {
    let Some(consent) = &definition.consent else {
        invalid!(
            "The study has no consent text. Write one on its Consent page, or as `text` under `[consent]` in its file."
        );
    };
    if let Some((blank, _)) = consent.text.split_once("[[").and_then(|(_, rest)| rest.split_once("]]")) {
        invalid!("The consent text still has the blank {}. Replace it, with its double brackets.", quoted(blank));
    }
    Ok(())
}
