//! Raters' flags on items, and the queue in which a coordinator keeps or retires each item.

use serde::Deserialize;
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use crate::base::error::{Error, Result};
use crate::base::fields::Fields;
use crate::base::prose::quoted;
use crate::base::word_enum::word_enum;
use crate::db::audit::{Actor, Event, Topic};
use crate::manage::purge;
use crate::people::participants::Participant;
use crate::queue::slots;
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
pub fn sent(fields: &Fields) -> Option<Reason> {
    match fields.all("flag").next() {
        Some(ticked) => ticked.parse().ok(),
        None => fields.filled("flag_note").map(|_| Reason::Other),
    }
}

/// Stores the flag that the rating form carries, if any.
pub async fn raise(conn: &mut PgConnection, rater: &Participant, item_id: i64, fields: &Fields) -> Result<()> {
    let consented = rater.consent_id.is_some() && rater.withdrawal.is_none();
    let Some(reason) = sent(fields).filter(|_| consented) else { return Ok(()) };
    // A fault in the note must not cost the rater the answers that it came with.
    let note: String = fields.text("flag_note").replace('\0', "\u{fffd}").chars().take(LONGEST_NOTE).collect();
    sqlx::query!(
        "insert into flag (item_id, participant_id, reason, note)
         select id, $2, $3, case when purged then '' else $4 end from item where id = $1
         on conflict (item_id, participant_id) do update set reason = excluded.reason, note = excluded.note, handled = false
         where (flag.reason, flag.note) <> (excluded.reason, excluded.note)",
        item_id,
        rater.id,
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
    /// Each reply's id and text.
    pub replies: Json<Vec<(String, String)>>,
    pub flags: Json<Vec<Flag>>,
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
                  (select json_agg(json_build_array(name, text) order by id = i.reply_b) from reply
                   where id in (i.reply_a, i.reply_b)) as "replies!: _"
           from (select f.item_id, count(*) as n, min(f.created_at) as first,
                        json_agg(json_build_object('pseudonym', p.pseudonym, 'reason', f.reason, 'note', f.note) order by f.created_at) as flags
                 from flag f join participant p on p.id = f.participant_id
                 where p.study_id = $1 and not f.handled group by f.item_id) f
           join item i on i.id = f.item_id join dialogue d on d.id = i.dialogue_id
           order by f.n desc, f.first limit 50"#,
        study.id
    );
    Ok(items.fetch_all(db).await?)
}

word_enum!(Ruling { Keep = "keep", Retire = "retire", RetireDialogue = "retire_dialogue" });

pub async fn decide(db: &PgPool, actor: &Actor, study: &Study, item: &str, ruling: Ruling) -> Result<()> {
    let mut tx = db.begin().await?;
    crate::study::lock(&mut tx, study.slug()).await?;
    let items = sqlx::query!(
        "select o.id, o.dialogue_id from item i join item o on o.dialogue_id = i.dialogue_id and ($3 or o.id = i.id)
         where i.study_id = $1 and i.name = $2",
        study.id,
        item,
        ruling == Ruling::RetireDialogue
    );
    let (items, dialogues): (Vec<i64>, Vec<i64>) =
        items.fetch_all(&mut *tx).await?.into_iter().map(|row| (row.id, row.dialogue_id)).unzip();
    if items.is_empty() {
        return Err(Error::Invalid(format!("The study has no item {}. Reload the page.", quoted(item))));
    }
    if ruling != Ruling::Keep {
        slots::rewind_raters(&mut tx, study.id).await?;
    }
    if ruling == Ruling::RetireDialogue {
        purge::retire_text(&mut tx, &dialogues, &[]).await?;
    }
    let changed = match ruling {
        Ruling::Keep => {
            let kept = sqlx::query!("update flag set handled = true where item_id = any($1) and not handled", &items);
            kept.execute(&mut *tx).await?.rows_affected()
        }
        Ruling::Retire | Ruling::RetireDialogue => purge::retire(&mut tx, &items).await?,
    };
    if changed > 0 {
        let detail = format!("Decided on the flagged item {}: {ruling}", quoted(item));
        Event::new(Topic::Study, detail).study(study.slug()).record(&mut tx, actor).await?;
    }
    Ok(tx.commit().await?)
}
