//! What each rater did and is owed. It holds no answer and no pseudonym.

use std::collections::BTreeMap;

use serde_json::json;
use sqlx::PgPool;

use crate::base::error::{Result, invalid};
use crate::base::sheet::Sheet;
use crate::base::word_enum::word_enum;
use crate::study::Study;

/// What work is paid, in the currency that raters are paid in.
#[derive(Clone, Copy, Default)]
pub struct Rates {
    pub per_item: f64,
    pub per_hour: f64,
    /// What Prolific has paid each of its raters who finished, to be taken off their amount.
    pub prolific_reward: f64,
    /// The same for each who was screened out by the qualification.
    pub screen_out_reward: f64,
}

word_enum!(
    /// Where a rater's work stands. A rater with an account has none until they stop for good.
    WorkStatus {
        AtWork = "at_work",
        /// They have been away for longer than a lease.
        DroppedOut = "dropped_out",
        Withdrawn = "withdrawn",
        Finished = "finished",
        Declined = "declined",
        FailedQualification = "failed_qualification",
        FailedAttention = "failed_attention",
        Returned = "returned",
    }
);

/// One rater's row of the payment sheet.
pub struct Line {
    /// An account's name or a Prolific id.
    pub name: String,
    pub prolific: bool,
    /// Prolific's id of the study that they came from. It is not known of those who came before it was stored.
    pub batch: Option<String>,
    pub status: Option<WorkStatus>,
    pub items: i32,
    pub active_seconds: f64,
    pub amount: f64,
}

impl Line {
    pub fn status_in_words(&self) -> String {
        self.status.map_or_else(String::new, |status| status.as_str().replace('_', " "))
    }
}

pub async fn lines(db: &PgPool, study: &Study, rates: Rates) -> Result<Vec<Line>> {
    if [rates.per_item, rates.per_hour, rates.prolific_reward, rates.screen_out_reward]
        .iter()
        .any(|rate| !(0.0..=1e6).contains(rate))
    {
        invalid!("A rate is out of range. Use amounts from 0 to 1,000,000, such as 0.25.");
    }
    let lines = sqlx::query_as!(
        Line,
        r#"select coalesce(a.name, p.prolific_id) as "name!", p.prolific_id is not null as "prolific!",
                  p.prolific_study as batch, ending as "status: WorkStatus",
                  p.items_rated as items, p.active_seconds,
                  round(greatest(0, p.items_rated * $2::float8 + p.active_seconds / 3600 * $3
                    - case when p.prolific_id is null then 0 when ending = 'finished' then $4::float8
                           when ending = 'failed_qualification' then $6::float8 else 0 end)::numeric, 2)::float8 as "amount!"
           from participant p left join account a on a.id = p.account_id, lateral (
             select case when p.outcome is not null then p.outcome::text
                         when p.withdrawal is not null then 'withdrawn' when p.quota is null then null
                         when p.items_rated - p.warm_ups_rated >= p.quota then 'finished'
                         when p.last_active_at > now() - make_interval(mins => $5) then 'at_work'
                         else 'dropped_out' end as ending) e
           where p.study_id = $1 and (p.prolific_id is not null or (a.id is not null and p.items_rated > 0))
           order by 2, 1"#,
        study.id.0,
        rates.per_item,
        rates.per_hour,
        rates.prolific_reward,
        i32::from(study.definition.lease_minutes),
        rates.screen_out_reward
    );
    Ok(lines.fetch_all(db).await?)
}

pub fn csv(lines: &[Line]) -> Result<Vec<u8>> {
    let mut sheet = Sheet::new(Vec::new(), &["name", "source", "status", "items", "active_minutes", "amount"])?;
    for line in lines {
        sheet.row(&json!({
            "name": line.name, "source": if line.prolific { "prolific" } else { "account" }, "status": line.status_in_words(),
            "items": line.items, "active_minutes": (line.active_seconds / 6.0).round() / 10.0, "amount": format!("{:.2}", line.amount),
        }))?;
    }
    sheet.finish()
}

/// `id,4.25` for each Prolific rater who has stopped and is owed something, as Prolific's bulk bonus box takes it.
/// The lines are by batch, since Prolific refuses an id that is not of the study whose box it is in.
pub fn bonus_lines(lines: &[Line]) -> BTreeMap<Option<String>, String> {
    let mut batches = BTreeMap::<Option<String>, String>::new();
    for line in
        lines.iter().filter(|line| line.prolific && line.status != Some(WorkStatus::AtWork) && line.amount > 0.0)
    {
        *batches.entry(line.batch.clone()).or_default() += &format!("{},{:.2}\n", line.name, line.amount);
    }
    batches
}
