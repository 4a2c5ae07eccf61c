//! A study's systems, and how often people rate each.

use serde::Serialize;
use sqlx::{PgConnection, PgExecutor};

use super::sampling::{self, Exposure};
use super::{Pairing, Study, SystemKind};
use crate::base::error::Result;
use crate::base::prose::{count, quoted};
use crate::db::ids::StudyId;

/// How many systems a warning is given for, one by one.
const MOST_WARNED_OF: usize = 10;

#[derive(Serialize, utoipa::ToSchema)]
pub struct System {
    pub name: String,
    pub kind: SystemKind,
    pub family: Option<String>,
    pub latency_ms: Option<f64>,
    pub retired: bool,
    pub replies: i64,
    /// The live study items that it is in: those that people rate, and those for judges only.
    pub items: i64,
    pub judges_only_items: i64,
    /// Those of them in dialogues that people rate, and those dialogues.
    #[serde(skip)]
    drawable_items: i64,
    #[serde(skip)]
    rated_dialogues: i64,
    /// The dialogues of those items.
    pub dialogues: i64,
    /// Counted ratings of those items.
    pub ratings: i64,
    /// Its replies that could be in an item, as neither they nor their dialogues are retired or kept for checks.
    #[serde(skip)]
    usable_replies: i64,
}

/// The systems that have replies, by name.
pub async fn list(conn: &mut PgConnection, study: &Study) -> Result<Vec<System>> {
    let rows = sqlx::query!(
        r#"with replies as (
             select r.id, r.system, not (r.retired or r.purged or d.retired) and r.dialogue_id not in (
                      select dialogue_id from item where study_id = $1 and role <> 'study' and retired_at is null) as usable
             from reply r join dialogue d on d.id = r.dialogue_id where d.study_id = $1),
           rated as (select item_id, count(*) as ratings from counted_rating where study_id = $1 group by item_id),
           sides as (
             select distinct i.id, i.dialogue_id, i.judges_only, coalesce(ratings, 0) as ratings, r.system,
                    $2 or bool_or(not i.judges_only) over (partition by i.dialogue_id) as is_rated
             from item i left join rated on item_id = i.id
             cross join lateral (values (i.reply_a), (i.reply_b)) side (reply) join replies r on r.id = side.reply
             where i.study_id = $1 and i.role = 'study' and i.retired_at is null),
           met as (
             select system, count(*) filter (where not judges_only) as items, count(*) filter (where judges_only) as judges_only,
                    count(distinct dialogue_id) as dialogues, sum(ratings)::bigint as ratings,
                    count(*) filter (where judges_only and is_rated) as drawable,
                    count(distinct dialogue_id) filter (where is_rated) as rated_dialogues
             from sides group by system)
           select system as "name!", replies as "replies!", usable as "usable!", coalesce(items, 0) as "items!",
                  coalesce(judges_only, 0) as "judges_only!", coalesce(dialogues, 0) as "dialogues!", coalesce(ratings, 0) as "ratings!",
                  coalesce(drawable, 0) as "drawable!", coalesce(rated_dialogues, 0) as "rated_dialogues!"
           from (select system, count(*) as replies, count(*) filter (where usable) as usable from replies group by system) written
           left join met using (system) order by system"#,
        study.id.0,
        study.definition.human_dialogues.is_none()
    );
    let systems = rows.fetch_all(conn).await?.into_iter().map(|row| {
        let entry = study.definition.systems.get(&row.name).cloned().unwrap_or_default();
        System {
            kind: study.definition.system_kind(&row.name),
            family: entry.family,
            latency_ms: entry.latency_ms,
            retired: study.retired_systems.contains(&row.name),
            name: row.name,
            replies: row.replies,
            items: row.items,
            judges_only_items: row.judges_only,
            drawable_items: row.drawable,
            rated_dialogues: row.rated_dialogues,
            dialogues: row.dialogues,
            ratings: row.ratings,
            usable_replies: row.usable,
        }
    });
    Ok(systems.collect())
}

pub async fn names(db: impl PgExecutor<'_>, study_id: StudyId) -> Result<Vec<String>> {
    let names = sqlx::query_scalar!(
        "select distinct system from reply r join dialogue d on d.id = r.dialogue_id where d.study_id = $1 order by 1",
        study_id.0
    );
    Ok(names.fetch_all(db).await?)
}

/// The [`warnings`] of a study. Its items are counted only if its design can leave a system out.
pub async fn warnings_of(conn: &mut PgConnection, study: &Study) -> Result<Vec<String>> {
    let samples = study.definition.human_sample.is_some() || matches!(study.definition.pairing(), Pairing::Sample(_));
    Ok(if samples { warnings(study, &list(conn, study).await?) } else { Vec::new() })
}

/// A sentence for each system that people will not rate, or will rate far less than the others.
pub fn warnings(study: &Study, systems: &[System]) -> Vec<String> {
    let rule = study.definition.pairing();
    let exposure = |system: &System| Exposure {
        items: system.items.unsigned_abs(),
        undrawn: system.drawable_items.unsigned_abs(),
        dialogues: system.rated_dialogues.unsigned_abs(),
        is_anchor: rule.is_against(&system.name),
    };
    let exposures: Vec<Exposure> = systems.iter().map(exposure).collect();
    let remedy = format!("Draw items for it on the Systems page, or with `blindpair study sample {}`.", study.slug());
    let short = sampling::short_systems(&exposures).into_iter().map(|n| match systems[n].items {
        0 => {
            format!("People will not rate {}: all of its items are for judges only. {remedy}", quoted(&systems[n].name))
        }
        items => format!(
            "People will rate {} in only {}, far fewer than the others have. {remedy}",
            quoted(&systems[n].name),
            count(items, "item")
        ),
    });
    let is_in_no_item = |system: &&System| {
        system.usable_replies > 0 && system.dialogues == 0 && !system.retired && matches!(rule, Pairing::Sample(_))
    };
    let any_is_rated = systems.iter().any(|system| system.items > 0);
    let unpaired = systems.iter().filter(is_in_no_item).filter(|_| any_is_rated).map(|system| {
        format!(
            "Nobody will rate {}: its dialogues had their pairs under `{rule}` before it came. Import a table of its pairs.",
            quoted(&system.name)
        )
    });
    short.chain(unpaired).take(MOST_WARNED_OF).collect()
}
