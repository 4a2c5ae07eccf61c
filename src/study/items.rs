//! Items: the replies of a dialogue that are rated together.

use std::collections::HashMap;

use serde::Serialize;
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::{Answers, Study};
use crate::base::error::Result;
use crate::base::word_enum::word_enum;
use crate::db::column;
use crate::db::ids::{DialogueId, ImportId, ItemId, ReplyId, StudyId};

/// What one item of a study holds besides its dialogue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ItemShape {
    /// Two replies, called `a` and `b`.
    Pair,
    /// One reply.
    Single,
    /// No reply: the questions are about the dialogue.
    Dialogue,
}

impl ItemShape {
    pub fn reply_count(self) -> usize {
        match self {
            Self::Pair => 2,
            Self::Single => 1,
            Self::Dialogue => 0,
        }
    }

    /// What a study of such items rates.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Pair => "pairs",
            Self::Single => "single replies",
            Self::Dialogue => "dialogues alone",
        }
    }

    /// Whether the replies can be shown in more than one order.
    pub fn has_order(self) -> bool {
        self.reply_count() > 1
    }
}

word_enum!(
    /// What an item is for. Only `Study` items have slots and enter the report.
    ItemRole {
        Study = "study",
        Practice = "practice",
        Qualification = "qualification",
        Gold = "gold",
        Attention = "attention",
    }
);

/// An item by the names that its files use.
#[derive(Serialize, utoipa::ToSchema)]
pub struct NamedItem {
    pub item: String,
    pub dialogue: String,
    pub a: Option<String>,
    pub b: Option<String>,
    pub system_a: Option<String>,
    pub system_b: Option<String>,
    pub role: ItemRole,
    pub judges_only: bool,
    pub retired: bool,
}

impl NamedItem {
    pub const COLUMNS: &[&str] =
        &["item", "dialogue", "a", "b", "system_a", "system_b", "role", "judges_only", "retired"];
}

/// Every item, in the order of import.
pub async fn named(db: &PgPool, study: &Study) -> Result<Vec<NamedItem>> {
    let items = sqlx::query_as!(
        NamedItem,
        r#"select i.name as item, d.name as dialogue, a.name as "a?", b.name as "b?", a.system as "system_a?",
                  b.system as "system_b?", i.role as "role: ItemRole", i.judges_only,
                  i.retired_at is not null as "retired!"
           from item i join dialogue d on d.id = i.dialogue_id
           left join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where i.study_id = $1 order by i.id"#,
        study.id.0
    );
    Ok(items.fetch_all(db).await?)
}

pub async fn any_exist(conn: &mut PgConnection, study_id: StudyId) -> Result<bool> {
    let any = sqlx::query_scalar!(r#"select exists (select from item where study_id = $1) as "any!""#, study_id.0);
    Ok(any.fetch_one(conn).await?)
}

pub struct NewItem<'a> {
    pub dialogue_id: DialogueId,
    pub name: &'a str,
    pub reply_a: Option<ReplyId>,
    pub reply_b: Option<ReplyId>,
    pub role: ItemRole,
    pub expected: Option<&'a Answers>,
    pub feedback: Option<&'a str>,
    pub judges_only: bool,
    pub retired: bool,
    /// It is retired, and not for its dialogue, a reply or a system.
    pub retired_alone: bool,
    pub batch: Option<i32>,
    pub chance: Option<f64>,
    pub rated_once: Option<bool>,
}

/// Stores the items whose names are not taken, and returns their ids by name. They have no slots yet.
pub async fn insert(
    conn: &mut PgConnection,
    study_id: StudyId,
    import_id: ImportId,
    new: &[NewItem<'_>],
) -> Result<HashMap<String, ItemId>> {
    let stored = sqlx::query!(
        r#"insert into item (study_id, import_id, dialogue_id, name, reply_a, reply_b, role, expected, feedback, judges_only,
                             retired_alone, batch, chance, rated_once, retired_at)
           select $1, $2, dialogue, name, a, b, role, expected, feedback, judges_only,
                  alone, batch, chance, once, case when retired then now() end
           from unnest($3::bigint[], $4::text[], $5::bigint[], $6::bigint[], $7::text[], $8::jsonb[], $9::text[], $10::bool[],
                       $11::bool[], $12::bool[], $13::int[], $14::float8[], $15::bool[])
             as new (dialogue, name, a, b, role, expected, feedback, judges_only, retired, alone, batch, chance, once)
           on conflict (study_id, name) do nothing returning id as "id: ItemId", name"#,
        study_id.0,
        import_id.0,
        column(new, |item| item.dialogue_id) as _,
        column(new, |item| item.name) as _,
        column(new, |item| item.reply_a) as _,
        column(new, |item| item.reply_b) as _,
        column(new, |item| item.role.as_str()) as _,
        column(new, |item| item.expected.map(Json)) as _,
        column(new, |item| item.feedback) as _,
        column(new, |item| item.judges_only) as _,
        column(new, |item| item.retired) as _,
        column(new, |item| item.retired_alone) as _,
        column(new, |item| item.batch) as _,
        column(new, |item| item.chance) as _,
        column(new, |item| item.rated_once) as _
    );
    Ok(stored.fetch_all(conn).await?.into_iter().map(|row| (row.name, row.id)).collect())
}

/// Marks the items as retired, and returns how many were live. `manage::retire` also takes them out of the queue.
/// Call it after retiring the texts that are the cause, if any are.
pub async fn mark_retired(conn: &mut PgConnection, ids: &[ItemId]) -> Result<u64> {
    let retired = sqlx::query!(
        "update item i set retired_at = now(), retired_alone = not has_retired_text(i) where id = any($1) and retired_at is null",
        ids as _
    );
    Ok(retired.execute(conn).await?.rows_affected())
}

pub async fn set_retired_alone(conn: &mut PgConnection, id: ItemId, alone: bool) -> Result<()> {
    sqlx::query!("update item set retired_alone = $2 where id = $1", id.0, alone).execute(conn).await?;
    Ok(())
}

/// Makes live those of the items for whose retirement no cause is left, and returns them. A practice item gives feedback,
/// so it is never live beside another kind of item of its dialogue.
pub async fn mark_restored(conn: &mut PgConnection, ids: &[ItemId]) -> Result<Vec<ItemId>> {
    let restored = sqlx::query_scalar!(
        r#"with free as (
             select id, dialogue_id, role = 'practice' as is_practice from item i
             where id = any($1) and retired_at is not null and not retired_alone and not has_retired_text(i))
           update item set retired_at = null where id in (
             select id from free f
             where not exists (select from item where dialogue_id = f.dialogue_id and retired_at is null
                                 and (role = 'practice') <> f.is_practice)
               and (is_practice or dialogue_id not in (select dialogue_id from free where is_practice)))
           returning id as "id: ItemId""#,
        ids as _
    );
    Ok(restored.fetch_all(conn).await?)
}

/// What makes an item a check item, or none.
#[derive(Debug, PartialEq)]
pub struct Purpose {
    pub role: ItemRole,
    pub expected: Option<Answers>,
    pub feedback: Option<String>,
}

/// An item that changes its role is picked by hand, and so had no chance that could be given.
pub async fn set_purpose(conn: &mut PgConnection, id: ItemId, purpose: &Purpose) -> Result<()> {
    sqlx::query!(
        "update item set role = $2, expected = $3, feedback = $4, chance = case when role = $2 then chance end,
                         rated_once = case when role = $2 then rated_once end where id = $1",
        id.0,
        purpose.role.as_str(),
        purpose.expected.as_ref().map(Json) as _,
        purpose.feedback
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Has people rate these items, or spares them. The batches that they are in get their new chances: in each dialogue the
/// share that people rate, times the share of dialogues that they rate. A dialogue that they do not rate gets its batch's mean.
pub async fn set_for_people(conn: &mut PgConnection, study: &Study, ids: &[ItemId], for_people: bool) -> Result<()> {
    sqlx::query!("update item set judges_only = not $2, rated_once = null where id = any($1)", ids as _, for_people)
        .execute(&mut *conn)
        .await?;
    sqlx::query!(
        "with shares as (
           select dialogue_id, batch, avg((not judges_only)::int)::float8 as share, bool_or(id in (select unnest($2::bigint[]))) as touched,
                  $3 or bool_or(bool_or(not judges_only)) over (partition by dialogue_id) as is_rated
           from item where study_id = $1 and role = 'study' and chance is not null group by dialogue_id, batch),
         drawn as (
           select dialogue_id, batch, bool_or(touched) over batches as changes,
                  avg(is_rated::int) over batches * coalesce(
                    case when is_rated then share else avg(share) filter (where is_rated) over batches end, 0) as chance
           from shares window batches as (partition by batch))
         update item i set chance = least(drawn.chance, 1) from drawn
         where (i.dialogue_id, i.batch) = (drawn.dialogue_id, drawn.batch) and i.chance is not null and changes",
        study.id.0,
        ids as _,
        study.definition.human_dialogues.is_none()
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Which items a draw of the overlap may change.
#[derive(Clone, Copy, PartialEq)]
pub enum Redrawn {
    New,
    All,
}

/// Draws the items that take all of their ratings, so that they are the study's `overlap_share` of those that people rate.
/// Those that were drawn before come first, and then the seed and an item's id decide. Returns the items that changed.
pub async fn draw_overlap(conn: &mut PgConnection, study_id: StudyId, redrawn: Redrawn) -> Result<Vec<ItemId>> {
    if redrawn == Redrawn::All {
        // One that is restored later is then drawn by the share of that day.
        sqlx::query!("update item set rated_once = null where study_id = $1 and retired_at is not null and rated_once is not null", study_id.0)
            .execute(&mut *conn)
            .await?;
    }
    let changed = sqlx::query_scalar!(
        r#"with settings as (select (definition ->> 'overlap_share')::numeric as share, definition ->> 'seed' as seed
                             from study where id = $1 and ($2 or definition ? 'overlap_share')),
           drawn as (
             select id, row_number() over (order by coalesce(rated_once::int, 0.5), md5(concat(seed, ':', name)))
                          > round(share * count(*) over ()) as once
             from item, settings where study_id = $1 and role = 'study' and not judges_only and retired_at is null)
           update item i set rated_once = once from drawn
           where i.id = drawn.id and ($2 or rated_once is null) and rated_once is distinct from once
           returning i.id as "id: ItemId""#,
        study_id.0,
        redrawn == Redrawn::All
    );
    Ok(changed.fetch_all(conn).await?)
}

/// Destroys the feedback and the expected words of the items that hold any of these replies, or of all if the `whole`
/// dialogue goes, and returns the items.
pub async fn purge(
    conn: &mut PgConnection,
    dialogue_id: DialogueId,
    replies: &[ReplyId],
    whole: bool,
) -> Result<Vec<ItemId>> {
    let purged = sqlx::query_scalar!(
        r#"update item set purged = true, feedback = null, expected = without_words(expected)
           where dialogue_id = $1 and (reply_a = any($2) or reply_b = any($2) or $3) returning id as "id: ItemId""#,
        dialogue_id.0,
        replies as _,
        whole
    );
    Ok(purged.fetch_all(conn).await?)
}

/// Deletes a study's items, and with them their assignments, ratings and verdicts.
pub async fn delete_all(conn: &mut PgConnection, study_id: StudyId) -> Result<()> {
    sqlx::query!("delete from item where study_id = $1", study_id.0).execute(conn).await?;
    Ok(())
}
