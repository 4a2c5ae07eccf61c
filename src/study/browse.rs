//! Finding a study's dialogues.

use sqlx::PgPool;
use sqlx::types::Json;

use super::{Study, Tags};
use crate::base::error::Result;
use crate::base::word_enum::word_enum;
use crate::db::ids::DialogueId;

word_enum!(DialogueState {
    Live = "live",
    Retired = "retired",
    NoItem = "no_item",
    Unrated = "unrated",
    Rated = "rated",
    Checks = "checks",
    Findings = "findings",
    Variant = "variant",
});

impl DialogueState {
    pub fn label(self) -> &'static str {
        match self {
            Self::Live => "Not retired",
            Self::Retired => "Retired, whole or in part",
            Self::NoItem => "With no item yet",
            Self::Unrated => "With no rating or verdict",
            Self::Rated => "With a rating or verdict",
            Self::Checks => "With a check item",
            Self::Findings => "With a finding to review",
            Self::Variant => "A variant",
        }
    }
}

#[derive(Default, PartialEq)]
pub struct Filter {
    /// Part of the id, of a turn, a reply, a script or a persona. The case of ASCII letters does not matter.
    pub text: Option<String>,
    pub tag: Option<String>,
    /// The tag's value. With a tag and no value, the dialogues that lack the tag.
    pub value: Option<String>,
    pub system: Option<String>,
    pub state: Option<DialogueState>,
}

/// The dialogues that match, in the order of import.
pub async fn matching(db: &PgPool, study: &Study, filter: &Filter) -> Result<Vec<DialogueId>> {
    let mut tx = db.begin().await?;
    // With the filter's values in view, Postgres drops the conditions that are not set.
    sqlx::query!("set local plan_cache_mode = force_custom_plan").execute(&mut *tx).await?;
    let ids = sqlx::query_scalar!(
        r#"with answered as not materialized (
             select i.dialogue_id from item i where i.study_id = $1 and i.id in (
               select item_id from rating where study_id = $1 union all select item_id from verdict where study_id = $1))
           select id as "id: DialogueId" from dialogue d
           where study_id = $1
             and ($3::text is null or tags ->> $3 is not distinct from $4)
             and ($5::text is null or exists (select from reply where dialogue_id = d.id and system = $5))
             and case $6::text
               when 'live' then not retired and turns <> '[]'
               when 'retired' then retired or id in (select dialogue_id from reply where retired or purged)
                 or id in (select dialogue_id from item where study_id = $1 and retired_at is not null)
               when 'no_item' then not exists (select from item where dialogue_id = d.id)
               when 'unrated' then not exists (select from answered where dialogue_id = d.id)
               when 'rated' then exists (select from answered where dialogue_id = d.id)
               when 'checks' then id in (select dialogue_id from item where study_id = $1 and role <> 'study' and retired_at is null)
               when 'findings' then id in (select dialogue_id from open_finding where study_id = $1)
               when 'variant' then variant_of is not null
               else true end
             and ($2::text is null or strpos(lower(name), lower($2)) > 0
                  or exists (select from jsonb_array_elements(turns) turn where strpos(lower(turn ->> 'text'), lower($2)) > 0)
                  or strpos(lower(persona), lower($2)) > 0
                  or exists (select from jsonb_array_elements_text(script) line where strpos(lower(line), lower($2)) > 0)
                  or exists (select from reply where dialogue_id = d.id and strpos(lower(text), lower($2)) > 0 offset 0))
           order by id"#,
        study.id.0,
        filter.text,
        filter.tag,
        filter.value,
        filter.system,
        filter.state.map(DialogueState::as_str)
    );
    Ok(ids.fetch_all(&mut *tx).await?)
}

/// A dialogue as a list shows it.
pub struct ListedDialogue {
    pub id: DialogueId,
    pub name: String,
    /// The start of the turn that replies answer. It is `None` if the text is purged or withheld.
    pub last_turn: Option<String>,
    pub turns: i32,
    pub tags: Json<Tags>,
    pub variant_of: Option<String>,
    pub has_script: bool,
    pub has_persona: bool,
    pub retired: bool,
    pub replies: i64,
    pub live_items: i64,
    pub ratings: i64,
    pub findings: i64,
}

pub async fn listed(db: &PgPool, ids: &[DialogueId]) -> Result<Vec<ListedDialogue>> {
    let listed = sqlx::query_as!(
        ListedDialogue,
        r#"select id as "id: _", name, jsonb_array_length(turns) as "turns!", tags as "tags: _", variant_of, retired,
                  script <> '[]' as "has_script!", persona is not null as "has_persona!",
                  left(last, 160) || case when length(last) > 160 then '…' else '' end as last_turn,
                  (select count(*) from reply where dialogue_id = d.id) as "replies!",
                  (select count(*) from item where dialogue_id = d.id and retired_at is null) as "live_items!",
                  (select count(*) from item i, lateral (select from counted_rating where item_id = i.id offset 0) r
                   where i.dialogue_id = d.id) as "ratings!",
                  (select count(*) from open_finding where dialogue_id = d.id) as "findings!"
           from dialogue d, lateral (select turns -> -1 ->> 'text' as last) turn where id = any($1) order by id"#,
        ids as _
    );
    Ok(listed.fetch_all(db).await?)
}

/// Those of the ids that are the study's dialogues.
pub async fn own(db: &PgPool, study: &Study, ids: &[DialogueId]) -> Result<Vec<DialogueId>> {
    let own = sqlx::query_scalar!(
        r#"select id as "id: DialogueId" from dialogue where study_id = $1 and id = any($2) order by id"#,
        study.id.0,
        ids as _
    );
    Ok(own.fetch_all(db).await?)
}

/// The study's dialogues before and after this one, in the order of import.
pub async fn neighbours(db: &PgPool, study: &Study, id: DialogueId) -> Result<[Option<DialogueId>; 2]> {
    let found = sqlx::query!(
        r#"select (select max(id) from dialogue where study_id = $1 and id < $2) as "previous: DialogueId",
                  (select min(id) from dialogue where study_id = $1 and id > $2) as "next: DialogueId""#,
        study.id.0,
        id.0
    );
    let found = found.fetch_one(db).await?;
    Ok([found.previous, found.next])
}
