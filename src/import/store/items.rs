//! Stores dialogues, replies and items.

use std::collections::HashMap;

use sqlx::PgConnection;
use sqlx::types::Json;

use super::known;
use super::plan::{Dialogue, Item, Planner, Reply};
use crate::base::error::{Result, invalid};
use crate::base::problems::{Place, Problems};
use crate::base::prose::{number, quoted};
use crate::db;
use crate::import::blinding::{self, Scan};
use crate::import::records::Entry;
use crate::import::summary::words;
use crate::import::{Summary, limits};
use crate::manage::readiness::rating_seconds;
use crate::queue::slots;
use crate::study::{ItemRole, Sampler, Study};

const PAIRED_AT_ONCE: usize = 200;

pub struct ItemStore<'a> {
    study: &'a Study,
    import_id: i64,
    planner: Planner<'a>,
    queue_front: f64,
    /// By dialogue id.
    waiting: HashMap<String, Waiting>,
}

/// A dialogue whose replies are paired once the import has read all of them.
struct Waiting {
    order: usize,
    place: Place,
    old_replies: usize,
    grew: bool,
}

impl<'a> ItemStore<'a> {
    pub async fn new(conn: &mut PgConnection, study: &'a Study, import_id: i64) -> Result<Self> {
        let mut planner =
            Planner { definition: &study.definition, pairs: Sampler::default(), people: Sampler::default() };
        let met = sqlx::query!(
            r#"select a.system as a, b.system as "b?", i.judges_only, count(*) as "items!"
               from item i join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
               where i.study_id = $1 and i.role = 'study' group by 1, 2, 3"#,
            study.id
        );
        for row in met.fetch_all(&mut *conn).await? {
            planner.pairs.note(&row.a, row.b.as_deref(), row.items.unsigned_abs());
            if !row.judges_only {
                planner.people.note(&row.a, row.b.as_deref(), row.items.unsigned_abs());
            }
        }
        let queue_front = slots::front(conn, study.id).await?;
        Ok(Self { study, import_id, planner, queue_front, waiting: HashMap::new() })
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
        let size = |dialogue: &Dialogue| (dialogue.replies.len(), dialogue.items.len());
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
            if later && (grew || merged.items.is_empty()) {
                let order = self.waiting.len();
                let old_replies = known.map_or(0, |known| known.replies.len());
                self.waiting.entry(entry.record.id).or_insert(Waiting { order, place, old_replies, grew }).grew |= grew;
            }
            match at {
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
        mut dialogues: Vec<Dialogue>,
        summary: &mut Summary,
        errors: &mut Problems,
    ) -> Result<()> {
        summary.items += dialogues.iter().flat_map(|d| &d.items).filter(|item| item.place.is_some()).count() as u64;
        if summary.items > limits::ITEMS_AN_IMPORT {
            invalid!(
                "This import would make over {} items. Use the pairing `sample:N`, or import fewer replies.",
                number(limits::ITEMS_AN_IMPORT)
            );
        }
        db::replan(conn).await?;
        let stored = |d: &Dialogue| (d.id.is_some(), d.replies.iter().filter(|reply| reply.id.is_some()).count());
        let before: Vec<(bool, usize)> = dialogues.iter().map(stored).collect();
        summary.dialogues += self.insert_dialogues(conn, &mut dialogues).await?;
        summary.replies += insert_replies(conn, self.import_id, &mut dialogues).await?;
        // The texts are read while Postgres stores the items.
        let read = async {
            dialogues.iter().for_each(|dialogue| self.count_work(dialogue, summary));
            self.scan(&dialogues, before)
        };
        let (items, scan) = tokio::join!(biased; self.insert_items(conn, &dialogues, errors), read);
        items?;
        scan.store(conn).await
    }

    /// `before` says of each dialogue whether it was stored already, and how many of its replies.
    fn scan(&self, dialogues: &[Dialogue], before: Vec<(bool, usize)>) -> Scan<'a> {
        let mut scan = Scan::new(self.study);
        for (dialogue, (was_stored, old_replies)) in dialogues.iter().zip(before) {
            let Some(id) = dialogue.id.filter(|_| !dialogue.turns.is_empty()) else { continue };
            if !was_stored {
                scan.turns(id, &dialogue.turns, &dialogue.tags);
            }
            for reply in &dialogue.replies[old_replies..] {
                scan.reply(id, reply.id, &reply.system, &reply.text);
            }
        }
        scan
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
            let mut loaded: HashMap<String, Dialogue> = loaded.into_iter().map(|d| (d.name.clone(), d)).collect();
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

    pub async fn finish(mut self, conn: &mut PgConnection, summary: &mut Summary, errors: &mut Problems) -> Result<()> {
        self.pair_waiting(conn, summary, errors).await?;
        summary.ratings_needed = summary.items_for_people * u64::from(self.study.definition.ratings_per_item);
        if summary.items > 0 && !summary.dry_run {
            slots::announce(conn, self.study.id, self.import_id, self.queue_front).await?;
        }
        Ok(())
    }

    fn count_work(&self, dialogue: &Dialogue, summary: &mut Summary) {
        let definition = &self.study.definition;
        let turns: usize = dialogue.turns.iter().map(|turn| words(&turn.text)).sum();
        let replies: Vec<usize> = dialogue.replies.iter().map(|reply| words(&reply.text)).collect();
        let questions = definition.rater_questions().count() + dialogue.checklist.len();
        for item in dialogue.items.iter().filter(|item| item.place.is_some()) {
            if item.role == ItemRole::Study && !item.judges_only && !item.retired {
                let read = turns + replies[item.replies.a] + item.replies.b.map_or(0, |b| replies[b]);
                summary.items_for_people += 1;
                summary.rater_hours +=
                    rating_seconds(read as f64, questions as f64) * f64::from(definition.ratings_per_item) / 3600.0;
            }
        }
    }

    async fn insert_dialogues(&self, conn: &mut PgConnection, dialogues: &mut [Dialogue]) -> Result<u64> {
        let new: Vec<&Dialogue> = dialogues.iter().filter(|dialogue| dialogue.id.is_none()).collect();
        let stored = sqlx::query!(
            "insert into dialogue (study_id, import_id, name, turns, tags, checklist, source, licence, shareable)
             select $1, $9, * from unnest($2::text[], $3::jsonb[], $4::jsonb[], $5::jsonb[], $6::text[], $7::text[], $8::bool[])
             returning id, name",
            self.study.id,
            column(&new, |d| d.name.as_str()) as _,
            column(&new, |d| Json(&d.turns)) as _,
            column(&new, |d| Json(&d.tags)) as _,
            column(&new, |d| Json(&d.checklist)) as _,
            column(&new, |d| d.source.as_deref()) as _,
            column(&new, |d| d.licence.as_deref()) as _,
            column(&new, |d| d.shareable) as _,
            self.import_id
        );
        let ids: HashMap<String, i64> =
            stored.fetch_all(conn).await?.into_iter().map(|row| (row.name, row.id)).collect();
        for dialogue in dialogues {
            dialogue.id = dialogue.id.or(ids.get(&dialogue.name).copied());
        }
        Ok(ids.len() as u64)
    }

    async fn insert_items(&self, conn: &mut PgConnection, dialogues: &[Dialogue], errors: &mut Problems) -> Result<()> {
        let new: Vec<(&Dialogue, &Item)> = dialogues
            .iter()
            .flat_map(|d| d.items.iter().filter(|item| item.place.is_some()).map(move |item| (d, item)))
            .collect();
        for new in new.chunks(20_000) {
            let stored = sqlx::query!(
                "insert into item (study_id, import_id, dialogue_id, name, reply_a, reply_b, role, expected, feedback, judges_only, retired_at)
                 select $1, $11, dialogue, name, a, b, role, expected, feedback, judges_only, case when retired then now() end
                 from unnest($2::bigint[], $3::text[], $4::bigint[], $5::bigint[], $6::text[], $7::jsonb[], $8::text[], $9::bool[], $10::bool[])
                   as new (dialogue, name, a, b, role, expected, feedback, judges_only, retired)
                 on conflict (study_id, name) do nothing returning id, name",
                self.study.id,
                column(new, |(d, _)| d.id) as _,
                column(new, |(_, i)| i.name.as_str()) as _,
                column(new, |(d, i)| d.replies[i.replies.a].id) as _,
                column(new, |(d, i)| i.replies.b.and_then(|b| d.replies[b].id)) as _,
                column(new, |(_, i)| i.role.as_str()) as _,
                column(new, |(_, i)| i.expected.as_ref().map(Json)) as _,
                column(new, |(_, i)| i.feedback.as_deref()) as _,
                column(new, |(_, i)| i.judges_only) as _,
                column(new, |(_, i)| i.retired) as _,
                self.import_id
            );
            let mut by_name: HashMap<String, i64> =
                stored.fetch_all(&mut *conn).await?.into_iter().map(|row| (row.name, row.id)).collect();
            let mut ids = Vec::new();
            let mut alike = Vec::new();
            for (dialogue, item) in new {
                let text = |reply: usize| dialogue.replies[reply].text.trim();
                if let Some(id) = by_name.remove(&item.name) {
                    ids.push(id);
                    alike.extend(item.replies.b.filter(|&b| text(b) == text(item.replies.a)).map(|_| id));
                } else if let Some(place) = &item.place {
                    let why = format!(
                        "The id {} belongs to an item with other replies. Give this pair its own `id`.",
                        quoted(&item.name)
                    );
                    errors.push(place.blocker("pairs", why));
                }
            }
            slots::open_for(conn, self.study.id, &ids, self.queue_front).await?;
            blinding::note_identical(conn, &alike).await?;
        }
        Ok(())
    }
}

async fn insert_replies(conn: &mut PgConnection, import_id: i64, dialogues: &mut [Dialogue]) -> Result<u64> {
    let new: Vec<(Option<i64>, &Reply)> = dialogues
        .iter()
        .flat_map(|d| d.replies.iter().filter(|reply| reply.id.is_none()).map(|reply| (d.id, reply)))
        .collect();
    let stored = sqlx::query!(
        "insert into reply (import_id, dialogue_id, name, system, text, markdown)
         select $6, * from unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::bool[]) returning id, dialogue_id, name",
        column(&new, |(dialogue, _)| *dialogue) as _,
        column(&new, |(_, r)| r.name.as_str()) as _,
        column(&new, |(_, r)| r.system.as_str()) as _,
        column(&new, |(_, r)| r.text.as_str()) as _,
        column(&new, |(_, r)| blinding::has_markdown(&r.text)) as _,
        import_id
    );
    let rows = stored.fetch_all(conn).await.map_err(super::on_run_name)?;
    let ids: HashMap<(Option<i64>, &str), i64> =
        rows.iter().map(|row| ((Some(row.dialogue_id), row.name.as_str()), row.id)).collect();
    for dialogue in dialogues {
        for reply in &mut dialogue.replies {
            reply.id = reply.id.or(ids.get(&(dialogue.id, reply.name.as_str())).copied());
        }
    }
    Ok(rows.len() as u64)
}

/// One field of every row, as an array for `unnest`.
pub fn column<'a, R, T>(rows: &'a [R], field: impl Fn(&'a R) -> T) -> Vec<T> {
    rows.iter().map(field).collect()
}
