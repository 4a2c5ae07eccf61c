//! Finding reasons by their words, their author, their dialogue's tags, and who won.

use sqlx::PgPool;

use super::shown::{self, Reason};
use super::{Authors, ReasonKey, coding, deciding_question};
use crate::base::error::Result;
use crate::db;
use crate::db::ids::{AccountId, CodeId};
use crate::study::{Study, SystemKind};

pub const REASONS_A_PAGE: i64 = 25;

/// An empty text narrows nothing.
#[derive(Default)]
pub struct ReasonFilter {
    /// Words that the reason holds, in any order and letter case.
    pub words: String,
    pub question: String,
    pub authors: Option<Authors>,
    pub judge: String,
    /// A system that is in the item.
    pub system: String,
    /// The system that the reason's author chose, or that wrote its single reply.
    pub winner: String,
    pub winner_kind: Option<SystemKind>,
    pub ties: bool,
    /// `TAG=VALUE`.
    pub tag: String,
    pub code: Option<CodeId>,
    /// From 1.
    pub page: i64,
}

pub struct FoundReasons {
    pub total: i64,
    pub page: i64,
    pub reasons: Vec<Reason>,
}

/// What a filter can name.
pub struct FilterChoices {
    pub judges: Vec<String>,
    pub tags: Vec<String>,
}

pub async fn choices(db: &PgPool, study: &Study) -> Result<FilterChoices> {
    let choices = sqlx::query_as!(
        FilterChoices,
        r#"select array(select distinct judge from verdict where study_id = $1 order by 1) as "judges!",
                  array(select distinct key || '=' || value from dialogue, jsonb_each_text(tags) where study_id = $1
                        order by 1 limit 300) as "tags!""#,
        study.id.0
    );
    Ok(choices.fetch_one(db).await?)
}

/// One page of reasons. Codes are left off those that this reader may still have to code, and do not find them.
pub async fn find(db: &PgPool, study: &Study, reader: AccountId, filter: &ReasonFilter) -> Result<FoundReasons> {
    study.check_shows_scores()?;
    let mut snapshot = db::snapshot(db).await?;
    let coder = coding::number_of(&mut snapshot, study, reader).await?;
    let definition = &study.definition;
    let named = definition.systems.keys().map(String::as_str).chain(["human"]);
    let humans: Vec<&str> = named.filter(|system| definition.system_kind(system) == SystemKind::Human).collect();
    let words: Vec<String> = filter.words.split_whitespace().map(str::to_lowercase).collect();
    let rows = sqlx::query!(
        r#"with found as (
             select source_id, question, item_id, w.name from reason w
             cross join lateral (select answers #>> array[$2, 'preference', '0'] as choice) c
             left join reply won on won.id = case when reply_b is null or choice = 'a' then reply_a when choice = 'b' then reply_b end
             where w.study_id = $1 and not exists (select from unnest($3::text[]) word where strpos(lower(w.text), word) = 0)
               and $4 in ('', question) and ($5::bool is null or $5 = (source_id < 0)) and ($6 = '' or (source_id < 0 and w.name = $6))
               and ($7 = '' or exists (select from reply where id in (reply_a, reply_b) and system = $7))
               and ($8 = '' or won.system = $8) and ($9::bool is null or $9 = (won.system = any ($10))) and (not $11 or choice = 'tie')
               and ($12 = '' or exists (select from dialogue, jsonb_each_text(tags) where id = w.dialogue_id and key || '=' || value = $12))
               and ($13::bigint is null or (
                 select coalesce(bool_or($13 = any (codes)) filter (where coder is null and last_code >= $13), bool_or($13 = any (codes)))
                          and (bool_or(coder = $14 and last_code >= $13) or count(*) filter (where last_code >= $13) > 1)
                 from coding k where (k.source_id, k.question) = (w.source_id, w.question)))),
           sized as (select count(*) as total, least($15, greatest(1, ceil(count(*)::float8 / $16::bigint)::bigint)) as page from found)
           select total as "total!", page as "page!", source_id as "source_id?", question as "question?" from sized left join lateral (
             select * from found order by item_id, source_id < 0, name, source_id, question offset (page - 1) * $16 limit $16) listed on true"#,
        study.id.0,
        deciding_question(study),
        &words,
        filter.question,
        filter.authors.map(|authors| authors == Authors::Judges),
        filter.judge,
        filter.system,
        filter.winner,
        filter.winner_kind.map(|kind| kind == SystemKind::Human),
        &humans as _,
        filter.ties,
        filter.tag,
        filter.code as _,
        coder,
        filter.page.max(1),
        REASONS_A_PAGE
    );
    let rows = rows.fetch_all(&mut *snapshot).await?;
    let (total, page) = rows.first().map_or((0, 1), |row| (row.total, row.page));
    let keys =
        rows.into_iter().filter_map(|row| Some(ReasonKey { source_id: row.source_id?, question: row.question? }));
    let mut reasons = shown::read(&mut snapshot, study, &Vec::from_iter(keys)).await?;
    for reason in &mut reasons {
        coding::hide_from(&mut reason.codings, coder);
    }
    Ok(FoundReasons { total, page, reasons })
}
