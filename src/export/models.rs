//! `models.json` and `reasoning.jsonl`: how to run each model again, and why each judge answered as it did.

use std::io::{BufWriter, Write};

use futures_util::TryStreamExt;
use serde_json::json;
use sqlx::PgConnection;

use super::Purpose;
use super::archive::{Archive, broken};
use crate::base::error::Result;
use crate::models::reasoning;
use crate::models::record::ModelRecord;
use crate::study::Study;

/// Adds both files, if any model was run. Reasoning is released only where a judge's written answers are.
pub async fn write(
    conn: &mut PgConnection,
    study: &Study,
    purpose: Purpose,
    models: &[ModelRecord],
    archive: &mut Archive<impl Write>,
) -> Result<()> {
    if models.is_empty() {
        return Ok(());
    }
    archive.add("models.json", serde_json::to_string_pretty(models).map_err(broken)? + "\n")?;
    let mut output = BufWriter::new(archive.start("reasoning.jsonl")?);
    let mut rows = sqlx::query!(
        r#"select i.name as item, v.judge, v.shown_first, c.outcome, c.raw as "raw!"
           from verdict v join verdict_call c on c.verdict_id = v.id join item i on i.id = v.item_id
           join dialogue d on d.id = i.dialogue_id
           where v.study_id = $1 and c.raw is not null
             and ($2 or coalesce(d.shareable, $3) and i.retired_at is null and i.id not in (select id from unreleased_item))
           order by v.item_id, v.judge, v.shown_first"#,
        study.id.0,
        purpose == Purpose::Analysis,
        study.definition.shareable
    )
    .fetch(conn);
    while let Some(row) = rows.try_next().await? {
        let line = json!({
            "item": row.item,
            "judge": row.judge,
            "shown_first": row.shown_first,
            "outcome": row.outcome,
            "reasoning": reasoning(&row.raw),
        });
        writeln!(output, "{line}").map_err(broken)?;
    }
    output.flush().map_err(broken)
}
