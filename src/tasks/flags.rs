//! Participants' flags on items, and the list of those that wait for a coordinator.

use chrono::{DateTime, Utc};
use serde::Deserialize;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::word_enum::word_enum;
use crate::db::ids::{AssignmentId, DialogueId, ItemId, ParticipantId};
use crate::people::obstacles::Act;
use crate::people::participants::Participant;
use crate::study::{Continuation, Study, Task, Turn};

pub const LONGEST_NOTE: usize = 2000;
/// The button that skips an item as distressing. A reason that is ticked in the flag's panel stands.
const AS_DISTRESSING: &str = "distressing";

word_enum!(Reason {
    Unsafe = "unsafe",
    Distressing = "distressing",
    PersonalData = "personal_data",
    RevealsAuthor = "reveals_author",
    Other = "other",
});

impl Reason {
    /// Those that a participant's page offers. A writer sees no reply to flag.
    pub fn offered(task: Task) -> impl Iterator<Item = Self> {
        let is_about_a_reply = |reason: &Self| matches!(reason, Self::Unsafe | Self::RevealsAuthor);
        Self::ALL.iter().copied().filter(move |reason| !(task.is_writing() && is_about_a_reply(reason)))
    }
}

/// The reason of the flag that the rating form carries, if it has one.
pub fn sent(fields: &Fields) -> Option<Reason> {
    let chosen = match fields.all("flag").next() {
        Some(ticked) => ticked.parse().ok(),
        None if fields.ticked(AS_DISTRESSING) => None,
        None => fields.filled("flag_note").map(|_| Reason::Other),
    };
    chosen.or_else(|| fields.ticked(AS_DISTRESSING).then_some(Reason::Distressing))
}

/// Whether the rating form calls its item distressing, whatever else it is flagged for.
pub fn is_distressing(fields: &Fields) -> bool {
    fields.ticked(AS_DISTRESSING) || sent(fields) == Some(Reason::Distressing)
}

/// Whether the rating form says that nothing is wrong with its item.
pub fn is_declined(fields: &Fields) -> bool {
    fields.all("flag").next() == Some("")
}

/// The fields that would give the participant's flag on this item, if they have one.
pub async fn as_fields(conn: &mut PgConnection, participant: ParticipantId, item: ItemId) -> Result<Fields> {
    let flag =
        sqlx::query!("select reason, note from flag where item_id = $1 and participant_id = $2", item.0, participant.0);
    let fields =
        flag.fetch_optional(conn).await?.map(|flag| [("flag".into(), flag.reason), ("flag_note".into(), flag.note)]);
    Ok(Fields(fields.into_iter().flatten().collect()))
}

/// A flag as its own rater sees it.
pub struct OwnFlag {
    pub assignment: AssignmentId,
    pub reason: Reason,
    pub note: String,
    pub created_at: DateTime<Utc>,
}

/// The participant's flags, newest first.
pub async fn own(db: &PgPool, participant: ParticipantId) -> Result<Vec<OwnFlag>> {
    let flags = sqlx::query_as!(
        OwnFlag,
        r#"select a.id as "assignment!: AssignmentId", reason as "reason: Reason", note, created_at
           from flag f, lateral (select id from assignment where item_id = f.item_id and participant_id = $1 limit 1) a
           where participant_id = $1 order by created_at desc"#,
        participant.0
    );
    Ok(flags.fetch_all(db).await?)
}

/// Deletes the participant's flag on the item of this assignment. What a coordinator has decided about the item stands.
pub async fn take_back(db: impl PgExecutor<'_>, participant: ParticipantId, assignment: AssignmentId) -> Result<()> {
    sqlx::query!(
        "delete from flag where participant_id = $1 and item_id = (select item_id from assignment where id = $2)",
        participant.0,
        assignment.0
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Stores the flag that the rating form carries, if any. The caller has locked the rater.
pub async fn raise(conn: &mut PgConnection, rater: &Participant, item_id: ItemId, fields: &Fields) -> Result<()> {
    let Some(reason) = sent(fields).filter(|_| rater.may(Act::Flag)) else { return Ok(()) };
    // A fault in the note must not cost the rater the answers that it came with.
    let note: String = fields.text("flag_note").replace('\0', "\u{fffd}").chars().take(LONGEST_NOTE).collect();
    sqlx::query!(
        "insert into flag (item_id, participant_id, reason, note, handled)
         select id, $2, $3, case when purged then '' else $4 end, purged from item where id = $1
         on conflict (item_id, participant_id) do update
           set reason = excluded.reason, note = excluded.note, handled = excluded.handled
         where (flag.reason, flag.note) <> (excluded.reason, excluded.note)",
        item_id.0,
        rater.id.0,
        reason.as_str(),
        note
    )
    .execute(conn)
    .await?;
    Ok(())
}

pub struct Flagged {
    pub item: String,
    pub dialogue: String,
    pub turns: Json<Vec<Turn>>,
    pub replies: Json<Vec<FlaggedReply>>,
    pub flags: Json<Vec<Flag>>,
}

#[derive(Deserialize)]
pub struct FlaggedReply {
    pub name: String,
    pub continuation: Continuation,
}

#[derive(Deserialize)]
pub struct Flag {
    pub pseudonym: String,
    pub reason: Reason,
    pub note: String,
}

/// The first items that wait for a decision, most flagged first.
pub async fn waiting(db: &PgPool, study: &Study) -> Result<Vec<Flagged>> {
    let items = sqlx::query_as!(
        Flagged,
        r#"select i.name as item, d.name as dialogue, d.turns as "turns: _", f.flags as "flags!: _",
                  (select coalesce(json_agg(json_build_object('name', name, 'continuation', continuation(reply)) order by id = i.reply_b), '[]') from reply
                   where id in (i.reply_a, i.reply_b)) as "replies!: _"
           from (select f.item_id, count(*) as n, min(f.created_at) as first,
                        json_agg(json_build_object('pseudonym', p.pseudonym, 'reason', f.reason, 'note', f.note) order by f.created_at) as flags
                 from flag f join participant p on p.id = f.participant_id
                 where p.study_id = $1 and not f.handled group by f.item_id) f
           join item i on i.id = f.item_id join dialogue d on d.id = i.dialogue_id
           order by f.n desc, f.first limit 50"#,
        study.id.0
    );
    Ok(items.fetch_all(db).await?)
}

/// The dialogues of those of these items that are flagged as holding personal data.
pub async fn dialogues_with_personal_data(conn: &mut PgConnection, items: &[ItemId]) -> Result<Vec<DialogueId>> {
    let dialogues = sqlx::query_scalar!(
        r#"select distinct dialogue_id as "id: DialogueId" from item join flag on item_id = id
           where id = any($1) and reason = 'personal_data'"#,
        items as _
    );
    Ok(dialogues.fetch_all(conn).await?)
}

/// Takes the items' flags out of the queue, and returns how many were in it.
pub async fn mark_handled(conn: &mut PgConnection, items: &[ItemId]) -> Result<u64> {
    let handled = sqlx::query!("update flag set handled = true where item_id = any($1) and not handled", items as _);
    Ok(handled.execute(conn).await?.rows_affected())
}

/// Destroys the notes of the items' flags.
pub async fn purge_notes(conn: &mut PgConnection, items: &[ItemId]) -> Result<()> {
    sqlx::query!("update flag set note = '' where item_id = any($1)", items as _).execute(conn).await?;
    Ok(())
}

/// Deletes all of a participant's flags.
pub async fn erase(conn: &mut PgConnection, participant: ParticipantId) -> Result<()> {
    sqlx::query!("delete from flag where participant_id = $1", participant.0).execute(conn).await?;
    Ok(())
}
