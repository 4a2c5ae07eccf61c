//! A rater's own ratings, as blind as the page on which they were given.

use serde_json::json;
use sqlx::PgPool;
use sqlx::types::Json;

use super::form;
use crate::base::error::Result;
use crate::base::sheet::Sheet;
use crate::people::participants::Participant;
use crate::study::kinds::form::Screen;
use crate::study::{Answers, Criterion, Side, Study};

/// CSV of random ids and places on the screen. It does not say which ratings count, as that
/// would tell gold items from the rest.
pub async fn ratings_csv(db: &PgPool, study: &Study, rater: &Participant) -> Result<Vec<u8>> {
    let rows = sqlx::query!(
        r#"select r.assignment_id, r.version, r.created_at as "at!", r.seconds, r.shown_first as "shown_first: Side",
                  r.answers as "answers!: Json<Answers>", d.checklist as "checklist: Json<Vec<Criterion>>"
           from consented_rating r join item i on i.id = r.item_id join dialogue d on d.id = i.dialogue_id
           where r.participant_id = $1 and r.assignment_id is not null order by r.id"#,
        rater.id.0
    );
    let mut sheet = Sheet::new(Vec::new(), &["rating", "version", "rated_at", "seconds", "question", "answer"])?;
    for row in rows.fetch_all(db).await? {
        let screen = Screen { shown_first: row.shown_first.unwrap_or(Side::A), checklist: &row.checklist };
        let fields = form::fields_of(&study.definition, &row.answers, screen);
        for (name, value) in fields.0 {
            sheet.row(&json!({
                "rating": row.assignment_id, "version": row.version, "rated_at": row.at.format("%Y-%m-%dT%H:%M:%SZ").to_string(),
                "seconds": row.seconds.map(f64::round), "question": name.strip_prefix("q."), "answer": value,
            }))?;
        }
    }
    sheet.finish()
}
