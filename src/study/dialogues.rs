//! Dialogues: the turns between a seeker and a supporter, with their tags and checklist.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};

use super::{Sequel, Study};
use crate::base::error::Result;
use crate::base::prose::count;
use crate::base::word_enum::word_enum;
use crate::db::column;
use crate::db::ids::{DialogueId, ImportId, StudyId};

word_enum!(Speaker { Seeker = "seeker", Supporter = "supporter" });

pub type Tags = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Turn {
    pub role: Speaker,
    pub text: String,
}

/// A line of a dialogue's checklist. It has a capability and a weight, or else is a veto.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Criterion {
    pub id: String,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capability: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub veto: bool,
}

pub struct NewDialogue<'a> {
    pub name: &'a str,
    pub variant_of: Option<&'a str>,
    pub turns: &'a [Turn],
    pub later_turns: &'a [Turn],
    pub sequel: &'a Sequel,
    pub tags: &'a Tags,
    pub checklist: &'a [Criterion],
    pub source: Option<&'a str>,
    pub licence: Option<&'a str>,
    pub shareable: Option<bool>,
}

/// Stores the dialogues, and returns their ids by name.
pub async fn insert(
    conn: &mut PgConnection,
    study_id: StudyId,
    import_id: ImportId,
    new: &[NewDialogue<'_>],
) -> Result<HashMap<String, DialogueId>> {
    let stored = sqlx::query!(
        r#"insert into dialogue (study_id, import_id, name, turns, tags, checklist, source, licence, shareable, variant_of, later_turns,
                                 script, persona)
           select $1, $2, * from unnest(
             $3::text[], $4::jsonb[], $5::jsonb[], $6::jsonb[], $7::text[], $8::text[], $9::bool[], $10::text[], $11::jsonb[],
             $12::jsonb[], $13::text[])
           returning id as "id: DialogueId", name"#,
        study_id.0,
        import_id.0,
        column(new, |dialogue| dialogue.name) as _,
        column(new, |dialogue| Json(dialogue.turns)) as _,
        column(new, |dialogue| Json(dialogue.tags)) as _,
        column(new, |dialogue| Json(dialogue.checklist)) as _,
        column(new, |dialogue| dialogue.source) as _,
        column(new, |dialogue| dialogue.licence) as _,
        column(new, |dialogue| dialogue.shareable) as _,
        column(new, |dialogue| dialogue.variant_of) as _,
        column(new, |dialogue| Json(dialogue.later_turns)) as _,
        column(new, |dialogue| Json(&dialogue.sequel.script)) as _,
        column(new, |dialogue| dialogue.sequel.persona.as_deref()) as _
    );
    Ok(stored.fetch_all(conn).await?.into_iter().map(|row| (row.name, row.id)).collect())
}

pub async fn set_turns(conn: &mut PgConnection, id: DialogueId, turns: &[Turn]) -> Result<()> {
    sqlx::query!("update dialogue set turns = $2 where id = $1", id.0, Json(turns) as _).execute(conn).await?;
    Ok(())
}

pub async fn set_later_turns(conn: &mut PgConnection, id: DialogueId, turns: &[Turn]) -> Result<()> {
    sqlx::query!("update dialogue set later_turns = $2 where id = $1", id.0, Json(turns) as _).execute(conn).await?;
    Ok(())
}

pub async fn set_sequel(conn: &mut PgConnection, id: DialogueId, sequel: &Sequel) -> Result<()> {
    sqlx::query!(
        "update dialogue set script = $2, persona = $3 where id = $1",
        id.0,
        Json(&sequel.script) as _,
        sequel.persona
    )
    .execute(conn)
    .await?;
    Ok(())
}

pub async fn turns_of(db: impl PgExecutor<'_>, ids: &[DialogueId]) -> Result<HashMap<DialogueId, Vec<Turn>>> {
    let found = sqlx::query!(
        r#"select id as "id: DialogueId", turns as "turns: Json<Vec<Turn>>" from dialogue where id = any($1)"#,
        ids as _
    );
    Ok(found.fetch_all(db).await?.into_iter().map(|row| (row.id, row.turns.0)).collect())
}

/// The ids of those of these dialogues that the study has, by name.
pub async fn ids_of(
    conn: &mut PgConnection,
    study_id: StudyId,
    names: &[String],
) -> Result<HashMap<String, DialogueId>> {
    let found = sqlx::query!(
        r#"select id as "id: DialogueId", name from dialogue where study_id = $1 and name = any($2)"#,
        study_id.0,
        names
    );
    Ok(found.fetch_all(conn).await?.into_iter().map(|row| (row.name, row.id)).collect())
}

/// Marks the dialogues, so that items which are made of them later are retired too, or takes the mark off.
/// Returns the names of those that were not so already.
pub async fn set_retired(conn: &mut PgConnection, ids: &[DialogueId], retired: bool) -> Result<Vec<String>> {
    let changed = sqlx::query_scalar!(
        "update dialogue set retired = $2 where id = any($1) and retired <> $2 returning name",
        ids as _,
        retired
    );
    Ok(changed.fetch_all(conn).await?)
}

/// Keeps the dialogues and their variants out of releases, and away from hosted models.
pub async fn make_unshareable(conn: &mut PgConnection, ids: &[DialogueId]) -> Result<()> {
    sqlx::query!(
        "update dialogue set shareable = false where id in (select v.id from unnest($1::bigint[]) d, with_variants(d) v)",
        ids as _
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// `None` follows the study's default.
pub async fn set_shareable(conn: &mut PgConnection, id: DialogueId, shareable: Option<bool>) -> Result<()> {
    sqlx::query!("update dialogue set shareable = $2 where id = $1", id.0, shareable).execute(conn).await?;
    Ok(())
}

pub async fn any_has_persona(db: impl PgExecutor<'_>, study: &Study) -> Result<bool> {
    let any = sqlx::query_scalar!(
        r#"select exists (select from dialogue where study_id = $1 and persona is not null and not retired) as "any!""#,
        study.id.0
    );
    Ok(any.fetch_one(db).await?)
}

/// A warning if the study asks about checklists, and some of its live dialogues have none.
pub async fn checklist_warning(db: impl PgExecutor<'_>, study: &Study) -> Result<Option<String>> {
    if !study.definition.asks_about_checklists() {
        return Ok(None);
    }
    let without = sqlx::query_scalar!(
        r#"select count(*) as "n!" from dialogue where study_id = $1 and checklist = '[]' and not retired"#,
        study.id.0
    );
    Ok(Some(without.fetch_one(db).await?).filter(|&without| without > 0).map(|without| {
        format!(
            "The checklist question cannot be asked of {} with no checklist. Import them with one, or remove the question.",
            count(without, "dialogue")
        )
    }))
}

/// Destroys the turns, the script or persona, and the wording of the checklist.
pub async fn purge(conn: &mut PgConnection, id: DialogueId) -> Result<()> {
    sqlx::query!(
        r#"update dialogue set turns = '[]', later_turns = '[]', script = '[]', persona = null, checklist = (
             select coalesce(jsonb_agg(criterion || '{"text": ""}'), '[]') from jsonb_array_elements(checklist) criterion)
           where id = $1"#,
        id.0
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Deletes the items, replies and dialogues that one import added.
pub async fn undo_import(conn: &mut PgConnection, study_id: StudyId, import_id: ImportId) -> Result<()> {
    sqlx::query!("delete from item where study_id = $1 and import_id = $2", study_id.0, import_id.0)
        .execute(&mut *conn)
        .await?;
    sqlx::query!(
        "delete from reply r using dialogue d where d.id = r.dialogue_id and d.study_id = $1 and r.import_id = $2",
        study_id.0,
        import_id.0
    )
    .execute(&mut *conn)
    .await?;
    sqlx::query!("delete from dialogue where study_id = $1 and import_id = $2", study_id.0, import_id.0)
        .execute(conn)
        .await?;
    Ok(())
}
