//! Replies: each is one system's continuation of a dialogue.

use sqlx::PgConnection;
use sqlx::types::Json;

use super::Continuation;
use crate::base::error::Result;
use crate::db::column;
use crate::db::ids::{DialogueId, ImportId, ParticipantId, ReplyId, StudyId};

pub struct NewReply<'a> {
    pub dialogue_id: DialogueId,
    pub name: &'a str,
    pub system: &'a str,
    pub continuation: &'a Continuation,
    pub seeker: Option<&'a str>,
    pub has_markdown: bool,
    pub retired: bool,
    pub is_next_turn: bool,
    pub writer: Option<&'a str>,
    pub marked: bool,
    pub withheld: bool,
}

pub struct StoredReply {
    pub id: ReplyId,
    pub dialogue_id: DialogueId,
    pub name: String,
}

pub async fn insert(conn: &mut PgConnection, import_id: ImportId, new: &[NewReply<'_>]) -> Result<Vec<StoredReply>> {
    let stored = sqlx::query_as!(
        StoredReply,
        r#"insert into reply (import_id, dialogue_id, name, system, text, markdown, retired, is_next_turn, writer, marked, withheld,
                              thread, seeker)
           select $1, * from unnest($2::bigint[], $3::text[], $4::text[], $5::text[], $6::bool[], $7::bool[], $8::bool[],
                                    $9::text[], $10::bool[], $11::bool[], $12::jsonb[], $13::text[])
           returning id as "id: ReplyId", dialogue_id as "dialogue_id: DialogueId", name"#,
        import_id.0,
        column(new, |reply| reply.dialogue_id) as _,
        column(new, |reply| reply.name) as _,
        column(new, |reply| reply.system) as _,
        column(new, |reply| reply.continuation.text()) as _,
        column(new, |reply| reply.has_markdown) as _,
        column(new, |reply| reply.retired) as _,
        column(new, |reply| reply.is_next_turn) as _,
        column(new, |reply| reply.writer) as _,
        column(new, |reply| reply.marked) as _,
        column(new, |reply| reply.withheld) as _,
        column(new, |reply| reply.continuation.thread().map(Json)) as _,
        column(new, |reply| reply.seeker) as _
    );
    Ok(stored.fetch_all(conn).await?)
}

pub async fn set_text(conn: &mut PgConnection, id: ReplyId, reply: &Continuation, has_markdown: bool) -> Result<()> {
    sqlx::query!(
        "update reply set text = $2, thread = $3, markdown = $4 where id = $1",
        id.0,
        &*reply.text(),
        reply.thread().map(Json) as _,
        has_markdown
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Marks the replies, so that items which are made of them later are retired too, or takes the mark off.
pub async fn set_retired(conn: &mut PgConnection, ids: &[ReplyId], retired: bool) -> Result<()> {
    sqlx::query!("update reply set retired = $2 where id = any($1)", ids as _, retired).execute(conn).await?;
    Ok(())
}

/// Deletes the replies, and with them their items.
pub async fn delete(conn: &mut PgConnection, ids: &[ReplyId]) -> Result<()> {
    sqlx::query!("delete from reply where id = any($1)", ids as _).execute(conn).await?;
    Ok(())
}

/// A reply of a rating study, by the ids of its files, with the participant who wrote it.
pub struct Authored {
    pub dialogue: String,
    pub reply: String,
    pub author: ParticipantId,
}

/// Links the replies to their authors, and returns how many of them are in no live item that people rate.
pub async fn set_authors(conn: &mut PgConnection, study_id: StudyId, authored: &[Authored]) -> Result<i64> {
    let unrated = sqlx::query_scalar!(
        r#"with linked as (
             update reply r set author_id = given.author
             from unnest($2::text[], $3::text[], $4::bigint[]) given (dialogue, reply, author), dialogue d
             where d.study_id = $1 and d.name = given.dialogue and r.dialogue_id = d.id and r.name = given.reply
             returning r.id, r.dialogue_id)
           select count(*) as "n!" from linked r where not exists (
             select from item where dialogue_id = r.dialogue_id and r.id in (reply_a, reply_b) and retired_at is null and not judges_only)"#,
        study_id.0,
        column(authored, |each| each.dialogue.as_str()) as _,
        column(authored, |each| each.reply.as_str()) as _,
        column(authored, |each| each.author) as _
    );
    Ok(unrated.fetch_one(conn).await?)
}

/// Of the replies from this writing study, marks these and no others.
pub async fn set_marked(conn: &mut PgConnection, writing: StudyId, marked: &[ReplyId]) -> Result<()> {
    sqlx::query!(
        "update reply r set marked = not marked
         where author_id in (select id from participant where study_id = $1)
           and marked <> (coalesce(copied_from, id) = any($2))",
        writing.0,
        marked as _
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Takes the link to an erased participant off their replies.
pub async fn forget_author(conn: &mut PgConnection, author: ParticipantId) -> Result<()> {
    sqlx::query!("update reply set author_id = null, marked = false where author_id = $1", author.0)
        .execute(conn)
        .await?;
    Ok(())
}

/// Puts numbers in place of the writers' names that files gave.
pub async fn anonymise_writers(conn: &mut PgConnection, study_id: StudyId) -> Result<()> {
    sqlx::query!(
        "update reply set writer = 'writer ' || numbered.first from (
           select r.id, min(r.id) over (partition by lower(writer)) as first from reply r join dialogue d on d.id = r.dialogue_id
           where d.study_id = $1 and writer is not null) numbered
         where reply.id = numbered.id",
        study_id.0
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Destroys the replies' text.
pub async fn purge(conn: &mut PgConnection, ids: &[ReplyId]) -> Result<()> {
    sqlx::query!("update reply set text = '', thread = null, purged = true where id = any($1)", ids as _)
        .execute(conn)
        .await?;
    Ok(())
}

/// Whether a reply in the study has just this text.
pub async fn any_reads(conn: &mut PgConnection, study_id: StudyId, text: &str) -> Result<bool> {
    let found = sqlx::query_scalar!(
        r#"select exists (select from reply r join dialogue d on d.id = r.dialogue_id
                          where d.study_id = $1 and r.text = $2) as "found!""#,
        study_id.0,
        text
    );
    Ok(!text.contains('\0') && found.fetch_one(conn).await?)
}
