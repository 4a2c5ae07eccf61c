//! Purging a text, in its study and in every copy of that study.

use std::collections::BTreeSet;

use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::retire::retire_items;
use super::writing;
use crate::base::error::{Error, Result};
use crate::base::prose::{count, quoted, some_of};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::ParticipantId;
use crate::export::history;
use crate::import::uploads;
use crate::models::verdicts;
use crate::people::participants;
use crate::study::copies::{self, TextCopy};
use crate::study::{self, Excluding, Study, Turn, dialogues, items, replies};
use crate::tasks::writing::follow;
use crate::tasks::{flags, records};

/// A dialogue with all of its replies, or one reply of it, by the ids of the items file.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub dialogue: &'a str,
    pub reply: Option<&'a str>,
}

impl std::fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.reply {
            Some(reply) => write!(f, "reply {} of dialogue {}", quoted(reply), quoted(self.dialogue)),
            None => write!(f, "dialogue {}", quoted(self.dialogue)),
        }
    }
}

/// What a purge would destroy, and what it cannot reach, a sentence each.
pub async fn preview(db: &PgPool, study: &Study, text: Text<'_>) -> Result<Vec<String>> {
    let conn = &mut *db.acquire().await?;
    if let Some(pseudonym) = text.reply.filter(|_| study.definition.task().is_writing()) {
        let reply = writing::unaccepted(conn, study, text.dialogue, pseudonym).await?;
        return Ok(vec![format!("This rejects that writer's reply, and destroys its text: {}", quoted(&reply.text))]);
    }
    let copies = find_copies(conn, study, text).await?;
    let mut lines = Vec::new();
    for copy in &copies {
        if copy.name != text.dialogue {
            lines.push(format!("In `{}` it destroys the variant {} too.", copy.slug, quoted(&copy.name)));
        }
        lines.extend(losses_in(conn, text, copy).await?);
    }
    let opening = match opening_words(conn, study, text).await? {
        Some(words) => format!("This destroys the text of {text}, which begins {}", quoted(&words)),
        None if lines.is_empty() => format!("The text of {text} is purged already. This changes nothing."),
        None => format!("This destroys the text of {text}, which is empty here."),
    };
    lines.insert(0, opening);
    lines.extend(out_of_reach(conn, study, text, &copies).await?);
    Ok(lines)
}

/// A sentence on what a purge would destroy in one study, unless it has been done there.
async fn losses_in(conn: &mut PgConnection, text: Text<'_>, copy: &TextCopy) -> Result<Option<String>> {
    let counts = sqlx::query!(
        r#"with own as (select id from item where dialogue_id = $1 and not purged
                         and (reply_a = any($2) or reply_b = any($2) or (reply_a is null and $3)))
           select (select count(*) from reply where id = any($2) and not purged) as "replies!",
                  (select count(*) from own) as "items!",
                  (select count(*) from written_reply where dialogue_id = $1 and text <> '') as "written!",
                  (select count(*) from rating where item_id in (select id from own) and not superseded) as "ratings!",
                  (select count(*) from verdict where item_id in (select id from own)) as "verdicts!""#,
        copy.dialogue_id.0,
        &copy.replies as _,
        text.reply.is_none()
    );
    let counts = counts.fetch_one(conn).await?;
    if counts.written > 0 {
        return Ok(Some(format!("In `{}` it destroys {}.", copy.slug, count(counts.written, "written reply"))));
    }
    Ok((counts.replies + counts.items > 0).then(|| {
        format!(
            "In `{}` it destroys {} and retires {}. Their {} and {} lose all written words, and leave the report.",
            copy.slug,
            count(counts.replies, "reply"),
            count(counts.items, "item"),
            count(counts.ratings, "rating"),
            count(counts.verdicts, "verdict")
        )
    }))
}

/// Destroys the text and all that was written about it, and retires its items. Returns what to tell the user.
pub async fn purge(db: &PgPool, actor: &Actor, study: &Study, text: Text<'_>) -> Result<String> {
    if let Some(pseudonym) = text.reply.filter(|_| study.definition.task().is_writing()) {
        return writing::purge_reply(db, actor, study, text.dialogue, pseudonym).await;
    }
    let (mut tx, _) = study::begin_excluding(db, study, Excluding::ChangesToLineage).await?;
    let copies = find_copies(&mut tx, study, text).await?;
    let unreached = out_of_reach(&mut tx, study, text, &copies).await?;
    let mut retired = 0;
    for copy in &copies {
        retired += purge_copy(&mut tx, actor, Text { dialogue: &copy.name, ..text }, copy).await?;
    }
    let mut slugs: Vec<String> = copies.iter().map(|copy| copy.slug.clone()).collect();
    slugs.dedup();
    for slug in &slugs {
        let holder = study::find(&mut *tx, slug).await?;
        follow::update(&mut tx, &holder).await?;
    }
    tx.commit().await?;
    let mut sentences = vec![format!("Purged the text, and retired {}.", count(retired, "item"))];
    let variants = copies.iter().filter(|copy| copy.name != text.dialogue).count();
    if variants > 0 {
        sentences.push(format!("That includes {} of it.", count(variants, "variant")));
    }
    if slugs.len() > 1 {
        sentences.push(format!("It was in {}.", some_of(&slugs)));
    }
    Ok([sentences, unreached].concat().join(" "))
}

/// Purges the accepted replies of these writers, wherever they are. The caller holds the lineage's lock.
pub(super) async fn by_authors(conn: &mut PgConnection, actor: &Actor, authors: &[ParticipantId]) -> Result<()> {
    for (copy, reply) in copies::by_authors(conn, authors).await? {
        purge_copy(conn, actor, Text { dialogue: &copy.name, reply: Some(&reply) }, &copy).await?;
    }
    Ok(())
}

async fn find_copies(conn: &mut PgConnection, study: &Study, text: Text<'_>) -> Result<Vec<TextCopy>> {
    let copies = copies::of_text(conn, study.id, text.dialogue, text.reply).await?;
    if copies.is_empty() {
        return Err(Error::NotFound(format!("The study has no {text}. Use the ids of its items file.")));
    }
    Ok(copies)
}

/// The reply, or the dialogue's first turn, to tell that it is the one meant. A purged text has none.
async fn opening_words(conn: &mut PgConnection, study: &Study, text: Text<'_>) -> Result<Option<String>> {
    let found = sqlx::query!(
        r#"select turns as "turns: Json<Vec<Turn>>", (select text from reply where dialogue_id = d.id and name = $3) as reply
           from dialogue d where study_id = $1 and name = $2"#,
        study.id.0,
        text.dialogue,
        text.reply
    );
    let found = found.fetch_one(conn).await?;
    let words = found.reply.or_else(|| found.turns.0.into_iter().next().map(|turn| turn.text));
    Ok(words.filter(|words| !words.is_empty()))
}

/// Sentences on the earlier exports and the unrelated studies that hold the text.
async fn out_of_reach(
    conn: &mut PgConnection,
    study: &Study,
    text: Text<'_>,
    copies: &[TextCopy],
) -> Result<Vec<String>> {
    let mut exports = BTreeSet::new();
    for copy in copies {
        let dialogue = text.reply.is_none().then_some(copy.dialogue_id);
        exports.extend(history::holding(conn, dialogue, &copy.replies).await?);
    }
    let exports: Vec<String> = exports.iter().map(ToString::to_string).collect();
    let mut sentences = Vec::new();
    if !exports.is_empty() {
        sentences.push(format!("These exports hold it, and are out of reach: {}.", exports.join(", ")));
    }
    let original = sqlx::query_scalar!(
        "select o.name from dialogue v join dialogue o on o.study_id = v.study_id and o.name = v.variant_of
         where v.study_id = $1 and v.name = $2 and o.turns <> '[]'",
        study.id.0,
        text.dialogue
    );
    if let Some(original) = original.fetch_optional(&mut *conn).await?.filter(|_| text.reply.is_none()) {
        sentences.push(format!(
            "It is a variant of {}, which stays. Purge that too if it holds the text.",
            quoted(&original)
        ));
    }
    let unrelated = copies::unrelated_holders(conn, study.id, text.dialogue).await?;
    if !unrelated.is_empty() {
        sentences.push(format!("The same dialogue was imported into {}. Purge it there too.", some_of(&unrelated)));
    }
    Ok(sentences)
}

/// Purges the text in one study, and returns how many live items it was in.
async fn purge_copy(conn: &mut PgConnection, actor: &Actor, text: Text<'_>, copy: &TextCopy) -> Result<u64> {
    let study = study::find(&mut *conn, &copy.slug).await?;
    // Waits for submits under way, whose words would otherwise arrive just after the purge.
    participants::lock_all(conn, study.id).await?;
    replies::purge(conn, &copy.replies).await?;
    if text.reply.is_none() {
        dialogues::purge(conn, copy.dialogue_id).await?;
    }
    let items = items::purge(conn, copy.dialogue_id, &copy.replies, text.reply.is_none()).await?;
    records::purge_words(conn, &items).await?;
    flags::purge_notes(conn, &items).await?;
    verdicts::purge_words(conn, &items).await?;
    let retired = retire_items(conn, &study, &items).await?;
    uploads::discard_all(conn, study.id).await?;
    let detail = format!("Purged {text}, and retired {}", count(retired, "item"));
    Event::new(Topic::Study, detail).study(study.slug()).record(conn, actor).await?;
    Ok(retired)
}
