//! Merges batches of dialogues with what is stored, pairs their replies, and has them written.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use futures_util::TryStreamExt;
use sqlx::PgConnection;

use super::known;
use super::plan::{PlannedDialogue, Planner};
use super::write::Writer;
use crate::base::error::Result;
use crate::base::problems::{Place, Problems};
use crate::base::prose::words;
use crate::db;
use crate::db::ids::ImportId;
use crate::import::blinding::{ModelNames, Scan, ScannedDialogue};
use crate::import::forecast::too_many_items;
use crate::import::records::Entry;
use crate::import::{Summary, limits};
use crate::queue::{places, slots};
use crate::study::effort::rating_seconds;
use crate::study::{ItemRole, Sampler, Study};

const PAIRED_AT_ONCE: usize = 200;

pub struct ItemStore<'a> {
    study: &'a Study,
    import_id: ImportId,
    planner: Planner<'a>,
    queue_front: f64,
    /// The dialogues that are yet to be paired, by their ids.
    waiting: HashMap<String, Waiting>,
    repeats: Repeats,
    /// The systems of the study's items before the import.
    earlier_systems: BTreeSet<String>,
    /// The systems of the replies in the files.
    pub systems: BTreeSet<String>,
}

/// Hashes of what the files have held so far, to tell a repeated row from one that was stored before.
#[derive(Default)]
struct Repeats {
    hasher: RandomState,
    new_dialogues: HashSet<u64>,
    rows: HashSet<u64>,
}

impl Repeats {
    /// Notes a row, and returns whether it is the files' own doing if it adds nothing.
    fn note(&mut self, entry: &Entry, is_new: bool) -> bool {
        let dialogue = self.hasher.hash_one(&entry.record.id);
        if is_new {
            return !self.new_dialogues.insert(dialogue);
        }
        let replies: BTreeSet<&str> = entry.record.replies.iter().map(|reply| reply.name()).collect();
        self.new_dialogues.contains(&dialogue) || !self.rows.insert(self.hasher.hash_one((dialogue, replies)))
    }
}

/// A dialogue whose replies are paired once the import has read all of them.
struct Waiting {
    order: usize,
    place: Place,
    old_replies: usize,
    grew: bool,
}

/// How much of a dialogue was stored before its batch was written.
struct StoredBefore {
    turns: bool,
    replies: usize,
}

impl StoredBefore {
    fn of(dialogue: &PlannedDialogue) -> Self {
        Self {
            turns: dialogue.id.is_some(),
            replies: dialogue.replies.iter().filter(|reply| reply.id.is_some()).count(),
        }
    }
}

impl<'a> ItemStore<'a> {
    pub async fn new(conn: &mut PgConnection, study: &'a Study, import_id: ImportId, written: bool) -> Result<Self> {
        let last_batch = sqlx::query_scalar!("select max(batch) from item where study_id = $1", study.id.0);
        let dialogues = sqlx::query_scalar!(
            r#"select count(distinct dialogue_id) as "n!" from item where study_id = $1 and role = 'study'"#,
            study.id.0
        );
        let mut planner = Planner {
            definition: &study.definition,
            retired_systems: &study.retired_systems,
            batch: last_batch.fetch_one(&mut *conn).await?.unwrap_or(0).saturating_add(1),
            written,
            pairs: Sampler::default(),
            people: Sampler::default(),
            dialogues: dialogues.fetch_one(&mut *conn).await?.unsigned_abs(),
        };
        let mut earlier_systems = BTreeSet::new();
        let met = sqlx::query!(
            r#"select a.system as a, b.system as "b?", i.judges_only, count(*) as "items!"
               from item i join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
               where i.study_id = $1 and i.role = 'study' group by 1, 2, 3"#,
            study.id.0
        );
        for row in met.fetch_all(&mut *conn).await? {
            planner.pairs.note(&row.a, row.b.as_deref(), row.items.unsigned_abs());
            if !row.judges_only {
                planner.people.note(&row.a, row.b.as_deref(), row.items.unsigned_abs());
            }
            earlier_systems.extend(row.b.into_iter().chain([row.a]));
        }
        Ok(Self {
            study,
            import_id,
            planner,
            queue_front: slots::front(conn, study.id).await?,
            waiting: HashMap::new(),
            repeats: Repeats::default(),
            earlier_systems,
            systems: BTreeSet::new(),
        })
    }

    pub async fn add(
        &mut self,
        conn: &mut PgConnection,
        batch: Vec<(Place, Entry)>,
        summary: &mut Summary,
        errors: &mut Problems,
    ) -> Result<()> {
        let names: Vec<String> = batch.iter().map(|(_, entry)| entry.record.id.clone()).collect();
        let mut dialogues = known::dialogues(conn, self.study.id, &names).await?;
        let mut places: HashMap<String, usize> =
            dialogues.iter().enumerate().map(|(n, d)| (d.name.clone(), n)).collect();
        let size = |dialogue: &PlannedDialogue| (dialogue.replies.len(), dialogue.items.len());
        for (place, entry) in batch {
            let at = places.get(&entry.record.id).copied();
            let known = at.map(|n| &dialogues[n]);
            let later = self.planner.pairs_later(&entry.record, self.waiting.contains_key(&entry.record.id));
            let merged = match self.planner.merge(known, &entry, &place, later, &mut summary.warnings) {
                Ok(merged) => merged,
                Err(problem) => {
                    errors.push(problem);
                    continue;
                }
            };
            let grew = known.is_none_or(|known| size(known) != size(&merged));
            let is_repeat = self.repeats.note(&entry, known.is_none());
            for reply in &entry.record.replies {
                if !self.systems.contains(&reply.system) {
                    self.systems.insert(reply.system.clone());
                }
            }
            if later && (grew || merged.items.is_empty()) {
                let order = self.waiting.len();
                let old_replies = known.map_or(0, |known| known.replies.len());
                self.waiting.entry(entry.record.id).or_insert(Waiting { order, place, old_replies, grew }).grew |= grew;
            }
            match at {
                Some(_) if !grew && is_repeat => summary.repeated += 1,
                Some(_) if !grew => summary.unchanged += 1,
                Some(n) => dialogues[n] = merged,
                None => {
                    places.insert(merged.name.clone(), dialogues.len());
                    dialogues.push(merged);
                }
            }
        }
        self.write(conn, dialogues, summary, errors).await
    }

    async fn write(
        &self,
        conn: &mut PgConnection,
        mut dialogues: Vec<PlannedDialogue>,
        summary: &mut Summary,
        errors: &mut Problems,
    ) -> Result<()> {
        summary.items += dialogues.iter().flat_map(|d| &d.items).filter(|item| item.place.is_some()).count() as u64;
        if summary.items > limits::ITEMS_AN_IMPORT {
            return Err(too_many_items());
        }
        db::replan(conn).await?;
        let before: Vec<StoredBefore> = dialogues.iter().map(StoredBefore::of).collect();
        let writer = Writer { study_id: self.study.id, import_id: self.import_id, queue_front: self.queue_front };
        summary.dialogues += writer.dialogues(conn, &mut dialogues).await?;
        summary.replies += writer.replies(conn, &mut dialogues).await?;
        // The texts are read while Postgres stores the items.
        let read = async {
            dialogues.iter().for_each(|dialogue| self.count_work(dialogue, summary));
            self.scan(&dialogues, before)
        };
        let (items, mut scan) = tokio::join!(biased; writer.items(conn, &dialogues, errors), read);
        items?;
        scan.store(conn).await
    }

    /// Audits the texts that are new.
    fn scan(&self, dialogues: &[PlannedDialogue], before: Vec<StoredBefore>) -> Scan<'a> {
        let systems = self.systems.iter().chain(&self.earlier_systems);
        let mut scan = Scan::new(self.study, ModelNames::of(&self.study.definition, systems));
        for (dialogue, before) in dialogues.iter().zip(before) {
            let Some(id) = dialogue.id.filter(|_| !dialogue.turns.is_empty()) else { continue };
            let scanned =
                ScannedDialogue { id, turns: &dialogue.turns, sequel: &dialogue.sequel, tags: &dialogue.tags };
            if !before.turns {
                scan.turns(scanned);
            }
            for reply in &dialogue.replies[before.replies..] {
                let Some(reply_id) = reply.id.filter(|_| !reply.withheld) else { continue };
                scan.reply(scanned, reply_id, &reply.continuation);
            }
        }
        scan
    }

    /// Refuses the import if the waiting dialogues that are new would take it past the limit.
    async fn check_waiting(&self, conn: &mut PgConnection, mut items: u64) -> Result<()> {
        let rule = self.study.definition.pairing();
        let mut dialogues = sqlx::query_scalar!(
            r#"select array(select system from reply where dialogue_id = d.id) as "systems!"
               from unnest($3::text[]) waiting (name),
                    lateral (select id, import_id from dialogue where study_id = $1 and name = waiting.name offset 0) d
               where import_id = $2 and not exists (select from item where dialogue_id = d.id offset 0)"#,
            self.study.id.0,
            self.import_id.0,
            Vec::from_iter(self.waiting.keys()) as _
        )
        .fetch(conn);
        while let Some(systems) = dialogues.try_next().await? {
            items += rule.count(&systems.iter().map(String::as_str).collect::<Vec<_>>()) as u64;
        }
        if items > limits::ITEMS_AN_IMPORT { Err(too_many_items()) } else { Ok(()) }
    }

    async fn pair_waiting(
        &mut self,
        conn: &mut PgConnection,
        summary: &mut Summary,
        errors: &mut Problems,
    ) -> Result<()> {
        let mut waiting: Vec<(String, Waiting)> = self.waiting.drain().collect();
        waiting.sort_by_key(|(_, waiting)| waiting.order);
        for batch in waiting.chunks(PAIRED_AT_ONCE) {
            let names: Vec<String> = batch.iter().map(|(name, _)| name.clone()).collect();
            let loaded = known::dialogues(conn, self.study.id, &names).await?;
            let mut loaded: HashMap<String, PlannedDialogue> =
                loaded.into_iter().map(|d| (d.name.clone(), d)).collect();
            let mut paired = Vec::new();
            for (name, Waiting { place, old_replies, grew, .. }) in batch {
                let Some(mut dialogue) = loaded.remove(name) else { continue };
                let old_items = dialogue.items.len();
                match self.planner.add_items(&mut dialogue, *old_replies, &Entry::default(), place) {
                    // Its replies are stored by now, so its row can no longer be left out.
                    Err(problem) => errors.push(place.blocker(problem.field, problem.message)),
                    Ok(()) if dialogue.items.len() > old_items => paired.push(dialogue),
                    Ok(()) if *grew => summary.warnings.warn(self.planner.no_item(&dialogue, place)),
                    Ok(()) => {}
                }
            }
            self.write(conn, paired, summary, errors).await?;
        }
        Ok(())
    }

    pub async fn finish(
        &mut self,
        conn: &mut PgConnection,
        summary: &mut Summary,
        errors: &mut Problems,
    ) -> Result<()> {
        let most_from_waiting = summary.replies * limits::REPLIES as u64 / 2;
        if !self.waiting.is_empty() && summary.items + most_from_waiting > limits::ITEMS_AN_IMPORT {
            self.check_waiting(conn, summary.items).await?;
        }
        self.pair_waiting(conn, summary, errors).await?;
        slots::draw_overlap(conn, self.study.id).await?;
        summary.ratings_needed = self.study.definition.ratings_for(summary.items_for_people);
        let ratings_an_item = summary.ratings_needed as f64 / summary.items_for_people.max(1) as f64;
        summary.rater_hours *= ratings_an_item;
        if summary.items > 0 && !summary.dry_run {
            places::rewind_for_import(conn, self.study.id, self.queue_front).await?;
        }
        Ok(())
    }

    /// The hours are those of one rating an item, until the import finishes.
    fn count_work(&self, dialogue: &PlannedDialogue, summary: &mut Summary) {
        let definition = &self.study.definition;
        let turns: usize = dialogue.turns.iter().map(|turn| words(&turn.text)).sum();
        let replies: Vec<usize> = dialogue.replies.iter().map(|reply| words(&reply.continuation.text())).collect();
        let questions = definition.rater_questions().count() + dialogue.checklist.len();
        for item in dialogue.items.iter().filter(|item| item.place.is_some()) {
            summary.items_retired += u64::from(item.retired);
            if item.role == ItemRole::Study && !item.judges_only && !item.retired && !dialogue.turns.is_empty() {
                let read = turns + item.held().map(|reply| replies[reply]).sum::<usize>();
                summary.items_for_people += 1;
                summary.rater_hours += rating_seconds(read as f64, questions as f64) / 3600.0;
            }
        }
    }
}
