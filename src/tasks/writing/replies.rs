//! The written replies that are stored.

use chrono::{DateTime, Utc};
use serde_json::json;
use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::base::error::{Result, invalid};
use crate::base::sheet::Sheet;
use crate::base::word_enum::word_enum;
use crate::db::ids::{DialogueId, ItemId, ParticipantId, RatingId, ReplyId, StudyId};
use crate::people::participants::{self, Participant};
use crate::queue::assignments;
use crate::study::{Study, dialogues};

word_enum!(
    ReplyStanding {
        Waiting = "waiting",
        Accepted = "accepted",
        Rejected = "rejected",
        /// It holds no slot: it came too late, or its dialogue is retired.
        SetAside = "set_aside",
    }
);

/// The latest version of a reply: a row of the view `written_reply`.
pub struct WrittenReply {
    pub id: RatingId,
    pub item_id: ItemId,
    pub participant_id: ParticipantId,
    pub pseudonym: String,
    pub dialogue_id: DialogueId,
    pub dialogue: String,
    /// Empty once it is purged.
    pub text: String,
    pub seconds: f64,
    pub pasted: Option<i32>,
    pub unkeyed: Option<i32>,
    pub standing: ReplyStanding,
    pub rejection: Option<String>,
    /// What it became in the rating study.
    pub reply_id: Option<ReplyId>,
    /// It is retired there.
    pub retired: bool,
    pub created_at: DateTime<Utc>,
}

/// The replies of a study or of one of its writers, dialogue by dialogue.
pub async fn list(db: impl PgExecutor<'_>, study: &Study, writer: Option<ParticipantId>) -> Result<Vec<WrittenReply>> {
    let replies = sqlx::query_as!(
        WrittenReply,
        r#"select id as "id!: _", item_id as "item_id!: _", participant_id as "participant_id!: _", pseudonym as "pseudonym!",
                  dialogue_id as "dialogue_id!: _", dialogue as "dialogue!", text as "text!", seconds as "seconds!", pasted, unkeyed,
                  standing as "standing!: _", rejection, reply_id as "reply_id: _", created_at as "created_at!",
                  exists (select from reply where id = reply_id and retired) as "retired!"
           from written_reply where study_id = $1 and ($2::bigint is null or participant_id = $2) order by dialogue_id, id"#,
        study.id.0,
        writer as _
    );
    Ok(replies.fetch_all(db).await?)
}

/// CSV of a writer's own replies, oldest first. It has the message that each answers, and no dialogue's id.
pub async fn own_csv(db: &PgPool, study: &Study, writer: &Participant) -> Result<Vec<u8>> {
    let mut replies = list(db, study, Some(writer.id)).await?;
    replies.sort_by_key(|reply| reply.id);
    let turns = dialogues::turns_of(db, &Vec::from_iter(replies.iter().map(|reply| reply.dialogue_id))).await?;
    let mut sheet = Sheet::new(
        Vec::new(),
        &["written_at", "reply", "seconds", "pasted", "unkeyed", "standing", "reason", "in_answer_to"],
    )?;
    for reply in replies {
        sheet.row(&json!({
            "written_at": reply.created_at.format("%Y-%m-%dT%H:%M:%SZ").to_string(), "reply": reply.text,
            "seconds": reply.seconds.round(), "pasted": reply.pasted, "unkeyed": reply.unkeyed,
            "standing": reply.standing, "reason": reply.rejection,
            "in_answer_to": turns.get(&reply.dialogue_id).and_then(|turns| turns.last()).map(|turn| &turn.text),
        }))?;
    }
    sheet.finish()
}

/// Refuses to change or delete these dialogues of a rating study once anyone has written for one, or holds one to write for.
pub async fn check_unwritten(conn: &mut PgConnection, dialogues: &[DialogueId]) -> Result<()> {
    let copies = sqlx::query!(
        r#"select w.id as "study: StudyId", array_agg(i.id) as "items!: Vec<ItemId>"
           from dialogue d join study w on w.writes_for = d.study_id join item i on i.study_id = w.id and i.name = d.name
           where d.id = any($1) group by w.id order by w.id"#,
        dialogues as _
    );
    for copy in copies.fetch_all(&mut *conn).await? {
        participants::lock_all(conn, copy.study).await?;
        let in_use = sqlx::query_scalar!(
            r#"select exists (select from assignment where item_id = any($1) and state in ('leased', 'rated')) as "any!""#,
            &copy.items as _
        );
        if in_use.fetch_one(&mut *conn).await? {
            invalid!(
                "A writer has answered this conversation, or has it open, so it must stay as it is. Write a variant of it, \
                 or retire it."
            );
        }
        // A late reply would answer words that are gone.
        assignments::delete_expired(conn, &copy.items).await?;
    }
    Ok(())
}
