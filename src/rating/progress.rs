//! How far a study has got, and what stands in its way.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::{PgConnection, PgPool};

use crate::db;
use crate::error::Result;
use crate::prose::{count, number};
use crate::studies::Study;

const STUCK_LISTED: i64 = 50;

#[derive(Serialize)]
pub struct Progress {
    pub dialogues: i64,
    /// Live study items that people rate.
    pub items: i64,
    /// Those outside the human sample.
    pub judges_only_items: i64,
    pub items_complete: i64,
    pub items_over: i64,
    pub ratings_wanted: i64,
    /// Counted ratings that fill a slot.
    pub ratings_filled: i64,
    pub leased: i64,
    pub skips: i64,
    pub surplus: i64,
    /// Enrolled raters who may still be given items.
    pub raters_able: i64,
    pub stuck: Stuck,
    pub judges: Vec<JudgeCoverage>,
}

/// Items that will stay under k however much the enrolled raters do.
#[derive(Default, Serialize)]
pub struct Stuck {
    pub total: i64,
    pub first: Vec<StuckItem>,
}

#[derive(Serialize)]
pub struct StuckItem {
    pub item: String,
    pub why: String,
}

#[derive(Serialize)]
pub struct JudgeCoverage {
    pub judge: String,
    pub items: i64,
    pub verdicts: i64,
    /// Verdicts with an answer that could not be read.
    pub unparsed: i64,
}

pub async fn of(db: &PgPool, study: &Study) -> Result<Progress> {
    let mut tx = db::snapshot(db).await?;
    let k = i64::from(study.definition.ratings_per_item);
    let totals = sqlx::query!(
        r#"with counted as (select item_id, count(*) as n from counted_rating where study_id = $1 group by item_id),
           items as (
             select i.judges_only, coalesce(c.n, 0) as n from item i left join counted c on c.item_id = i.id
             where i.study_id = $1 and i.role = 'study' and i.retired_at is null),
           assignments as (
             select a.state from assignment a join participant p on p.id = a.participant_id where p.study_id = $1)
           select (select count(*) from dialogue where study_id = $1) as "dialogues!",
                  count(*) filter (where not judges_only) as "items!",
                  count(*) filter (where judges_only) as "judges_only!",
                  count(*) filter (where not judges_only and n >= $2) as "complete!",
                  count(*) filter (where n > $2) as "over!",
                  coalesce(sum(least(n, $2)) filter (where not judges_only), 0)::bigint as "filled!",
                  (select count(*) from assignments where state = 'leased') as "leased!",
                  (select count(*) from assignments where state = 'skipped') as "skips!",
                  (select count(*) from consented_rating where study_id = $1 and left_out = 'surplus') as "surplus!",
                  (select count(*) from able_rater where study_id = $1) as "able!"
           from items"#,
        study.id,
        k
    );
    let totals = totals.fetch_one(&mut *tx).await?;
    let judges = sqlx::query_as!(
        JudgeCoverage,
        r#"select judge, count(distinct item_id) as "items!", count(*) as "verdicts!",
                  count(*) filter (where answers @? '$.* ? (@ == "unparsed")') as "unparsed!"
           from verdict where study_id = $1 group by judge order by judge"#,
        study.id
    );
    Ok(Progress {
        dialogues: totals.dialogues,
        items: totals.items,
        judges_only_items: totals.judges_only,
        items_complete: totals.complete,
        items_over: totals.over,
        ratings_wanted: totals.items * k,
        ratings_filled: totals.filled,
        leased: totals.leased,
        skips: totals.skips,
        surplus: totals.surplus,
        raters_able: totals.able,
        stuck: stuck(&mut tx, study, totals.able).await?,
        judges: judges.fetch_all(&mut *tx).await?,
    })
}

async fn stuck(conn: &mut PgConnection, study: &Study, able: i64) -> Result<Stuck> {
    let rows = sqlx::query!(
        r#"with met as (
             select a.item_id, count(*) filter (where a.state = 'skipped') as skipped,
                    count(*) filter (where a.state in ('rated', 'leased')) as rated
             from assignment a join able_rater p on p.id = a.participant_id where p.study_id = $1 group by a.item_id)
           select i.name, s.open, coalesce(m.skipped, 0) as "skipped!", coalesce(m.rated, 0) as "rated!",
                  count(*) over () as "total!"
           from slots s join item i on i.id = s.item_id left join met m using (item_id)
           where s.study_id = $1 and s.open > 0 and s.open > $2::bigint - coalesce(m.skipped + m.rated, 0)
           order by m.skipped desc nulls last, i.id limit $3"#,
        study.id,
        able,
        STUCK_LISTED
    );
    let mut stuck = Stuck::default();
    for row in rows.fetch_all(conn).await? {
        let why = format!(
            "Needs {}. Of {} able to work, {} rated it or hold it, {} skipped it, and {} can still take it.",
            count(row.open, "more rating"),
            count(able, "rater"),
            number(row.rated),
            number(row.skipped),
            number(able - row.rated - row.skipped)
        );
        stuck.total = row.total;
        stuck.first.push(StuckItem { item: row.name, why });
    }
    Ok(stuck)
}

/// An enrolled account. It has no pseudonym and no answer, so a coordinator cannot link the two.
pub struct Enrolled {
    pub name: String,
    pub status: String,
    pub items_rated: i32,
    pub last_active: Option<DateTime<Utc>>,
}

pub async fn roster(db: &PgPool, study: &Study) -> Result<Vec<Enrolled>> {
    let roster = sqlx::query_as!(
        Enrolled,
        r#"select a.name, p.items_rated,
                  case when p.withdrawal is not null then 'withdrawn' when a.disabled then 'account disabled'
                       when p.exclusion is not null then 'excluded' when p.removed then 'removed'
                       when p.declined_version is not null then 'declined'
                       when p.consent_id is null then 'not started' else 'taking part' end as "status!",
                  (select max(leased_at) from assignment where participant_id = p.id and state <> 'expired') as last_active
           from participant p join account a on a.id = p.account_id where p.study_id = $1 order by lower(a.name)"#,
        study.id
    );
    Ok(roster.fetch_all(db).await?)
}
