//! Copying one study's dialogues, replies and items into another, and finding such copies again.

use sqlx::PgConnection;

use crate::base::error::Result;
use crate::db::ids::{DialogueId, ItemId, ParticipantId, ReplyId, StudyId};

/// Returns the new items, which have no slots yet. Purged text is not copied, and neither are the items that had it.
pub async fn copy_material(conn: &mut PgConnection, from: StudyId, to: StudyId) -> Result<Vec<ItemId>> {
    let items = sqlx::query_scalar!(
        r#"with dialogues as (
           insert into dialogue (study_id, name, turns, tags, checklist, source, licence, shareable, retired,
                                 later_turns, variant_of, script, persona, copied_from)
           select $2, name, turns, tags, checklist, source, licence, shareable, retired,
                  later_turns, variant_of, script, persona, coalesce(copied_from, id) from dialogue
           where study_id = $1 and turns <> '[]' order by id returning id, name),
         same_dialogue as (
           select old.id as old, new.id as new from dialogues new join dialogue old on old.study_id = $1 and old.name = new.name),
         replies as (
           insert into reply (dialogue_id, name, system, text, retired, markdown, is_next_turn, copied_from,
                              author_id, writer, marked, withheld, thread, seeker)
           select d.new, name, system, text, retired, markdown, is_next_turn, coalesce(copied_from, id),
                  author_id, writer, marked, withheld, thread, seeker
           from reply join same_dialogue d on d.old = dialogue_id
           where not purged order by id returning id, dialogue_id, name),
         same_reply as (
           select old.id as old, new.id as new from replies new join same_dialogue d on d.new = new.dialogue_id
           join reply old on old.dialogue_id = d.old and old.name = new.name)
         insert into item (study_id, dialogue_id, name, reply_a, reply_b, role, expected, feedback, judges_only,
                           retired_at, retired_alone, batch, chance, rated_once)
         select $2, d.new, name, a.new, b.new, role, expected, feedback, judges_only,
                retired_at, retired_alone, batch, chance, rated_once
         from item join same_dialogue d on d.old = dialogue_id left join same_reply a on a.old = reply_a left join same_reply b on b.old = reply_b
         where study_id = $1 and not purged order by id returning id as "id: ItemId""#,
        from.0,
        to.0
    );
    Ok(items.fetch_all(conn).await?)
}

/// One study's share of a text.
pub struct TextCopy {
    pub slug: String,
    pub dialogue_id: DialogueId,
    /// The dialogue's own id, which is not the one asked for if it is a variant.
    pub name: String,
    pub replies: Vec<ReplyId>,
}

/// A dialogue with all of its replies, or with the one named, in each study of the lineage that has it. A text is the
/// same if it was copied, whatever was redacted since, or if its id and its words are the same. A whole dialogue
/// comes with its variants, which began as copies of its turns.
pub async fn of_text(
    conn: &mut PgConnection,
    study_id: StudyId,
    dialogue: &str,
    reply: Option<&str>,
) -> Result<Vec<TextCopy>> {
    let found = sqlx::query_as!(
        TextCopy,
        r#"select s.slug, d.id as "dialogue_id: DialogueId", d.name, array(
                    select r.id from reply r where r.dialogue_id = d.id and ($3::text is null or exists (
                      select from reply o where o.dialogue_id = own.id and o.name = $3 and r.name = $3
                        and (coalesce(o.copied_from, o.id) = coalesce(r.copied_from, r.id) or o.text = nullif(r.text, '')))))
                  as "replies!: Vec<ReplyId>"
           from dialogue own join study home on home.id = own.study_id join study s on s.lineage = home.lineage
           join dialogue same on same.study_id = s.id and same.name = own.name
           cross join with_variants(same.id) family join dialogue d on d.id = family.id and ($3::text is null or d.id = same.id)
           where own.study_id = $1 and own.name = $2
             and (coalesce(same.copied_from, same.id) = coalesce(own.copied_from, own.id) or same.turns = nullif(own.turns, '[]'))
           order by s.id, d.id"#,
        study_id.0,
        dialogue,
        reply
    );
    let mut copies = found.fetch_all(conn).await?;
    copies.retain(|copy| reply.is_none() || !copy.replies.is_empty());
    Ok(copies)
}

/// The replies that these participants wrote, in their rating study and its copies, each with its own id.
pub async fn by_authors(conn: &mut PgConnection, authors: &[ParticipantId]) -> Result<Vec<(TextCopy, String)>> {
    let rows = sqlx::query!(
        r#"select s.slug, d.id as "dialogue_id: DialogueId", d.name as dialogue, r.id as "id: ReplyId", r.name
           from reply r join dialogue d on d.id = r.dialogue_id join study s on s.id = d.study_id
           where r.author_id = any($1) and not r.purged order by s.id, r.id"#,
        authors as _
    );
    let rows = rows.fetch_all(conn).await?.into_iter();
    Ok(rows
        .map(|row| {
            (
                TextCopy { slug: row.slug, dialogue_id: row.dialogue_id, name: row.dialogue, replies: vec![row.id] },
                row.name,
            )
        })
        .collect())
}

/// The slugs of the studies outside the lineage that have a dialogue with the same id and turns.
pub async fn unrelated_holders(conn: &mut PgConnection, study_id: StudyId, dialogue: &str) -> Result<Vec<String>> {
    let slugs = sqlx::query_scalar!(
        "select s.slug from dialogue own join study home on home.id = own.study_id join study s on s.lineage <> home.lineage
         join dialogue d on d.study_id = s.id and d.name = own.name and d.turns = nullif(own.turns, '[]')
         where own.study_id = $1 and own.name = $2 order by s.id",
        study_id.0,
        dialogue
    );
    Ok(slugs.fetch_all(conn).await?)
}
