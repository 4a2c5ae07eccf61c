//! Copying one study's dialogues, replies and items into another.

use sqlx::PgConnection;

use crate::base::error::Result;
use crate::db::ids::{ItemId, StudyId};

/// Returns the new items, which have no slots yet. Purged text is not copied, and neither are the items that had it.
pub async fn copy_material(conn: &mut PgConnection, from: StudyId, to: StudyId) -> Result<Vec<ItemId>> {
    let items = sqlx::query_scalar!(
        r#"with dialogues as (
           insert into dialogue (study_id, name, turns, tags, checklist, source, licence, shareable, retired)
           select $2, name, turns, tags, checklist, source, licence, shareable, retired from dialogue
           where study_id = $1 and turns <> '[]' order by id returning id, name),
         same_dialogue as (
           select old.id as old, new.id as new from dialogues new join dialogue old on old.study_id = $1 and old.name = new.name),
         replies as (
           insert into reply (dialogue_id, name, system, text, retired, markdown)
           select d.new, name, system, text, retired, markdown from reply join same_dialogue d on d.old = dialogue_id
           where not purged order by id returning id, dialogue_id, name),
         same_reply as (
           select old.id as old, new.id as new, d.new as dialogue from replies new join same_dialogue d on d.new = new.dialogue_id
           join reply old on old.dialogue_id = d.old and old.name = new.name)
         insert into item (study_id, dialogue_id, name, reply_a, reply_b, role, expected, feedback, judges_only, retired_at)
         select $2, a.dialogue, name, a.new, b.new, role, expected, feedback, judges_only, retired_at
         from item join same_reply a on a.old = reply_a left join same_reply b on b.old = reply_b
         where study_id = $1 and not purged order by id returning id as "id: ItemId""#,
        from.0,
        to.0
    );
    Ok(items.fetch_all(conn).await?)
}
