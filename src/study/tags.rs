//! Dialogues' tags, as a coordinator changes them.

use std::collections::BTreeMap;

use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};

use super::{Tags, check_name};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::quoted;
use crate::db::column;
use crate::db::ids::{DialogueId, StudyId};

/// New values by tag. `None` takes the tag off.
pub type TagChanges = BTreeMap<String, Option<String>>;

pub fn check(tag: &str, value: Option<&str>) -> Result<()> {
    check_name(tag).map_err(|why| Error::Invalid(format!("The tag's name: {why}")))?;
    if tag.contains('=') {
        invalid!("The tag {} has a `=`, which parts a tag from its value. Leave it out.", quoted(tag));
    }
    let of_value = |why| Error::Invalid(format!("The value of {}: {why}", quoted(tag.trim())));
    value.map_or(Ok(()), |value| check_name(value).map_err(of_value))
}

/// Whether two spellings differ only in letter case, or between their words.
pub fn are_alike(one: &str, other: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace([' ', '_', '-'], "");
    letters(one) == letters(other)
}

/// The spelling that this name has among the known ones: itself, or else one that is alike.
pub fn spelling_among<'a>(known: &'a [String], name: &str) -> Option<&'a str> {
    let found = known.iter().find(|known| *known == name).or_else(|| known.iter().find(|known| are_alike(known, name)));
    found.map(String::as_str)
}

/// One value of a tag, with the number of dialogues that have it.
pub struct TagUse {
    pub tag: String,
    pub value: String,
    pub dialogues: i64,
}

/// The tags of the study, each with its `most` commonest values.
pub async fn in_use(db: impl PgExecutor<'_>, study_id: StudyId, most: i64) -> Result<Vec<TagUse>> {
    let uses = sqlx::query_as!(
        TagUse,
        r#"select tag as "tag!", value as "value!", dialogues as "dialogues!" from (
             select key as tag, value, sum(n)::bigint as dialogues,
                    row_number() over (partition by key order by sum(n) desc, value) as place
             from (select tags, count(*) as n from dialogue where study_id = $1 group by tags) sets, jsonb_each_text(tags)
             group by key, value) uses
           where place <= $2 order by tag, value"#,
        study_id.0,
        most
    );
    Ok(uses.fetch_all(db).await?)
}

/// A dialogue whose tags have changed.
pub struct Retagged {
    pub id: DialogueId,
    pub name: String,
    pub before: Json<Tags>,
    pub after: Json<Tags>,
}

/// Makes the changes, and returns the dialogues to which they made a difference.
pub async fn change(conn: &mut PgConnection, changes: &[(DialogueId, TagChanges)]) -> Result<Vec<Retagged>> {
    let changed = sqlx::query_as!(
        Retagged,
        r#"with wanted as (
             select d.id, d.tags as before, jsonb_strip_nulls(d.tags || change) as after
             from unnest($1::bigint[], $2::jsonb[]) as given (id, change) join dialogue d using (id))
           update dialogue d set tags = after from wanted w where w.id = d.id and before <> after
           returning d.id as "id: _", d.name, before as "before!: _", after as "after!: _""#,
        column(changes, |(id, _)| *id) as _,
        column(changes, |(_, change)| Json(change)) as _
    );
    Ok(changed.fetch_all(conn).await?)
}

/// The names of these dialogues' variants that do not have this value of the tag.
pub async fn variants_without(
    conn: &mut PgConnection,
    study_id: StudyId,
    originals: &[String],
    tag: &str,
    value: &str,
) -> Result<Vec<String>> {
    let names = sqlx::query_scalar!(
        "select name from dialogue where study_id = $1 and variant_of = any($2) and tags ->> $3 is distinct from $4
         order by name",
        study_id.0,
        originals,
        tag,
        value
    );
    Ok(names.fetch_all(conn).await?)
}
