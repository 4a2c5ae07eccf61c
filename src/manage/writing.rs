//! Making a rating study's writing study, and purging a reply that was never accepted.

use sqlx::{PgConnection, PgPool};

use super::{edit, review};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::quoted;
use crate::db::audit::{Actor, Event, Topic};
use crate::models::SHORT_REPLY_WORDS;
use crate::queue::places;
use crate::study::writing::{self, STARTING_INSTRUCTIONS, Writing};
use crate::study::{self, Definition, Study};
use crate::tasks::records;
use crate::tasks::writing::replies::{self, ReplyStanding, WrittenReply};

/// HEART's pool. The cap of a new study lets no fewer writers finish it, unless that would be under `LOWEST_CAP`.
const WRITERS: i64 = 12;
const LOWEST_CAP: i64 = 10;

/// Makes the writing study, with HEART's settings and this study's care for its participants. If there is one, it is returned.
pub async fn make(db: &PgPool, actor: &Actor, rating: &Study) -> Result<Study> {
    let (mut tx, rating) = study::begin(db, rating).await?;
    if let Some(made) = writing::studies_for(&mut *tx, rating.id).await?.into_iter().next() {
        return Ok(made);
    }
    let writing = Writing { max_words: Some(SHORT_REPLY_WORDS), ..Writing::usual(rating.slug()) };
    let facts = sqlx::query!(
        r#"select (select count(*) from dialogue where study_id = $1 and not retired) as "dialogues!",
                  (select slug from generate_series(1, 1000) n, concat(left($2, 50), '-writers', nullif(n, 1)) slug (slug)
                   where not exists (select from study where study.slug = slug.slug) limit 1) as "slug!""#,
        rating.id.0,
        rating.slug()
    );
    let facts = facts.fetch_one(&mut *tx).await?;
    let cap = ((facts.dialogues * i64::from(writing.replies_per_dialogue) + WRITERS - 1) / WRITERS).max(LOWEST_CAP);
    let original = &rating.definition;
    let definition = Definition {
        slug: facts.slug,
        title: "Write a supportive reply".into(),
        instructions: STARTING_INSTRUCTIONS.into(),
        synthetic: original.synthetic,
        content_warning: original.content_warning.clone(),
        support: original.support.clone(),
        topics: original.topics.clone(),
        retention_days: original.retention_days,
        max_items_per_rater: cap.try_into().ok(),
        writing: Some(writing),
        ..Definition::default()
    };
    let made = edit::insert(&mut tx, actor, definition, Some(&rating)).await?;
    tx.commit().await?;
    Ok(made)
}

/// The reply that this writer wrote for this dialogue. One that was accepted is purged in the rating study.
pub(super) async fn unaccepted(
    conn: &mut PgConnection,
    study: &Study,
    dialogue: &str,
    pseudonym: &str,
) -> Result<WrittenReply> {
    let mut all = replies::list(&mut *conn, study, None).await?.into_iter();
    let found = all.find(|reply| reply.dialogue == dialogue && reply.pseudonym.eq_ignore_ascii_case(pseudonym));
    let reply = found.ok_or_else(|| {
        let (writer, dialogue) = (quoted(pseudonym), quoted(dialogue));
        Error::NotFound(format!(
            "No writer {writer} has answered dialogue {dialogue}. Give their pseudonym as the reply."
        ))
    })?;
    if let Some(id) = reply.reply_id {
        let name = sqlx::query_scalar!("select name from reply where id = $1", id.0).fetch_one(conn).await?;
        let rating = quoted(&study.writing()?.rating_study);
        invalid!("That reply was accepted as {}. Purge it in {rating}, which reaches this study too.", quoted(&name));
    }
    Ok(reply)
}

/// Destroys the reply's text, and opens its slot. Returns what to tell the user.
pub(super) async fn purge_reply(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    dialogue: &str,
    pseudonym: &str,
) -> Result<String> {
    let (mut tx, _) = study::begin(db, study).await?;
    places::rewind_all(&mut tx, study.id).await?;
    let reply = unaccepted(&mut tx, study, dialogue, pseudonym).await?;
    if reply.standing != ReplyStanding::Rejected || !reply.text.is_empty() {
        review::reject_in(&mut tx, &[(reply.id, reply.item_id)].into(), Some("Its text was purged.")).await?;
        records::purge_reply(&mut tx, reply.item_id, reply.participant_id).await?;
        let event = Event::new(Topic::Study, format!("Purged a written reply to dialogue {}", quoted(dialogue)));
        event.study(study.slug()).rater(&reply.pseudonym).record(&mut tx, actor).await?;
    }
    tx.commit().await?;
    Ok("Purged the reply. Any earlier analysis export of this study may hold it.".into())
}
