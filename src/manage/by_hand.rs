//! Dialogues and replies that a coordinator types. They come in as an import does, and so are paired, audited and undone
//! like any other.

use sqlx::PgPool;

use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{count, number, quoted};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::DialogueId;
use crate::import::records::{DialogueRecord, ReplyRecord};
use crate::import::{self, MOST_TURNS, Options, Summary};
use crate::study::whole::{self, WholeDialogue};
use crate::study::{self, Continuation, Sequel, Speaker, Study, Tags, Turn, check_name, dialogues, systems, tags};
use crate::tasks::writing::follow;

pub struct NewDialogue<'a> {
    pub name: &'a str,
    pub turns: Vec<Turn>,
    pub sequel: Sequel,
    pub tags: Tags,
    /// The dialogue that it is a variant of, whose source, licence, checklist and shareability it takes over.
    pub original: Option<&'a WholeDialogue>,
}

pub(super) fn check_turns(turns: &[Turn]) -> Result<()> {
    if !turns.iter().any(|turn| turn.role == Speaker::Seeker) {
        invalid!("The conversation has no turn of the seeker. Write at least one.");
    }
    if turns.len() > MOST_TURNS {
        invalid!("A dialogue can have {} turns. Shorten it.", number(MOST_TURNS));
    }
    Ok(())
}

/// An id that no dialogue has, such as `d1-v2` for a variant of `d1`.
pub async fn free_name(db: &PgPool, study: &Study, original: Option<&WholeDialogue>) -> Result<String> {
    let stem = original.map_or("written-".to_owned(), |original| format!("{}-v", original.name));
    let free = sqlx::query_scalar!(
        r#"select $2::text || n as "free!" from generate_series(1, 10000) n
           where not exists (select from dialogue where study_id = $1 and name = $2 || n offset 0) limit 1"#,
        study.id.0,
        stem
    );
    Ok(free.fetch_optional(db).await?.unwrap_or_default())
}

/// Adds the dialogue and returns its id, also if just this one was added before.
pub async fn add_dialogue(db: &PgPool, actor: &Actor, study: &Study, new: NewDialogue<'_>) -> Result<DialogueId> {
    let name = new.name.trim();
    check_name(name).map_err(|why| Error::Invalid(format!("The id: {why}")))?;
    check_turns(&new.turns)?;
    let is_like = |other: &WholeDialogue| other.turns == new.turns && other.sequel == new.sequel;
    if new.turns.last().is_some_and(|turn| turn.role != Speaker::Seeker) {
        invalid!(
            "The conversation ends with the supporter. End it with the seeker's turn, which the replies will answer."
        );
    }
    if new.original.is_some_and(is_like) {
        invalid!("The variant is the same as its original. Change a turn, or add one.");
    }
    let is_inherited =
        |tag: &(&String, &String)| new.original.is_some_and(|original| original.tags.get(tag.0) == Some(tag.1));
    new.tags.iter().filter(|tag| !is_inherited(tag)).try_for_each(|(tag, value)| tags::check(tag, Some(value)))?;
    if let Some(taken) = id_of(db, study, name).await? {
        if is_like(&whole::find(db, study, taken).await?) {
            return Ok(taken);
        }
        invalid!("The study has a dialogue {} already. Choose another id.", quoted(name));
    }
    let record = DialogueRecord {
        id: name.to_owned(),
        turns: new.turns,
        script: new.sequel.script,
        persona: new.sequel.persona,
        tags: new.tags.iter().map(|(tag, value)| study.definition.spelled_as_a_topic(tag, value)).collect(),
        variant_of: new.original.map(|original| original.name.clone()),
        source: new.original.and_then(|original| original.source.clone()),
        licence: new.original.and_then(|original| original.licence.clone()),
        shareable: new.original.and_then(|original| original.shareable),
        checklist: new.original.map(|original| original.checklist.clone()).unwrap_or_default(),
        ..DialogueRecord::default()
    };
    let of_original = new.original.map(|original| format!(", a variant of {}", quoted(&original.name)));
    add(db, actor, study, record, format!("Written by hand: {}{}.", quoted(name), of_original.unwrap_or_default()))
        .await?;
    id_of(db, study, name).await?.ok_or_else(whole::gone)
}

async fn id_of(db: &PgPool, study: &Study, name: &str) -> Result<Option<DialogueId>> {
    Ok(dialogues::ids_of(&mut *db.acquire().await?, study.id, &[name.to_owned()]).await?.into_values().next())
}

/// Adds a reply, under its system's name or, if that is taken, the name with a number. `Model X` is the study's
/// `model-x`. Returns what to tell the user.
pub async fn add_reply(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    dialogue: &WholeDialogue,
    system: &str,
    text: &str,
) -> Result<String> {
    let system = system.trim();
    check_name(system).map_err(|why| Error::Invalid(format!("The system: {why}")))?;
    let known = systems::names(db, study.id).await?;
    let system = tags::spelling_among(&known, system).unwrap_or(system);
    if text.trim().is_empty() || dialogue.turns.is_empty() {
        invalid!("The reply is empty, or its dialogue's text is gone. Write a reply to a dialogue that has its turns.");
    }
    let text = Continuation::Text(text.to_owned());
    if dialogue.replies.iter().any(|reply| reply.system == system && reply.continuation == text) {
        return Ok("The dialogue has that reply already.".into());
    }
    let mut ids = std::iter::once(system.to_owned()).chain((2..).map(|n| format!("{system}-{n}")));
    let id = ids.find(|id| dialogue.replies.iter().all(|reply| reply.name != *id));
    let reply = ReplyRecord { id, ..ReplyRecord::by(system).saying(text) };
    let record = DialogueRecord { id: dialogue.name.clone(), replies: vec![reply], ..DialogueRecord::default() };
    let origin = format!("Written by hand: a reply by {} to {}.", quoted(system), quoted(&dialogue.name));
    let summary = add(db, actor, study, record, origin).await?;
    let added = format!("Added a reply by {}, which makes {}.", quoted(system), count(summary.items, "item"));
    Ok([&[added], &summary.sentences()[1..]].concat().join(" "))
}

async fn add(db: &PgPool, actor: &Actor, study: &Study, record: DialogueRecord, origin: String) -> Result<Summary> {
    let mut options = Options::default();
    options.origin = Some(origin);
    let outcome = import::of_records(db, actor, study, "the form", [record], &options).await?;
    match outcome.problems.listed.first() {
        Some(problem) => Err(Error::Invalid(problem.message.clone())),
        None => Ok(outcome.summary),
    }
}

/// Says whether the dialogue may be released and sent to hosted models. `seen` is what the page showed.
pub async fn set_shareable(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    id: DialogueId,
    seen: Option<bool>,
    shareable: Option<bool>,
) -> Result<String> {
    let (mut tx, study) = study::begin(db, study).await?;
    let dialogue = whole::find(&mut *tx, &study, id).await?;
    if dialogue.shareable == shareable {
        return Ok("That was so already.".into());
    }
    if dialogue.shareable != seen {
        invalid!(
            "Whether the dialogue is shareable has changed since you opened the page, so nothing was changed now. Choose again."
        );
    }
    dialogues::set_shareable(&mut tx, id, shareable).await?;
    let now = match shareable {
        Some(true) => "is shareable",
        Some(false) => "is not shareable",
        None => "is shareable if the study's dialogues are",
    };
    let detail = format!("The dialogue {} {now}.", quoted(&dialogue.name));
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    follow::commit(tx, &study).await?;
    Ok(detail)
}
