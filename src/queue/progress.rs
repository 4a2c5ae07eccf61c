//! How far a study has got, and what stands in its way.

use serde::Serialize;
use sqlx::{PgConnection, PgPool};

use crate::base::error::Result;
use crate::base::prose::{count, number};
use crate::base::word_enum::word_enum;
use crate::db;
use crate::study::{Study, Task};

const STUCK_LISTED: i64 = 50;

#[derive(Serialize, utoipa::ToSchema)]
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
    /// Counted ratings of the last hour, and the minutes that they span.
    pub recent_ratings: i64,
    pub recent_minutes: f64,
    pub open_flags: i64,
    /// In a writing study, the replies that wait for review. There, each of the ratings above is a written reply.
    pub replies_waiting: i64,
    pub stuck: Stuck,
    pub judges: Vec<JudgeCoverage>,
}

impl Progress {
    /// When the work should end, in words.
    pub fn expected_finish(&self, task: Task) -> String {
        let left = self.ratings_wanted - self.ratings_filled;
        if left == 0 {
            return format!("No {} is left to do.", task.work());
        }
        if self.recent_ratings < 10 {
            return format!("There are too few {} in the last hour to expect a finish.", task.works());
        }
        let minutes = left as f64 * self.recent_minutes.max(1.0) / self.recent_ratings as f64;
        let time =
            if minutes < 120.0 { count(minutes.ceil(), "minute") } else { count((minutes / 60.0).round(), "hour") };
        format!("At the pace of the last hour, the remaining {} will take about {time}.", count(left, task.work()))
    }
}

/// Items that will stay under k however much the enrolled raters do.
#[derive(Default, Serialize, utoipa::ToSchema)]
pub struct Stuck {
    pub total: i64,
    pub first: Vec<StuckItem>,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct StuckItem {
    pub item: String,
    pub why: String,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct JudgeCoverage {
    pub judge: String,
    pub items: i64,
    pub verdicts: i64,
    /// Verdicts with an answer that could not be read.
    pub unparsed: i64,
}

pub async fn of(db: &PgPool, study: &Study) -> Result<Progress> {
    let mut tx = db::snapshot(db).await?;
    let k = i64::from(study.definition.slots_per_item());
    let totals = sqlx::query!(
        r#"with counted as (select item_id, count(*) as n from counted_rating where study_id = $1 group by item_id),
           items as (
             select i.judges_only, coalesce(c.n, 0) as n, case when i.rated_once then 1 else $2::bigint end as k
             from item i left join counted c on c.item_id = i.id
             where i.study_id = $1 and i.role = 'study' and i.retired_at is null),
           recent as (select created_at from counted_rating
                      where study_id = $1 and assignment_id is not null and created_at > now() - interval '1 hour'),
           assignments as (
             select a.state from assignment a join participant p on p.id = a.participant_id where p.study_id = $1)
           select (select count(*) from dialogue where study_id = $1) as "dialogues!",
                  count(*) filter (where not judges_only) as "items!",
                  count(*) filter (where judges_only) as "judges_only!",
                  count(*) filter (where not judges_only and n >= k) as "complete!",
                  count(*) filter (where n > k) as "over!",
                  coalesce(sum(k) filter (where not judges_only), 0)::bigint as "wanted!",
                  coalesce(sum(least(n, k)) filter (where not judges_only), 0)::bigint as "filled!",
                  (select count(*) from assignments where state = 'leased') as "leased!",
                  (select count(*) from assignments where state = 'skipped') as "skips!",
                  (select count(*) from consented_rating where study_id = $1 and left_out = 'surplus') as "surplus!",
                  (select count(*) from able_rater where study_id = $1) as "able!",
                  (select count(distinct f.item_id) from flag f join participant p on p.id = f.participant_id
                   where p.study_id = $1 and not f.handled) as "flags!",
                  case when $3 then (select count(*) from written_reply where study_id = $1 and standing = 'waiting')
                       else 0 end as "waiting!",
                  (select count(*) from recent) as "recent!",
                  (select extract(epoch from now() - min(created_at))::float8 / 60 from recent) as recent_minutes
           from items"#,
        study.id.0,
        k,
        study.definition.task().is_writing()
    );
    let totals = totals.fetch_one(&mut *tx).await?;
    Ok(Progress {
        dialogues: totals.dialogues,
        items: totals.items,
        judges_only_items: totals.judges_only,
        items_complete: totals.complete,
        items_over: totals.over,
        ratings_wanted: totals.wanted,
        ratings_filled: totals.filled,
        leased: totals.leased,
        skips: totals.skips,
        surplus: totals.surplus,
        raters_able: totals.able,
        recent_ratings: totals.recent,
        recent_minutes: totals.recent_minutes.unwrap_or_default(),
        open_flags: totals.flags,
        replies_waiting: totals.waiting,
        stuck: stuck(&mut tx, study).await?,
        judges: judge_coverage(&mut tx, study).await?,
    })
}

async fn judge_coverage(conn: &mut PgConnection, study: &Study) -> Result<Vec<JudgeCoverage>> {
    let judges = sqlx::query_as!(
        JudgeCoverage,
        r#"select judge, count(distinct item_id) as "items!", count(*) as "verdicts!",
                  count(*) filter (where answers @? '$.* ? (@ == "unparsed")') as "unparsed!"
           from verdict v where study_id = $1
             and exists (select from item where id = v.item_id and role = 'study' and retired_at is null)
           group by judge order by judge"#,
        study.id.0
    );
    Ok(judges.fetch_all(conn).await?)
}

word_enum!(
    /// How a rater stands to one item: barred from it for one of the reasons of the function `barriers`, or free.
    Access { Rated = "rated", Skipped = "skipped", HadDialogue = "dialogue", OptedOut = "opted_out",
        OtherTask = "other_task", Free = "free" }
);

impl Access {
    fn in_words(self, task: Task) -> &'static str {
        match self {
            Self::Rated if task.is_writing() => "wrote for it or hold it",
            Self::OtherTask if task.is_writing() => "met its dialogue in another study",
            Self::OtherTask => "had its dialogue as writers",
            Self::Rated => "rated it or hold it",
            Self::Skipped => "skipped it",
            Self::HadDialogue => "have had its dialogue",
            Self::OptedOut => "opted out of its topic",
            Self::Free => "can still take it",
        }
    }
}

async fn stuck(conn: &mut PgConnection, study: &Study) -> Result<Stuck> {
    // Raters are counted one by one only for items whose dialogue enough of them might be barred from.
    let rows = sqlx::query!(
        r#"with able as (
             select id, opt_outs from able_rater where study_id = $1 and (items_done < $2 or prolific_id is not null) is not false),
           panel as (select count(*) as size, 
                            count(*) filter (where cardinality(opt_outs) > 0 or crossed_dialogues(id) <> '{}') as opting_out from able),
           met as (select dialogue_id, count(distinct participant_id) as raters from assignment
                   where participant_id in (select id from able) and state <> 'expired' group by 1),
           stuck as (
             select s.item_id, s.dialogue_id, s.open, count(*) over () as total
             from slots s left join met using (dialogue_id), panel
             where s.study_id = $1 and s.open > 0 and case
               when s.open > size then true
               when s.open <= size - opting_out - coalesce(met.raters, 0) then false
               else s.open > (select count(*) from (select from able where not exists (
                 select from barriers(able.id, s.dialogue_id, s.item_id, $3, able.opt_outs) offset 0) limit s.open) free) end
             order by met.raters desc nulls last, s.item_id limit $4)
           select i.name, s.open, s.total as "total!", array(
                    select coalesce((select max(why) from barriers(able.id, s.dialogue_id, s.item_id, $3, able.opt_outs) why), 'free')
                    from able) as "raters!: Vec<Access>"
           from stuck s join item i on i.id = s.item_id"#,
        study.id.0,
        study.definition.max_items_per_rater.map(i32::from),
        study.definition.once_per_dialogue,
        STUCK_LISTED
    );
    let task = study.definition.task();
    let mut stuck = Stuck::default();
    for row in rows.fetch_all(conn).await? {
        let in_words = |access: &Access| {
            let raters = row.raters.iter().filter(|own| *own == access).count();
            (raters > 0 || *access == Access::Free).then(|| format!("{} {}", number(raters), access.in_words(task)))
        };
        let why = format!(
            "Needs {}. Of {} able to work and under the cap: {}.",
            count(row.open, &format!("more {}", task.work())),
            count(row.raters.len(), task.person()),
            Access::ALL.iter().filter_map(in_words).collect::<Vec<_>>().join(", ")
        );
        stuck.total = row.total;
        stuck.first.push(StuckItem { item: row.name, why });
    }
    Ok(stuck)
}
