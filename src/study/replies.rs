//! Replies: each is one system's next turn in a dialogue.

use sqlx::PgConnection;

use crate::base::error::Result;
use crate::db::column;
use crate::db::ids::{DialogueId, ImportId, ReplyId, StudyId};

pub struct NewReply<'a> {
    pub dialogue_id: DialogueId,
    pub name: &'a str,
    pub system: &'a str,
    pub text: &'a str,
    pub has_markdown: bool,
    pub retired: bool,
    pub is_next_turn: bool,
}

pub struct StoredReply {
    pub id: ReplyId,
    pub dialogue_id: DialogueId,
    pub name: String,
}

pub async fn insert(conn: &mut PgConnection, import_id: ImportId, new: &[NewReply<'_>]) -> Result<Vec<StoredReply>> {
    let stored = sqlx::query_as!(
        StoredReply,
        r#"insert into reply (import_id, dialogue_id, name, system, text, markdown, retired, is_next_turn)
           select $1, * from unnest($2::bigint[], $3::text[], $4::text[], $5::text[], $6::bool[], $7::bool[], $8::bool[])
           returning id as "id: ReplyId", dialogue_id as "dialogue_id: DialogueId", name"#,
        import_id.0,
        column(new, |reply| reply.dialogue_id) as _,
        column(new, |reply| reply.name) as _,
        column(new, |reply| reply.system) as _,
        column(new, |reply| reply.text) as _,
        column(new, |reply| reply.has_markdown) as _,
        column(new, |reply| reply.retired) as _,
        column(new, |reply| reply.is_next_turn) as _
    );
    Ok(stored.fetch_all(conn).await?)
}

pub async fn set_text(conn: &mut PgConnection, id: ReplyId, text: &str, has_markdown: bool) -> Result<()> {
    sqlx::query!("update reply set text = $2, markdown = $3 where id = $1", id.0, text, has_markdown)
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

/// Destroys the replies' text.
pub async fn purge(conn: &mut PgConnection, ids: &[ReplyId]) -> Result<()> {
    sqlx::query!("update reply set text = '', purged = true where id = any($1)", ids as _).execute(conn).await?;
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
