//! A writing study's dialogues, which are copies of its rating study's. Each has one item, with no reply.

use sqlx::PgConnection;

use crate::base::error::Result;
use crate::db::ids::{ItemId, StudyId};

/// What has to follow in the queue, once the dialogues are up to date.
pub struct Mirrored {
    /// Some dialogue's tags or other details changed.
    pub is_changed: bool,
    pub new_items: Vec<ItemId>,
    pub to_retire: Vec<ItemId>,
    pub to_restore: Vec<ItemId>,
}

/// Adds, changes and deletes the copies. One is retired while its original is, or is purged, ends with the supporter's
/// turn, or serves only as a check item.
pub async fn update(conn: &mut PgConnection, rating: StudyId, writing: StudyId) -> Result<Mirrored> {
    let changed = sqlx::query!(
        r#"with original as (
             select d.id, d.copied_from, d.name, d.turns, d.tags, d.source, d.licence, d.variant_of,
                    coalesce(d.shareable, (s.definition -> 'shareable')::bool) as shareable,
                    d.retired or d.turns -> -1 ->> 'role' is distinct from 'seeker'
                      or (select bool_and(role <> 'study') from item where dialogue_id = d.id) is true as retired
             from dialogue d join study s on s.id = d.study_id where d.study_id = $1),
           gone as (delete from dialogue d where study_id = $2 and not exists (select from original where name = d.name)),
           changed as (
             update dialogue d set turns = o.turns, tags = o.tags, shareable = o.shareable, retired = o.retired
             from original o where d.study_id = $2 and d.name = o.name
               and (d.turns, d.tags, d.shareable, d.retired) is distinct from (o.turns, o.tags, o.shareable, o.retired)
             returning d.id),
           added as (
             insert into dialogue (study_id, name, turns, tags, source, licence, variant_of, shareable, copied_from)
             select $2, name, turns, tags, source, licence, variant_of, shareable, coalesce(copied_from, id) from original o
             where not retired and not exists (select from dialogue where study_id = $2 and name = o.name) order by id
             returning id, name),
           items as (insert into item (study_id, dialogue_id, name) select $2, id, name from added order by id returning id)
           select exists (select from changed) as "any!", array(select id from items) as "new_items!: Vec<ItemId>""#,
        rating.0,
        writing.0
    );
    let changed = changed.fetch_one(&mut *conn).await?;
    let out_of_step = sqlx::query!(
        r#"select i.id as "id: ItemId", d.retired from item i join dialogue d on d.id = i.dialogue_id
           where i.study_id = $1 and d.retired = (i.retired_at is null) order by i.id"#,
        writing.0
    );
    let out_of_step = out_of_step.fetch_all(conn).await?;
    let those = |retired| out_of_step.iter().filter(|item| item.retired == retired).map(|item| item.id).collect();
    Ok(Mirrored {
        is_changed: changed.any,
        new_items: changed.new_items,
        to_retire: those(true),
        to_restore: those(false),
    })
}
