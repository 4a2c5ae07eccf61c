//! Changing a study's definition, with all that follows for its participants and its queue.

use std::collections::BTreeSet;

use serde_json::Value;
use sqlx::{PgConnection, PgExecutor, PgPool};

use super::{sample, tagging};
use crate::base::error::{Result, invalid};
use crate::base::prose::{quoted, some_of};
use crate::db::audit::{Actor, Event, Topic};
use crate::people::{participants, topics};
use crate::queue::slots;
use crate::study::{self, Definition, OptOutTopic, State, Study, StudyFile, SystemKind, consent_forms, items, records};
use crate::tasks::writing::follow;

/// What an update did, or would do.
pub struct Updated {
    pub study: Study,
    pub changes: Vec<Change>,
    /// A sentence for each topic or kind that was to go and stays, and one on any items that were drawn for people.
    pub remarks: Vec<String>,
}

/// A top-level key of the definition, with its two values.
pub struct Change {
    key: String,
    old: Value,
    new: Value,
}

#[derive(Clone, Copy, Default)]
struct Mode {
    /// The change is a whole file, whose writer may not know what the Blinding page and the imports have added.
    from_file: bool,
    dry_run: bool,
}

/// Applies `change` to the current definition, under the study's lock.
pub async fn apply(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    change: impl FnOnce(&mut Definition) -> Result<()>,
) -> Result<Updated> {
    update(db, actor, study, Mode::default(), change).await
}

/// Replaces the definition with a study file's.
pub async fn from_file(db: &PgPool, actor: &Actor, study: &Study, file: StudyFile, dry_run: bool) -> Result<Updated> {
    let new = resolve(db, study, file).await?;
    let replace = |definition: &mut Definition| {
        *definition = new;
        Ok(())
    };
    update(db, actor, study, Mode { from_file: true, dry_run }, replace).await
}

/// The definition that a file gives this study.
pub async fn resolve(db: &PgPool, study: &Study, file: StudyFile) -> Result<Definition> {
    let frozen = if questions_frozen(db, study).await? { &study.definition.questions[..] } else { &[] };
    let new = file.resolve(frozen)?;
    Ok(Definition { seed: new.seed.or(study.definition.seed), ..new })
}

async fn update(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    mode: Mode,
    change: impl FnOnce(&mut Definition) -> Result<()>,
) -> Result<Updated> {
    let (mut tx, old) = study::begin(db, study).await?;
    let mut new = old.definition.clone();
    change(&mut new)?;
    new.validate()?;
    if concerns_participants(&old.definition, &new) {
        // Before the consent form and the slots, which is the order in which a participant's own request locks them.
        participants::lock_all(&mut tx, old.id).await?;
    }
    check_change(&mut tx, &old, &new).await?;
    let mut remarks = keep_topics(&mut tx, &old, &mut new, mode).await?;
    if mode.from_file {
        remarks.extend(keep_people(&old.definition, &mut new));
    }
    let changes = changes(&old.definition, &new);
    if changes.is_empty() {
        return Ok(Updated { study: old, changes, remarks });
    }
    let size = |definition: &Definition| definition.human_sample.unwrap_or(u32::MAX);
    let is_raised = size(&new) > size(&old.definition);
    let study = if mode.dry_run { Study { definition: new, ..old } } else { store(&mut tx, actor, old, new).await? };
    if is_raised {
        remarks.extend(sample::fill_dialogues(&mut tx, actor, &study, mode.dry_run).await?);
    }
    follow::commit(tx, &study).await?;
    Ok(Updated { study, changes, remarks })
}

/// Stores a definition that has been checked, with what follows for opt-outs and slots. The caller holds the study's lock.
pub(super) async fn store(conn: &mut PgConnection, actor: &Actor, old: Study, new: Definition) -> Result<Study> {
    records::set_definition(conn, &old, &new).await?;
    topics::carry_over(conn, &old, &new.topics).await?;
    if new.slots_per_item() != old.definition.slots_per_item() {
        slots::settle_study(conn, old.id).await?;
    }
    let logged: Vec<String> = changes(&old.definition, &new).iter().map(Change::for_the_log).collect();
    Event::new(Topic::Study, format!("Changed {}", logged.join(", "))).study(old.slug()).record(conn, actor).await?;
    study::find(conn, old.slug()).await
}

/// Keeps as people the systems of whose kind the file says nothing, and says so of each.
fn keep_people(old: &Definition, new: &mut Definition) -> Vec<String> {
    let mut kept = Vec::new();
    for name in old.systems.keys().filter(|name| old.system_kind(name) == SystemKind::Human) {
        if new.system_kind(name) != SystemKind::Human && new.systems.get(name).is_none_or(|entry| entry.kind.is_none())
        {
            new.systems.entry(name.clone()).or_default().kind = Some(SystemKind::Human);
            kept.push(format!("The system {} stays people, as the file gives it no `kind`.", quoted(name)));
        }
    }
    kept
}

/// Whether the change must wait for the submits, consents and opt-outs that are under way.
fn concerns_participants(old: &Definition, new: &Definition) -> bool {
    new.questions != old.questions
        || new.consent != old.consent
        || new.topics != old.topics
        || new.slots_per_item() != old.slots_per_item()
}

async fn check_change(conn: &mut PgConnection, old: &Study, new: &Definition) -> Result<()> {
    if new.slug != old.slug() {
        invalid!("`slug` cannot change. Keep \"{}\", or create a new study.", old.slug());
    }
    if new.seed != old.definition.seed {
        invalid!("`seed` cannot change. Leave it out, or keep {}.", old.definition.seed.unwrap_or_default());
    }
    check_writing(conn, old, new).await?;
    if new.consent.is_none() && old.consent_version.is_some() {
        invalid!("The consent text cannot be removed. Keep the `[consent]` section, or reword it.");
    }
    if old.state == State::Open {
        consent_forms::check_complete(new)?;
    }
    let asked = &old.definition.questions;
    let asks_the_same = asked.len() == new.questions.len()
        && asked.iter().zip(&new.questions).all(|(before, after)| before.asks_the_same_as(after));
    if !asks_the_same && questions_frozen(&mut *conn, old).await? {
        invalid!(
            "The questions cannot change, because the study has ratings or verdicts. Keep them, or create a new study."
        );
    }
    if new.item_shape() != old.definition.item_shape() && items::any_exist(conn, old.id).await? {
        let [was, now] = [&old.definition, new].map(|definition| definition.item_shape().plural());
        invalid!("The study has items, so it cannot change between {was} and {now}. Create a new study.");
    }
    Ok(())
}

async fn check_writing(conn: &mut PgConnection, old: &Study, new: &Definition) -> Result<()> {
    match (&old.definition.writing, &new.writing) {
        (None, None) => Ok(()),
        (Some(was), Some(now)) if was.rating_study == now.rating_study => {
            if was.system == now.system {
                return Ok(());
            }
            if questions_frozen(&mut *conn, old).await? {
                invalid!(
                    "`writing.system` cannot change, because the study has replies. Keep {}.",
                    quoted(&was.system)
                );
            }
            let rating = study::find(&mut *conn, &now.rating_study).await?;
            now.check_system(conn, &rating).await
        }
        _ => invalid!("Whether a study is a writing study, and for which other, cannot change. Create a new study."),
    }
}

/// Puts back the topics that may not go, and says why each stays.
async fn keep_topics(conn: &mut PgConnection, old: &Study, new: &mut Definition, mode: Mode) -> Result<Vec<String>> {
    let mut of_rating_study = Vec::new();
    if let Some(writing) = &old.definition.writing {
        let rating = study::find(&mut *conn, &writing.rating_study).await?;
        of_rating_study.extend(rating.definition.topics.iter().map(OptOutTopic::pattern));
    }
    let mut kept = Vec::new();
    for (place, topic) in old.definition.topics.iter().enumerate() {
        let succeeds = |other: &OptOutTopic| other.label == topic.label || other.pattern() == topic.pattern();
        if new.topics.iter().any(succeeds) {
            continue;
        }
        let why = if of_rating_study.contains(&topic.pattern()) {
            "the rating study has it"
        } else if topics::is_refused(conn, old, topic).await? {
            "a rater has opted out of it"
        } else if mode.from_file && tagging::is_self_harm(topic) && topics::is_tagged(&mut *conn, old, topic).await? {
            "dialogues are tagged with it. It can be removed on the Settings page"
        } else {
            continue;
        };
        new.topics.insert(place.min(new.topics.len()), topic.clone());
        kept.push(format!("The topic {} stays, as {why}.", quoted(&topic.label)));
    }
    Ok(kept)
}

/// Whether the questions can no longer change, which is so from the first rating or verdict.
pub async fn questions_frozen(db: impl PgExecutor<'_>, study: &Study) -> Result<bool> {
    let frozen = sqlx::query_scalar!(
        r#"select exists (select from rating where study_id = $1)
               or exists (select from verdict where study_id = $1) as "frozen!""#,
        study.id.0
    );
    Ok(frozen.fetch_one(db).await?)
}

fn changes(old: &Definition, new: &Definition) -> Vec<Change> {
    let old = serde_json::json!(old);
    let new = serde_json::json!(new);
    let keys = [&old, &new].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
    let changed: BTreeSet<&String> = keys.filter(|key| old[key] != new[key]).collect();
    changed.into_iter().map(|key| Change { key: key.clone(), old: old[key].clone(), new: new[key].clone() }).collect()
}

impl Change {
    /// The key, with its new value if that is a number or a switch. The log holds no text of a study.
    fn for_the_log(&self) -> String {
        match &self.new {
            Value::Number(_) | Value::Bool(_) => format!("{} to {}", self.key, self.new),
            new if self.key == "systems" => {
                let names =
                    [&self.old, new].into_iter().filter_map(Value::as_object).flat_map(|entries| entries.keys());
                let changed: BTreeSet<String> = names.filter(|name| self.old[name] != new[name]).cloned().collect();
                format!("systems ({})", some_of(&Vec::from_iter(changed)))
            }
            _ => self.key.clone(),
        }
    }

    /// A line that says what changes, such as `lease_minutes: 30 → 5`.
    pub fn line(&self) -> String {
        let short = |value: &Value| match value {
            Value::Null => Some("none".to_owned()),
            Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
            Value::String(text) if text.chars().count() <= 60 => Some(quoted(text)),
            Value::String(_) | Value::Array(_) | Value::Object(_) => None,
        };
        match (short(&self.old), short(&self.new)) {
            (Some(old), Some(new)) => format!("{}: {old} → {new}", self.key),
            _ if self.new.is_null() => format!("{}: removed", self.key),
            _ if self.old.is_null() => format!("{}: added", self.key),
            _ => format!("{}: changed", self.key),
        }
    }
}

impl Updated {
    /// What a page says after its form was saved.
    pub fn notice(&self, saved: &str) -> String {
        [&[saved.to_owned()], &self.remarks[..]].concat().join(" ")
    }
}
