//! Changing dialogues' tags: of one, of many alike, or from a table. Opt-outs follow in the same transaction.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use sqlx::{PgConnection, PgPool};

use super::update;
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{count, quoted, some_of};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::DialogueId;
use crate::import::blinding::{self, self_harm_topic};
use crate::import::{self, Source};
use crate::queue::{leases, places};
use crate::study::tags::{self, Retagged, TagChanges};
use crate::study::{self, OptOutTopic, Study, Tags, dialogues, whole};
use crate::tasks::writing::follow;

/// Whether this is the topic of the dialogues that the blinding audit tags.
pub(super) fn is_self_harm(topic: &OptOutTopic) -> bool {
    topic.pattern() == self_harm_topic().pattern()
}

/// Makes the same changes to each of these dialogues of the study. Returns what to tell the user.
pub async fn set_alike(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    ids: &[DialogueId],
    changes: TagChanges,
) -> Result<String> {
    let (mut tx, study) = study::begin(db, study).await?;
    let notice = apply(&mut tx, actor, study.clone(), ids.iter().map(|&id| (id, changes.clone())).collect()).await?;
    follow::commit(tx, &study).await?;
    Ok(notice)
}

/// Has `edit` change one dialogue's tags.
pub async fn edit(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    id: DialogueId,
    edit: impl FnOnce(&mut Tags) -> Result<()>,
) -> Result<String> {
    let (mut tx, study) = study::begin(db, study).await?;
    let before = whole::find(&mut *tx, &study, id).await?.tags;
    let mut after = before.clone();
    edit(&mut after)?;
    let changed = before.keys().chain(after.keys()).filter(|tag| before.get(*tag) != after.get(*tag));
    let changes = changed.map(|tag| (tag.clone(), after.get(tag).cloned())).collect();
    let notice = apply(&mut tx, actor, study.clone(), vec![(id, changes)]).await?;
    follow::commit(tx, &study).await?;
    Ok(notice)
}

/// Makes each dialogue's changes, or none if the study lacks one of the dialogues.
pub async fn set_by_name(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    changes: BTreeMap<String, TagChanges>,
) -> Result<String> {
    let (mut tx, study) = study::begin(db, study).await?;
    let ids = dialogues::ids_of(&mut tx, study.id, &Vec::from_iter(changes.keys().cloned())).await?;
    let unknown: Vec<String> = changes.keys().filter(|name| !ids.contains_key(*name)).cloned().collect();
    if !unknown.is_empty() {
        invalid!(
            "The study has no dialogue {}, so no tag was changed. Use the ids of its items file.",
            some_of(&unknown)
        );
    }
    let changes = changes.into_iter().map(|(name, changes)| (ids[&name], changes)).collect();
    let notice = apply(&mut tx, actor, study.clone(), changes).await?;
    follow::commit(tx, &study).await?;
    Ok(notice)
}

/// Sets the tags of a table that has a column `dialogue` and a column a tag. An empty cell changes nothing.
pub async fn from_table(db: &PgPool, actor: &Actor, study: &Study, source: Source) -> Result<String> {
    let (rows, mut problems) = import::read_tags(study, source).await?;
    let names: Vec<String> = rows.iter().map(|(_, row)| row.dialogue.clone()).collect();
    let known = dialogues::ids_of(&mut *db.acquire().await?, study.id, &names).await?;
    let mut changes: BTreeMap<String, TagChanges> = BTreeMap::new();
    for (place, row) in rows {
        if !known.contains_key(&row.dialogue) {
            let why =
                format!("The study has no dialogue {}. Correct the id, or remove the row.", quoted(&row.dialogue));
            problems.push(place.problem("dialogue", why));
        }
        let own = changes.entry(row.dialogue).or_default();
        for (tag, value) in row.tags {
            if let Err(why) = tags::check(&tag, Some(&value)) {
                problems.push(place.problem(&tag, why.to_string()));
            } else if let Some(Some(earlier)) =
                own.insert(tag.clone(), Some(value.clone())).filter(|old| *old != Some(value))
            {
                problems.push(place.problem(
                    tag,
                    format!("An earlier row gives this dialogue {}. Keep one of them.", quoted(&earlier)),
                ));
            }
        }
    }
    if problems.total > 0 {
        return Err(Error::Import(problems));
    }
    if changes.values().all(TagChanges::is_empty) {
        invalid!("The table has no tag. Give it a column for each, beside `dialogue`.");
    }
    set_by_name(db, actor, study, changes).await
}

/// The caller holds the study's lock.
pub(super) async fn apply(
    conn: &mut PgConnection,
    actor: &Actor,
    mut study: Study,
    changes: Vec<(DialogueId, TagChanges)>,
) -> Result<String> {
    study.check_rates()?;
    let changes = respelled(conn, &study, changes).await?;
    let retagged = tags::change(conn, &changes).await?;
    if retagged.is_empty() {
        return Ok("The tags were so already.".into());
    }
    let self_harm = self_harm_topic();
    let gains_self_harm = retagged.iter().any(|one| !has(&one.before, &self_harm) && has(&one.after, &self_harm));
    if gains_self_harm && !study.definition.topics.iter().any(is_self_harm) {
        let mut definition = study.definition.clone();
        definition.topics.push(self_harm.clone());
        study = update::store(conn, actor, study, definition).await?;
    }
    let crosses = |topic: &OptOutTopic, one: &Retagged| has(&one.before, topic) != has(&one.after, topic);
    if study.definition.topics.iter().any(|topic| retagged.iter().any(|one| crosses(topic, one))) {
        leases::release_refused(conn, study.id).await?;
        places::rewind_all(conn, study.id).await?;
    }
    let audited: Vec<DialogueId> = retagged.iter().filter(|one| crosses(&self_harm, one)).map(|one| one.id).collect();
    blinding::scan_again(conn, &study, &audited).await?;

    let detail = describe(&retagged);
    Event::new(Topic::Study, &detail).study(study.slug()).record(conn, actor).await?;
    let freed = study.definition.topics.iter().filter_map(|topic| {
        let left = retagged.iter().filter(|one| has(&one.before, topic) && !has(&one.after, topic)).count();
        (left > 0).then(|| {
            format!(" Raters who opted out of {} may now get {}.", quoted(&topic.label), count(left, "more dialogue"))
        })
    });
    let mut notice = freed.fold(detail, |notice, sentence| notice + &sentence);
    for topic in &study.definition.topics {
        let gained = retagged.iter().filter(|one| !has(&one.before, topic) && has(&one.after, topic));
        let originals: Vec<String> = gained.map(|one| one.name.clone()).collect();
        let untagged = tags::variants_without(conn, study.id, &originals, &topic.tag, &topic.value).await?;
        if !untagged.is_empty() {
            notice += &format!(
                " Raters who opt out of {} may still get the variants that lack the tag: {}.",
                quoted(&topic.label),
                some_of(&untagged)
            );
        }
    }
    Ok(notice)
}

fn has(tags: &Tags, topic: &OptOutTopic) -> bool {
    tags.get(&topic.tag) == Some(&topic.value)
}

/// Checks the changes, and spells each new tag as the study does: a topic's tag and value, or the name of a tag in use.
async fn respelled(
    conn: &mut PgConnection,
    study: &Study,
    changes: Vec<(DialogueId, TagChanges)>,
) -> Result<Vec<(DialogueId, TagChanges)>> {
    let mut definition = study.definition.clone();
    definition.topics.push(self_harm_topic());
    let in_use: Vec<String> = tags::in_use(conn, study.id, 1).await?.into_iter().map(|used| used.tag).collect();
    let mut spellings: HashMap<(String, String), (String, String)> = HashMap::new();
    let mut respelled = Vec::new();
    for (id, changes) in changes {
        let (set, mut own): (TagChanges, TagChanges) = changes.into_iter().partition(|(_, value)| value.is_some());
        own.keys().try_for_each(|tag| if tag.contains('\0') { tags::check(tag, None) } else { Ok(()) })?;
        for (tag, value) in set.into_iter().filter_map(|(tag, value)| Some((tag, value?))) {
            tags::check(&tag, Some(&value))?;
            // A tag that is being taken off under its old spelling is being renamed on purpose.
            let is_renamed = own.keys().any(|old| tags::are_alike(old, &tag));
            let name = tags::spelling_among(&in_use, &tag).filter(|_| !is_renamed).unwrap_or(tag.trim());
            let (tag, value) = spellings
                .entry((name.to_owned(), value))
                .or_insert_with_key(|(name, value)| definition.spelled_as_a_topic(name, value.trim()));
            own.insert(tag.clone(), Some(value.clone()));
        }
        respelled.push((id, own));
    }
    Ok(respelled)
}

/// A sentence with the new values and the dialogues.
fn describe(retagged: &[Retagged]) -> String {
    let mut changes = BTreeSet::new();
    for Retagged { before, after, .. } in retagged {
        let set = after.iter().filter(|(tag, value)| before.get(*tag) != Some(value));
        changes.extend(set.map(|(tag, value)| format!("{tag}={value}")));
        changes.extend(before.keys().filter(|tag| !after.contains_key(*tag)).map(|tag| format!("no {tag}")));
    }
    let mut names: Vec<String> = retagged.iter().map(|one| one.name.clone()).collect();
    names.sort();
    format!(
        "Changed the tags of {} to {}: {}.",
        count(names.len(), "dialogue"),
        some_of(&Vec::from_iter(changes)),
        some_of(&names)
    )
}
