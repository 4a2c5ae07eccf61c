//! Replies that have the same words as another: one by another system, or one to another dialogue.

use sqlx::PgConnection;

use super::scan::{NewFinding, store};
use crate::base::error::Result;
use crate::db::column;
use crate::study::Study;

/// In bytes. Shorter replies are often alike by chance. A pair of them is still found as an identical item.
const SHORTEST_IN_A_PAIR: i32 = 15;
const SHORTEST_ACROSS_DIALOGUES: i32 = 30;

async fn find(conn: &mut PgConnection, study: &Study) -> Result<Vec<NewFinding>> {
    let twins = sqlx::query_as!(
        NewFinding,
        r#"with texts as (
             select r.id, r.dialogue_id, coalesce(d.variant_of, d.name) as family, r.system, octet_length(r.text) as bytes,
                    hashtextextended(bare(r.text), 0) as hash
             from reply r join dialogue d on d.id = r.dialogue_id where d.study_id = $1 and r.chars > 0),
           repeated as (select * from texts where hash in (select hash from texts group by hash having count(*) > 1))
           select dialogue_id as "dialogue!: _", id as "reply?: _", kind as "concern!: _" from (
             select *, min(system) over (partition by hash, dialogue_id) <> max(system) over (partition by hash, dialogue_id) as beside,
                    min(family) over (partition by hash) <> max(family) over (partition by hash) as elsewhere
             from repeated) compared,
             lateral (select 'same_as_another' as kind where beside and bytes >= $2
                      union all select 'in_another_dialogue' where elsewhere and bytes >= $3) raised
           order by hash, id"#,
        study.id.0,
        if study.definition.item_shape().has_order() { SHORTEST_IN_A_PAIR } else { 1 },
        SHORTEST_ACROSS_DIALOGUES
    );
    Ok(twins.fetch_all(conn).await?)
}

/// Records the twins among all of the study's replies, after some were added.
pub async fn compare(conn: &mut PgConnection, study: &Study) -> Result<()> {
    let twins = find(conn, study).await?;
    store(conn, study, &twins).await
}

/// The same after replies were changed or deleted, so findings that no longer hold go too.
pub async fn compare_again(conn: &mut PgConnection, study: &Study) -> Result<()> {
    let twins = find(conn, study).await?;
    sqlx::query!(
        "delete from finding f where study_id = $1 and kind in ('same_as_another', 'in_another_dialogue')
           and not exists (select from unnest($2::bigint[], $3::text[]) twin (reply, kind) where reply = reply_id and twin.kind = f.kind)",
        study.id.0,
        column(&twins, |twin| twin.reply) as _,
        column(&twins, |twin| twin.concern.as_str()) as _
    )
    .execute(&mut *conn)
    .await?;
    store(conn, study, &twins).await
}
