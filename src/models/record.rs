//! What is on record of each judge, system and seeker that was run: enough to run it again, and what it left unanswered.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Sum;

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::{Map, Value};
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, PgPool};

use super::setup::{MAX_WORDS, STRUCTURED, TURNS};
use super::{Message, ModelRole};
use crate::base::error::{Error, Result};
use crate::db::ids::{DialogueId, ModelSetupId};
use crate::study::{Study, Tags};

#[derive(Clone, Serialize)]
pub struct ModelRecord {
    pub role: ModelRole,
    pub name: String,
    /// The model that was asked for.
    pub model: String,
    /// The models that the server said had answered.
    pub served_models: BTreeSet<String>,
    pub decoding: Map<String, Value>,
    /// Whether a judge's server was asked to hold the answer to a schema.
    pub structured: Option<bool>,
    pub max_words: Option<u64>,
    /// How many turns the supporter had against a seeker.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turns: Option<u64>,
    /// Some of a judge's pairs were asked in one random order.
    pub one_order: bool,
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    /// With placeholders for an item's texts.
    pub prompt: Vec<Message>,
    pub prompt_sha256: String,
    /// Its calls on live items or dialogues, by those dialogues' tags.
    #[serde(skip)]
    pub by_tags: Vec<(Tags, CallCounts)>,
    /// All of its calls, live or not.
    #[serde(skip)]
    pub stored: CallCounts,
}

#[derive(Clone, Copy, Default, Serialize, utoipa::ToSchema)]
pub struct CallCounts {
    /// The calls whose outcome is stored.
    pub calls: i64,
    pub refused: i64,
    pub cut_off: i64,
    pub unreadable: i64,
    pub over_word_limit: i64,
    /// A system's replies that were edited or redacted afterwards.
    pub edited: i64,
    /// The different items of a judge's calls, or the dialogues of a system's.
    pub items: i64,
}

impl Sum for CallCounts {
    fn sum<I: Iterator<Item = Self>>(each: I) -> Self {
        each.fold(Self::default(), |all, more| Self {
            calls: all.calls + more.calls,
            refused: all.refused + more.refused,
            cut_off: all.cut_off + more.cut_off,
            unreadable: all.unreadable + more.unreadable,
            over_word_limit: all.over_word_limit + more.over_word_limit,
            edited: all.edited + more.edited,
            items: all.items + more.items,
        })
    }
}

impl ModelRecord {
    /// Such as `temperature = 0.7, seed = 1`, or empty.
    pub fn decoding_in_words(&self) -> String {
        decoding_in_words(&self.decoding)
    }

    /// Such as `on 2026-03-01`, or `from 2026-03-01 to 2026-03-04`.
    pub fn days_in_words(&self) -> String {
        match self.first_day == self.last_day {
            true => format!("on {}", self.first_day),
            false => format!("from {} to {}", self.first_day, self.last_day),
        }
    }
}

pub fn decoding_in_words(decoding: &Map<String, Value>) -> String {
    decoding.iter().map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>().join(", ")
}

/// The models with a stored call: the systems, the seekers and then the judges, each kind by name.
pub async fn all(conn: &mut PgConnection, study: &Study) -> Result<Vec<ModelRecord>> {
    let setups = sqlx::query!(
        r#"select id as "id: ModelSetupId", role as "role: ModelRole", name, model, prompt, prompt_sha256, one_order,
                  settings as "settings: Json<Map<String, Value>>"
           from model_setup where study_id = $1 order by role desc, name"#,
        study.id.0
    );
    let setups = setups.fetch_all(&mut *conn).await?;
    let mut groups = if setups.is_empty() { BTreeMap::new() } else { call_groups(conn, study).await? };
    let mut records = Vec::new();
    for setup in setups {
        let groups = groups.remove(&setup.id).unwrap_or_default();
        let first_day = groups.iter().map(|group| group.first_day).min();
        let Some((first_day, last_day)) = first_day.zip(groups.iter().map(|group| group.last_day).max()) else {
            continue;
        };
        let mut decoding = setup.settings.0;
        let structured = decoding.shift_remove(STRUCTURED).is_none();
        records.push(ModelRecord {
            role: setup.role,
            name: setup.name,
            model: setup.model,
            served_models: groups.iter().flat_map(|group| group.served.clone()).collect(),
            structured: (setup.role == ModelRole::Judge).then_some(structured),
            max_words: decoding.shift_remove(MAX_WORDS).as_ref().and_then(Value::as_u64),
            turns: decoding.shift_remove(TURNS).as_ref().and_then(Value::as_u64),
            decoding,
            one_order: setup.one_order,
            first_day,
            last_day,
            prompt: match setup.role {
                ModelRole::Judge => serde_json::from_str(&setup.prompt).map_err(Error::internal)?,
                ModelRole::System | ModelRole::Seeker => Message::system(&setup.prompt).into_iter().collect(),
            },
            prompt_sha256: setup.prompt_sha256,
            stored: groups.iter().map(|group| group.counts).sum(),
            by_tags: groups.into_iter().filter(|group| group.is_live).map(|group| (group.tags, group.counts)).collect(),
        });
    }
    Ok(records)
}

/// One name's calls on the dialogues that have one set of tags.
struct CallGroup {
    tags: Tags,
    is_live: bool,
    counts: CallCounts,
    served: Vec<String>,
    first_day: NaiveDate,
    last_day: NaiveDate,
}

async fn call_groups(conn: &mut PgConnection, study: &Study) -> Result<BTreeMap<ModelSetupId, Vec<CallGroup>>> {
    let rows = sqlx::query!(
        r#"with calls as (
             select c.setup_id, i.dialogue_id, i.id as item, i.retired_at is null as is_live, c.outcome, c.served_model, c.at,
                    false as is_long, false as edited
             from verdict_call c join verdict v on v.id = c.verdict_id join item i on i.id = v.item_id where v.study_id = $1
             union all
             select c.setup_id, c.dialogue_id, c.dialogue_id, s.name <> all ($2), c.outcome, c.served_model, c.at,
                    c.outcome <> 'refused' and c.words > (s.settings ->> $3)::int, c.edited
             from reply_call c join model_setup s on s.id = c.setup_id where s.study_id = $1
             union all
             select c.setup_id, c.dialogue_id, c.dialogue_id, s.name <> all ($2), c.outcome, c.served_model, c.at, false, false
             from thread_call c join model_setup s on s.id = c.system_id where s.study_id = $1 and c.setup_id <> s.id)
           select setup_id as "setup_id!: ModelSetupId", d.tags as "tags: Json<Tags>",
                  is_live and not d.retired and d.turns <> '[]' as "is_live!",
                  count(*) as "calls!", count(distinct item) as "items!",
                  count(*) filter (where outcome = 'refused') as "refused!",
                  count(*) filter (where outcome = 'cut_off') as "cut_off!",
                  count(*) filter (where outcome = 'unreadable') as "unreadable!",
                  count(*) filter (where is_long) as "over_word_limit!", count(*) filter (where edited) as "edited!",
                  array_remove(array_agg(distinct served_model), null) as "served!",
                  (min(at) at time zone 'UTC')::date as "first_day!", (max(at) at time zone 'UTC')::date as "last_day!"
           from calls join dialogue d on d.id = dialogue_id group by 1, 2, 3"#,
        study.id.0,
        &study.retired_systems,
        MAX_WORDS
    );
    let mut groups = BTreeMap::<ModelSetupId, Vec<CallGroup>>::new();
    for row in rows.fetch_all(conn).await? {
        groups.entry(row.setup_id).or_default().push(CallGroup {
            tags: row.tags.0,
            is_live: row.is_live,
            counts: CallCounts {
                calls: row.calls,
                refused: row.refused,
                cut_off: row.cut_off,
                unreadable: row.unreadable,
                over_word_limit: row.over_word_limit,
                edited: row.edited,
                items: row.items,
            },
            served: row.served,
            first_day: row.first_day,
            last_day: row.last_day,
        });
    }
    Ok(groups)
}

/// How many answers are stored under this name, whole or begun.
pub async fn count_calls(db: impl PgExecutor<'_>, study: &Study, role: ModelRole, name: &str) -> Result<i64> {
    let calls = sqlx::query_scalar!(
        r#"with own as (select id from model_setup where study_id = $1 and role = $2 and name = $3)
           select (select count(*) from verdict_call where setup_id in (select id from own))
                + (select count(*) from reply_call where setup_id in (select id from own))
                + (select count(distinct dialogue_id) from thread_call t where setup_id in (select id from own) and not exists (
                     select from reply_call where (setup_id, dialogue_id) = (t.setup_id, t.dialogue_id))) as "n!""#,
        study.id.0,
        role.as_str(),
        name
    );
    Ok(calls.fetch_one(db).await?)
}

/// A dialogue that a model refused, once or more.
#[derive(Serialize, utoipa::ToSchema)]
pub struct Refusal {
    #[schema(value_type = i64)]
    pub dialogue_id: DialogueId,
    pub dialogue: String,
    pub calls: i64,
    /// What the server said, or what the model had written by then. Empty once the text is purged.
    pub said: String,
}

pub async fn refusals(db: &PgPool, study: &Study, role: ModelRole, name: &str, most: i64) -> Result<Vec<Refusal>> {
    let refusals = sqlx::query_as!(
        Refusal,
        r#"select d.id as "dialogue_id: DialogueId", d.name as dialogue, count(*) as "calls!",
                  coalesce(left(max(said), 400), '') as "said!"
           from model_setup s, lateral (
             select i.dialogue_id, c.raw as said from verdict_call c join verdict v on v.id = c.verdict_id
             join item i on i.id = v.item_id where c.setup_id = s.id and c.outcome = 'refused'
             union all
             select dialogue_id, held_text from reply_call where setup_id = s.id and outcome = 'refused') refused
           join dialogue d on d.id = refused.dialogue_id
           where s.study_id = $1 and s.role = $2 and s.name = $3 group by d.id order by d.id limit $4"#,
        study.id.0,
        role.as_str(),
        name,
        most
    );
    Ok(refusals.fetch_all(db).await?)
}
