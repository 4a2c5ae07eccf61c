//! The rows of the codebook, and of the codes that reasons were given.

use serde_json::json;
use sqlx::PgConnection;

use super::Purpose;
use super::rows::Emit;
use crate::base::error::Result;
use crate::base::prose::count;
use crate::reasons::{codebook, coded};
use crate::study::Study;

pub async fn codebook(conn: &mut PgConnection, study: &Study, emit: Emit<'_>) -> Result<()> {
    codebook::all(conn, study)
        .await?
        .iter()
        .try_for_each(|code| emit(&json!({"code": code.name, "meaning": code.meaning})))
}

pub async fn codings(conn: &mut PgConnection, study: &Study, purpose: Purpose, emit: Emit<'_>) -> Result<()> {
    let codes = codebook::all(&mut *conn, study).await?;
    for reason in coded::all(conn, study, purpose == Purpose::Release).await? {
        for (coding, code) in reason.codings.0.iter().flat_map(|coding| codes.iter().map(move |code| (coding, code))) {
            let Some(applies) = coding.applies(code.id) else { continue };
            emit(&json!({
                "item": reason.item,
                "rater": (!reason.by_judge).then_some(&reason.name),
                "judge": reason.by_judge.then_some(&reason.name),
                "shown_first": reason.shown_first,
                "question": reason.question,
                "coder": coding.coder.map_or("settled".into(), |number| format!("coder-{number}")),
                "code": code.name,
                "applies": applies,
            }))?;
        }
    }
    Ok(())
}

/// A line on the codes that the bundle holds; `None` if the study has no codebook.
pub async fn in_words(conn: &mut PgConnection, study: &Study, purpose: Purpose) -> Result<Option<String>> {
    if codebook::all(&mut *conn, study).await?.is_empty() {
        return Ok(None);
    }
    let reasons = count(coded::all(conn, study, purpose == Purpose::Release).await?.len(), "written reason");
    Ok(Some(format!(
        "The team's codebook, and its codes on {reasons}. A reason that is left out has its codes left out"
    )))
}
