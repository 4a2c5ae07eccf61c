//! Stores imported ratings and verdicts. Rows about one item by one source become one of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use sqlx::PgConnection;
use sqlx::types::Json;

use super::items::column;
use super::raters::{self, Rater};
use crate::audit::Actor;
use crate::corpus::Criterion;
use crate::error::Result;
use crate::import::records::LabelRecord;
use crate::import::{Place, Problem, Problems, Summary, What};
use crate::prose::quoted;
use crate::rating::slots;
use crate::studies::{Answer, Answers, Kind, Question, Side, Study, check_judge_name};

pub struct LabelStore<'a> {
    actor: &'a Actor,
    study: &'a Study,
    what: What,
    raters: HashMap<String, Rater>,
    newly_rated: BTreeSet<i64>,
}

/// An item, a rater or judge, and for a judge the order.
type Key = (i64, String, Option<Side>);

#[derive(Default)]
struct Label {
    stored: bool,
    changed: bool,
    shown_first: Option<Side>,
    answers: Answers,
}

struct KnownItem {
    id: i64,
    checklist: Vec<Criterion>,
}

impl<'a> LabelStore<'a> {
    pub fn new(actor: &'a Actor, study: &'a Study, what: What) -> Self {
        Self { actor, study, what, raters: HashMap::new(), newly_rated: BTreeSet::new() }
    }

    fn by_judges(&self) -> bool {
        matches!(self.what, What::Verdicts)
    }

    pub async fn add(
        &mut self,
        conn: &mut PgConnection,
        batch: Vec<(Place, LabelRecord)>,
        summary: &mut Summary,
        errors: &mut Problems,
    ) -> Result<()> {
        let items = self.load_items(conn, &batch).await?;
        let mut labels = self.load_labels(conn, &items.values().map(|item| item.id).collect::<Vec<_>>()).await?;
        for (place, record) in batch {
            if self.admit_rater(conn, &place, &record.by, summary, errors).await? {
                match self.merge(&items, &mut labels, &place, record) {
                    Ok(true) => summary.answers += 1,
                    Ok(false) => summary.unchanged += 1,
                    Err(problem) => errors.push(problem),
                }
            }
        }
        let changed: Vec<(Key, Label)> = labels.into_iter().filter(|(_, label)| label.changed).collect();
        summary.labels += changed.iter().filter(|(_, label)| !label.stored).count() as u64;
        if self.by_judges() {
            self.write_verdicts(conn, &changed).await
        } else {
            self.write_ratings(conn, &changed).await
        }
    }

    pub async fn finish(self, conn: &mut PgConnection, summary: &mut Summary) -> Result<()> {
        for items in Vec::from_iter(self.newly_rated).chunks(10_000) {
            slots::settle(conn, items).await?;
            let over = sqlx::query_scalar!(
                r#"select count(*) as "n!" from item_room where item_id = any($1) and free < 0"#,
                items
            );
            summary.items_over += over.fetch_one(&mut *conn).await?.unsigned_abs();
        }
        Ok(())
    }

    /// Whether this name's rows are to be stored. What is wrong with a name is said once.
    async fn admit_rater(
        &mut self,
        conn: &mut PgConnection,
        place: &Place,
        name: &str,
        summary: &mut Summary,
        errors: &mut Problems,
    ) -> Result<bool> {
        let What::Ratings(basis) = &self.what else { return Ok(true) };
        if !self.raters.contains_key(name) {
            let rater = raters::resolve(conn, self.actor, self.study, name, basis).await?;
            let mut warn =
                |what: &str| summary.warnings.push(place.problem("rater", format!("{} {what}", quoted(name))));
            match &rater {
                Rater::Known { new: true, .. } => summary.new_raters += 1,
                Rater::Known { other_scopes: true, .. } => {
                    warn("was imported before with other scopes, and keeps those.")
                }
                Rater::Known { .. } => {}
                Rater::Withdrawn => warn("has withdrawn from this study, so their rows are left out."),
                Rater::Refused(why) => errors.push(place.problem("rater", why)),
            }
            self.raters.insert(name.to_owned(), rater);
        }
        Ok(matches!(self.raters[name], Rater::Known { .. }))
    }

    /// Returns whether the answer is new.
    fn merge(
        &self,
        items: &HashMap<String, KnownItem>,
        labels: &mut BTreeMap<Key, Label>,
        place: &Place,
        record: LabelRecord,
    ) -> Result<bool, Problem> {
        let item = items.get(&record.item).or_else(|| items.get(record.item.trim())).ok_or_else(|| {
            let why = format!(
                "The study has no item {}. Import the items first; `blindpair study items {}` lists their ids.",
                quoted(&record.item),
                self.study.slug()
            );
            place.problem("item", why)
        })?;
        let question = self.question(record.question.as_deref()).map_err(|why| place.problem("question", why))?;
        let answer = if self.by_judges() && record.answer.trim().eq_ignore_ascii_case("unparsed") {
            Answer::Unparsed
        } else {
            // A judge may tie where raters may not.
            let lenient = self.by_judges().then(|| question.with_ties()).flatten();
            let read =
                |strength: &str| lenient.as_ref().unwrap_or(question).read(&record.answer, strength, &item.checklist);
            read(&record.strength)
                .map_err(|why| place.problem(if read("").is_ok() { "strength" } else { &record.column }, why))?
        };
        if self.by_judges() {
            check_judge_name(&record.by).map_err(|why| place.problem("judge", why))?;
        }
        let shown_first = record.shown_first.filter(|_| self.study.definition.rates_pairs());
        let label = labels.entry((item.id, record.by.clone(), shown_first.filter(|_| self.by_judges()))).or_default();
        let conflict = |field: &str, known: &str| {
            let (by, item) = (quoted(&record.by), quoted(&record.item));
            place.problem(field, format!("For {by} on item {item} this is already {}. An import never overwrites: correct or remove the row.", quoted(known)))
        };
        if let Some((known, _)) = label.shown_first.zip(shown_first).filter(|(known, new)| known != new) {
            return Err(conflict("shown_first", known.as_str()));
        }
        match label.answers.get(&question.id) {
            Some(known) if *known == answer => Ok(false),
            Some(known) if known.cell() == answer.cell() => {
                Err(conflict("strength", &known.strength().map_or("empty".into(), |s| s.to_string())))
            }
            Some(known) => Err(conflict(&record.column, &known.cell())),
            None => {
                label.answers.insert(question.id.clone(), answer);
                label.shown_first = label.shown_first.or(shown_first);
                label.changed = true;
                Ok(true)
            }
        }
    }

    fn question(&self, id: Option<&str>) -> Result<&'a Question, String> {
        let definition = &self.study.definition;
        match id {
            Some(id) => definition.question_like(id),
            None => (definition.questions.iter().find(|q| matches!(q.kind, Kind::Preference { .. })))
                .ok_or_else(|| "The row names no question. Add a `question` column with the question's id.".into()),
        }
    }

    async fn load_items(
        &self,
        conn: &mut PgConnection,
        batch: &[(Place, LabelRecord)],
    ) -> Result<HashMap<String, KnownItem>> {
        let names: BTreeSet<&str> =
            batch.iter().flat_map(|(_, record)| [record.item.as_str(), record.item.trim()]).collect();
        let rows = sqlx::query!(
            r#"select i.id, i.name, d.checklist as "checklist: Json<Vec<Criterion>>"
               from unnest($2::text[]) as wanted (name),
                    lateral (select * from item where study_id = $1 and name = wanted.name offset 0) i,
                    lateral (select checklist from dialogue where id = i.dialogue_id offset 0) d"#,
            self.study.id,
            Vec::from_iter(names) as _
        );
        let rows = rows.fetch_all(conn).await?.into_iter();
        Ok(rows.map(|row| (row.name, KnownItem { id: row.id, checklist: row.checklist.0 })).collect())
    }

    async fn load_labels(&self, conn: &mut PgConnection, items: &[i64]) -> Result<BTreeMap<Key, Label>> {
        let rows = sqlx::query!(
            r#"select item_id as "item_id!", judge as "by!", shown_first as "shown_first: Side", answers as "answers!: Json<Answers>"
               from verdict where $2 and item_id = any($1)
               union all
               select r.item_id, p.imported_name, r.shown_first, r.answers
               from rating r join participant p on p.id = r.participant_id
               where not $2 and r.item_id = any($1) and p.imported_name is not null"#,
            items,
            self.by_judges()
        );
        let rows = rows.fetch_all(conn).await?;
        let mut labels = BTreeMap::new();
        for row in rows {
            let label = Label { stored: true, changed: false, shown_first: row.shown_first, answers: row.answers.0 };
            labels.insert((row.item_id, row.by, row.shown_first.filter(|_| self.by_judges())), label);
        }
        Ok(labels)
    }

    async fn write_verdicts(&self, conn: &mut PgConnection, labels: &[(Key, Label)]) -> Result<()> {
        sqlx::query!(
            "insert into verdict (study_id, item_id, judge, shown_first, answers)
             select $1, * from unnest($2::bigint[], $3::text[], $4::text[], $5::jsonb[])
             on conflict on constraint one_verdict_an_order do update set answers = excluded.answers",
            self.study.id,
            column(labels, |((item, ..), _)| *item) as _,
            column(labels, |((_, judge, _), _)| judge.as_str()) as _,
            column(labels, |(_, label)| label.shown_first.map(Side::as_str)) as _,
            column(labels, |(_, label)| Json(&label.answers)) as _
        )
        .execute(conn)
        .await?;
        Ok(())
    }

    async fn write_ratings(&mut self, conn: &mut PgConnection, labels: &[(Key, Label)]) -> Result<()> {
        let ids = |name: &str| match self.raters.get(name) {
            Some(&Rater::Known { id, consent_id, .. }) => Some((id, consent_id)),
            _ => None,
        };
        sqlx::query!(
            "insert into rating (study_id, item_id, participant_id, consent_id, shown_first, answers)
             select $1, * from unnest($2::bigint[], $3::bigint[], $4::bigint[], $5::text[], $6::jsonb[])
             on conflict (participant_id, item_id) where not superseded
             do update set answers = excluded.answers, shown_first = excluded.shown_first",
            self.study.id,
            column(labels, |((item, ..), _)| *item) as _,
            column(labels, |((_, name, _), _)| ids(name).map(|(id, _)| id)) as _,
            column(labels, |((_, name, _), _)| ids(name).map(|(_, consent_id)| consent_id)) as _,
            column(labels, |(_, label)| label.shown_first.map(Side::as_str)) as _,
            column(labels, |(_, label)| Json(&label.answers)) as _
        )
        .execute(conn)
        .await?;
        self.newly_rated.extend(labels.iter().map(|((item, ..), _)| *item));
        Ok(())
    }
}
