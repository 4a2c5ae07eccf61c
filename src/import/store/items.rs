//! Stores dialogues, replies and items.

use std::collections::{HashMap, HashSet};

use sqlx::PgConnection;
use sqlx::types::Json;

use super::plan::{Dialogue, Item, Planner, Reply};
use crate::corpus::{Candidate, Criterion, ItemRole, Sampler, Tags, Turn};
use crate::error::Result;
use crate::import::records::DialogueRecord;
use crate::import::summary::{rating_seconds, words};
use crate::import::{Place, Problems, Summary};
use crate::prose::quoted;
use crate::rating::slots;
use crate::studies::{Answers, Study};

pub struct ItemStore<'a> {
    study: &'a Study,
    planner: Planner<'a>,
    queue_front: f64,
}

impl<'a> ItemStore<'a> {
    pub async fn new(conn: &mut PgConnection, study: &'a Study) -> Result<Self> {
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
        Ok(Self { study, planner, queue_front: slots::front(conn, study.id).await? })
    }

    pub async fn add(
        &mut self,
        conn: &mut PgConnection,
        batch: Vec<(Place, DialogueRecord)>,
        summary: &mut Summary,
        errors: &mut Problems,
    ) -> Result<()> {
        let names: Vec<String> = batch.iter().map(|(_, record)| record.id.clone()).collect();
        let mut dialogues = self.load(conn, &names).await?;
        let mut places: HashMap<String, usize> =
            dialogues.iter().enumerate().map(|(n, d)| (d.name.clone(), n)).collect();
        let size = |dialogue: &Dialogue| (dialogue.replies.len(), dialogue.items.len());
        for (place, record) in batch {
            let known = places.get(&record.id).copied();
            match (self.planner.merge(known.map(|n| &dialogues[n]), record, &place, &mut summary.warnings), known) {
                (Err(problem), _) => errors.push(problem),
                (Ok(merged), Some(n)) if size(&merged) == size(&dialogues[n]) => summary.unchanged += 1,
                (Ok(merged), Some(n)) => dialogues[n] = merged,
                (Ok(merged), None) => {
                    places.insert(merged.name.clone(), dialogues.len());
                    dialogues.push(merged);
                }
            }
        }
        summary.dialogues += self.insert_dialogues(conn, &mut dialogues).await?;
        summary.replies += insert_replies(conn, &mut dialogues).await?;
        self.insert_items(conn, &dialogues, errors).await?;
        dialogues.iter().for_each(|dialogue| self.count_work(dialogue, summary));
        Ok(())
    }

    pub async fn finish(self, conn: &mut PgConnection, summary: &mut Summary) -> Result<()> {
        summary.ratings_needed = summary.items_for_people * u64::from(self.study.definition.ratings_per_item);
        if summary.items > 0 {
            slots::rewind_raters(conn, self.study.id).await?;
        }
        Ok(())
    }

    fn count_work(&self, dialogue: &Dialogue, summary: &mut Summary) {
        let definition = &self.study.definition;
        let turns: usize = dialogue.turns.iter().map(|turn| words(&turn.text)).sum();
        let replies: Vec<usize> = dialogue.replies.iter().map(|reply| words(&reply.text)).collect();
        let questions = definition.rater_questions().count() + dialogue.checklist.len();
        for item in dialogue.items.iter().filter(|item| item.place.is_some()) {
            summary.items += 1;
            if item.role == ItemRole::Study && !item.judges_only && !item.retired {
                let read = turns + replies[item.replies.a] + item.replies.b.map_or(0, |b| replies[b]);
                summary.items_for_people += 1;
                summary.rater_hours +=
                    rating_seconds(read, questions) * f64::from(definition.ratings_per_item) / 3600.0;
            }
        }
    }

    async fn load(&self, conn: &mut PgConnection, names: &[String]) -> Result<Vec<Dialogue>> {
        let rows = sqlx::query!(
            r#"select d.id, d.name, turns as "turns: Json<Vec<Turn>>", tags as "tags: Json<Tags>",
                      checklist as "checklist: Json<Vec<Criterion>>", source, licence, shareable
               from (select distinct unnest($2::text[])) as wanted (name),
                    lateral (select * from dialogue where study_id = $1 and name = wanted.name offset 0) d
               order by d.id"#,
            self.study.id,
            names
        );
        let mut dialogues = Vec::new();
        for row in rows.fetch_all(&mut *conn).await? {
            dialogues.push(Dialogue {
                id: Some(row.id),
                name: row.name,
                turns: row.turns.0,
                tags: row.tags.0,
                checklist: row.checklist.0,
                source: row.source,
                licence: row.licence,
                shareable: row.shareable,
                replies: Vec::new(),
                items: Vec::new(),
            });
        }
        if dialogues.is_empty() {
            return Ok(dialogues);
        }
        let ids: Vec<i64> = dialogues.iter().filter_map(|dialogue| dialogue.id).collect();
        let index: HashMap<i64, usize> = ids.iter().enumerate().map(|(n, &id)| (id, n)).collect();
        let mut reply_index = HashMap::new();
        let replies = sqlx::query!(
            "select id, dialogue_id, name, system, text from reply where dialogue_id = any($1) order by id",
            &ids
        );
        for row in replies.fetch_all(&mut *conn).await? {
            let replies = &mut dialogues[index[&row.dialogue_id]].replies;
            reply_index.insert(row.id, replies.len());
            replies.push(Reply { id: Some(row.id), name: row.name, system: row.system, text: row.text });
        }
        let items = sqlx::query!(
            r#"select dialogue_id, name, reply_a, reply_b, role as "role: ItemRole", expected as "expected: Json<Answers>",
                      feedback, judges_only, retired_at is not null as "retired!"
               from item where dialogue_id = any($1) order by id"#,
            &ids
        );
        for row in items.fetch_all(conn).await? {
            dialogues[index[&row.dialogue_id]].items.push(Item {
                place: None,
                name: row.name,
                replies: Candidate { a: reply_index[&row.reply_a], b: row.reply_b.map(|b| reply_index[&b]) },
                role: row.role,
                expected: row.expected.map(|answers| answers.0),
                feedback: row.feedback,
                judges_only: row.judges_only,
                retired: row.retired,
            });
        }
        Ok(dialogues)
    }

    async fn insert_dialogues(&self, conn: &mut PgConnection, dialogues: &mut [Dialogue]) -> Result<u64> {
        let new: Vec<&Dialogue> = dialogues.iter().filter(|dialogue| dialogue.id.is_none()).collect();
        let stored = sqlx::query!(
            "insert into dialogue (study_id, name, turns, tags, checklist, source, licence, shareable)
             select $1, * from unnest($2::text[], $3::jsonb[], $4::jsonb[], $5::jsonb[], $6::text[], $7::text[], $8::bool[])
             returning id, name",
            self.study.id,
            column(&new, |d| d.name.as_str()) as _,
            column(&new, |d| Json(&d.turns)) as _,
            column(&new, |d| Json(&d.tags)) as _,
            column(&new, |d| Json(&d.checklist)) as _,
            column(&new, |d| d.source.as_deref()) as _,
            column(&new, |d| d.licence.as_deref()) as _,
            column(&new, |d| d.shareable) as _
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
                "insert into item (study_id, dialogue_id, name, reply_a, reply_b, role, expected, feedback, judges_only, retired_at)
                 select $1, dialogue, name, a, b, role, expected, feedback, judges_only, case when retired then now() end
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
                column(new, |(_, i)| i.retired) as _
            );
            let (ids, mut names): (Vec<i64>, HashSet<String>) =
                stored.fetch_all(&mut *conn).await?.into_iter().map(|row| (row.id, row.name)).unzip();
            for (_, item) in new {
                if let Some(place) = item.place.as_ref().filter(|_| !names.remove(&item.name)) {
                    let why = format!(
                        "The id {} belongs to an item with other replies. Give this pair its own `id`.",
                        quoted(&item.name)
                    );
                    errors.push(place.problem("pairs", why));
                }
            }
            slots::open_for(conn, self.study.id, &ids, self.queue_front).await?;
        }
        Ok(())
    }
}

async fn insert_replies(conn: &mut PgConnection, dialogues: &mut [Dialogue]) -> Result<u64> {
    let new: Vec<(Option<i64>, &Reply)> = dialogues
        .iter()
        .flat_map(|d| d.replies.iter().filter(|reply| reply.id.is_none()).map(|reply| (d.id, reply)))
        .collect();
    let stored = sqlx::query!(
        "insert into reply (dialogue_id, name, system, text)
         select * from unnest($1::bigint[], $2::text[], $3::text[], $4::text[]) returning id, dialogue_id, name",
        column(&new, |(dialogue, _)| *dialogue) as _,
        column(&new, |(_, r)| r.name.as_str()) as _,
        column(&new, |(_, r)| r.system.as_str()) as _,
        column(&new, |(_, r)| r.text.as_str()) as _
    );
    let rows = stored.fetch_all(conn).await?;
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
