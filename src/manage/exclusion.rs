//! Leaving a rater's ratings out of the report. It deletes nothing, and can be undone.

use sqlx::PgPool;

use crate::base::error::{Result, invalid};
use crate::base::prose::{count, quoted};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::ParticipantId;
use crate::people::work;
use crate::quality::board::{self, BoardRow};
use crate::queue::{leases, slots};
use crate::study::{self, Study};
use crate::tasks::records;

/// Excludes the rater for this reason, or with `None` counts their ratings again. Returns what to tell the user.
pub async fn set(db: &PgPool, actor: &Actor, study: &Study, pseudonym: &str, reason: Option<&str>) -> Result<String> {
    study.check_rates()?;
    let reason = reason.map(str::trim);
    if reason.is_some_and(|reason| !(1..=500).contains(&reason.chars().count())) {
        invalid!("An exclusion needs a reason, of up to 500 characters. It goes into the analysis export.");
    }
    let board = if reason.is_some() { board::rows(db, study).await? } else { Vec::new() };
    let signs = board.iter().find(|row| row.work.pseudonym == pseudonym).map(BoardRow::signs).unwrap_or_default();
    let (mut tx, _) = study::begin(db, study).await?;
    let rater = sqlx::query!(
        r#"select id as "id: ParticipantId", exclusion from participant
           where study_id = $1 and pseudonym = $2 and consent_id is not null for no key update"#,
        study.id.0,
        pseudonym
    );
    let Some(rater) = rater.fetch_optional(&mut *tx).await? else {
        invalid!("No rater on the board has the pseudonym {}. Choose one from the list.", quoted(pseudonym));
    };
    work::set_exclusion(&mut tx, rater.id, reason, &signs).await?;
    let mut items = leases::expire(&mut tx, rater.id).await?;
    items.extend(records::items_of(&mut tx, rater.id).await?);
    slots::settle(&mut tx, &items).await?;
    if rater.exclusion.is_some() != reason.is_some() {
        // The reason is free text that could name the rater, so the log does not repeat it.
        let detail = if reason.is_some() { "Excluded the rater" } else { "Undid the exclusion" };
        Event::new(Topic::Exclusion, detail).study(study.slug()).rater(pseudonym).record(&mut tx, actor).await?;
    }
    let over = slots::count_over(&mut tx, &items).await?;
    tx.commit().await?;
    Ok(match (reason, over) {
        (Some(_), _) => format!("{pseudonym} is excluded, and their slots are open again."),
        (None, 0) => format!("{pseudonym} counts again."),
        (None, _) => format!(
            "{pseudonym} counts again. That leaves {} with more ratings than the study asks for. They all count.",
            count(over, "item")
        ),
    })
}
