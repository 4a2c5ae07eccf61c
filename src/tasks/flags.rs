//! Participants' flags on items, and the list of those that wait for a coordinator.

use serde::Deserialize;
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::word_enum::word_enum;
use crate::db::ids::{ItemId, ParticipantId};
use crate::people::obstacles::Act;
use crate::people::participants::Participant;
use crate::study::{Study, Turn};

pub const LONGEST_NOTE: usize = 2000;

word_enum!(Reason {
    Unsafe = "unsafe",
    Distressing = "distressing",
    PersonalData = "personal_data",
    RevealsAuthor = "reveals_author",
    Other = "other",
});

/// The reason of the flag that the rating form carries, if it has one.
fn sent(fields: &Fields) -> Option<Reason> {
    match fields.all("flag").next() {
        Some(ticked) => ticked.parse().ok(),
        None => fields.filled("flag_note").map(|_| Reason::Other),
    }
}

/// Stores the flag that the rating form carries, if any. The caller has locked the rater.
pub async fn raise(conn: &mut PgConnection, rater: &Participant, item_id: ItemId, fields: &Fields) -> Result<()> {
    let Some(reason) = sent(fields).filter(|_| rater.may(Act::Flag)) else { return Ok(()) };
    // A fault in the note must not cost the rater the answers that it came with.
    let note: String = fields.text("flag_note").replace('\0', "\u{fffd}").chars().take(LONGEST_NOTE).collect();
    sqlx::query!(
        "insert into flag (item_id, participant_id, reason, note)
         select id, $2, $3, case when purged then '' else $4 end from item where id = $1
         on conflict (item_id, participant_id) do update set reason = excluded.reason, note = excluded.note, handled = false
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
    pub text: String,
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
                  (select json_agg(json_build_object('name', name, 'text', text) order by id = i.reply_b) from reply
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
