//! Retiring and restoring items, replies, dialogues and systems.
//!
//! An item is retired while any cause holds: its own retirement, its dialogue's, or that of a reply or a reply's system.

use sqlx::{PgConnection, PgPool};

use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{count, nearest, quoted, some_of};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, ItemId, ReplyId};
use crate::import::blinding::findings;
use crate::queue::{leases, places, slots};
use crate::study::{self, Study, dialogues, items, records, replies, systems};
use crate::tasks::flags;
use crate::tasks::writing::follow;

/// What is retired or restored, by the ids of the items file.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Item(&'a str),
    Reply {
        dialogue: &'a str,
        reply: &'a str,
    },
    Dialogue(&'a str),
    /// Dialogues that were chosen on a page.
    Dialogues(&'a [DialogueId]),
    System(&'a str),
}

impl<'a> Target<'a> {
    /// The one target that a command or a request names.
    pub fn named(
        item: Option<&'a str>,
        dialogue: Option<&'a str>,
        reply: Option<&'a str>,
        system: Option<&'a str>,
    ) -> Result<Self> {
        match (item, dialogue, reply, system) {
            (Some(item), None, None, None) => Ok(Self::Item(item)),
            (None, Some(dialogue), Some(reply), None) => Ok(Self::Reply { dialogue, reply }),
            (None, Some(dialogue), None, None) => Ok(Self::Dialogue(dialogue)),
            (None, None, None, Some(system)) => Ok(Self::System(system)),
            _ => invalid!("Name one thing: an `item`, a `dialogue`, a `dialogue` with its `reply`, or a `system`."),
        }
    }
}

/// A target whose own mark has been set or taken off.
struct Marked {
    /// How a sentence names it.
    name: String,
    /// False if it had been so before.
    is_changed: bool,
    items: Vec<ItemId>,
}

/// Retires the target, or restores it. Returns what to tell the user.
pub async fn set(db: &PgPool, actor: &Actor, study: &Study, target: Target<'_>, retired: bool) -> Result<String> {
    study.check_rates()?;
    let (mut tx, study) = study::begin(db, study).await?;
    let marked = mark(&mut tx, &study, target, retired).await?;
    let changed = if retired {
        retire_items(&mut tx, &study, &marked.items).await?
    } else {
        let restored = items::mark_restored(&mut tx, &marked.items).await?;
        slots::admit(&mut tx, study.id, &restored).await?;
        restored.len() as u64
    };
    let still_retired = if retired { 0 } else { count_retired(&mut tx, &marked.items).await? };
    let is_an_item = matches!(target, Target::Item(_));
    if is_an_item && still_retired > 0 {
        invalid!(
            "The item stays retired: its dialogue, a reply or a system is retired or purged, or it would be live beside \
             a practice item. Change that first."
        );
    }
    if !marked.is_changed && changed == 0 {
        return Ok(format!(
            "Nothing changed: {} {}.",
            marked.name,
            if retired { "was retired already" } else { "was not retired" }
        ));
    }
    let with_items = if is_an_item { String::new() } else { format!(", with {}", count(changed, "item")) };
    let detail = format!("{} {}{with_items}.", if retired { "Retired" } else { "Restored" }, marked.name);
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    follow::commit(tx, &study).await?;
    Ok(match still_retired {
        0 => detail,
        items => format!("{detail} Still retired for another cause: {}.", count(items, "item")),
    })
}

async fn mark(conn: &mut PgConnection, study: &Study, target: Target<'_>, retired: bool) -> Result<Marked> {
    match target {
        Target::Item(name) => mark_item(conn, study, name, retired).await,
        Target::Reply { dialogue, reply } => mark_reply(conn, study, dialogue, reply, retired).await,
        Target::Dialogue(name) => {
            let id = dialogues::ids_of(conn, study.id, &[name.to_owned()]).await?.into_values().next();
            let marked = mark_dialogues(conn, &[id.ok_or_else(|| unknown(study, "dialogue", name))?], retired).await?;
            Ok(Marked { name: format!("the dialogue {}", quoted(name)), ..marked })
        }
        Target::Dialogues(ids) => mark_dialogues(conn, ids, retired).await,
        Target::System(name) => mark_system(conn, study, name, retired).await,
    }
}

fn unknown(study: &Study, what: &str, name: &str) -> Error {
    Error::Invalid(format!(
        "The study has no {what} {}. `blindpair study items {}` lists the ids.",
        quoted(name),
        study.slug()
    ))
}

async fn mark_item(conn: &mut PgConnection, study: &Study, name: &str, retired: bool) -> Result<Marked> {
    let item = sqlx::query!(
        r#"select id as "id: ItemId", dialogue_id as "dialogue: DialogueId", retired_alone from item where study_id = $1 and name = $2"#,
        study.id.0,
        name
    );
    let item = item.fetch_optional(&mut *conn).await?.ok_or_else(|| unknown(study, "item", name))?;
    if !retired {
        findings::reopen_retired(conn, &[item.dialogue]).await?;
    }
    items::set_retired_alone(conn, item.id, retired).await?;
    Ok(Marked {
        name: format!("the item {}", quoted(name)),
        is_changed: item.retired_alone != retired,
        items: vec![item.id],
    })
}

async fn mark_reply(
    conn: &mut PgConnection,
    study: &Study,
    dialogue: &str,
    name: &str,
    retired: bool,
) -> Result<Marked> {
    let reply = sqlx::query!(
        r#"select r.id as "id: ReplyId", d.id as "dialogue: DialogueId", r.retired, r.purged,
                  array(select id from item where dialogue_id = d.id and r.id in (reply_a, reply_b)) as "items!: Vec<ItemId>"
           from dialogue d join reply r on r.dialogue_id = d.id where d.study_id = $1 and d.name = $2 and r.name = $3"#,
        study.id.0,
        dialogue,
        name
    );
    let named = format!("reply {} of dialogue", quoted(name));
    let reply = reply.fetch_optional(&mut *conn).await?.ok_or_else(|| unknown(study, &named, dialogue))?;
    if !retired {
        if reply.purged {
            invalid!("The reply's text is purged, so it cannot be restored.");
        }
        findings::reopen_retired(conn, &[reply.dialogue]).await?;
    }
    replies::set_retired(conn, &[reply.id], retired).await?;
    Ok(Marked {
        name: format!("the {named} {}", quoted(dialogue)),
        is_changed: reply.retired != retired,
        items: reply.items,
    })
}

async fn mark_dialogues(conn: &mut PgConnection, ids: &[DialogueId], retired: bool) -> Result<Marked> {
    if !retired {
        findings::reopen_retired(conn, ids).await?;
    }
    let changed = dialogues::set_retired(conn, ids, retired).await?;
    let items =
        sqlx::query_scalar!(r#"select id as "id: ItemId" from item where dialogue_id = any($1) order by id"#, ids as _);
    let name = match &changed[..] {
        [] => "each of those".to_owned(),
        _ => format!("{} ({})", count(changed.len(), "dialogue"), some_of(&changed)),
    };
    Ok(Marked { name, is_changed: !changed.is_empty(), items: items.fetch_all(conn).await? })
}

async fn mark_system(conn: &mut PgConnection, study: &Study, name: &str, retired: bool) -> Result<Marked> {
    let known = systems::names(&mut *conn, study.id).await?;
    let was_retired = study.retired_systems.iter().any(|system| system == name);
    if !was_retired && !known.iter().any(|system| system == name) {
        let near = nearest(name, known.iter().map(String::as_str));
        let remedy = near.map_or("Import its replies first.".into(), |near| format!("Did you mean `{near}`?"));
        invalid!("The study has no system {}. {remedy}", quoted(name));
    }
    let others = study.retired_systems.iter().filter(|system| *system != name).cloned();
    let systems: Vec<String> = others.chain(retired.then(|| name.to_owned())).collect();
    records::set_retired_systems(conn, study.id, &systems).await?;
    let items = sqlx::query_scalar!(
        r#"select i.id as "id: ItemId" from item i join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where i.study_id = $1 and $2 in (a.system, b.system) order by i.id"#,
        study.id.0,
        name
    );
    let items = items.fetch_all(conn).await?;
    Ok(Marked { name: format!("the system {}", quoted(name)), is_changed: was_retired != retired, items })
}

async fn count_retired(conn: &mut PgConnection, items: &[ItemId]) -> Result<i64> {
    let retired = sqlx::query_scalar!(
        r#"select count(*) as "n!" from item where id = any($1) and retired_at is not null"#,
        items as _
    );
    Ok(retired.fetch_one(conn).await?)
}

/// Takes items out of the queue and the report, and returns how many were live. Their ratings are kept.
/// The caller holds the study's lock.
pub(super) async fn retire_items(conn: &mut PgConnection, study: &Study, ids: &[ItemId]) -> Result<u64> {
    places::rewind_all(conn, study.id).await?;
    let retired = items::mark_retired(conn, ids).await?;
    // A flag does not say which of an item's texts holds the data, and the others may be in live items too.
    let flagged = flags::dialogues_with_personal_data(conn, ids).await?;
    dialogues::make_unshareable(conn, &flagged).await?;
    flags::mark_handled(conn, ids).await?;
    leases::release_items(conn, ids).await?;
    Ok(retired)
}
