//! Stores imported ratings and verdicts. Rows about one item by one source become one of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use sqlx::PgConnection;
use sqlx::types::Json;

use super::answers::{self, ColumnAnswer, UnclearSpellings, UnderstoodRow};
use super::subjects::Subjects;
use crate::base::error::Result;
use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::quoted;
use crate::db;
use crate::db::audit::Actor;
use crate::db::ids::{ImportId, ItemId};
use crate::import::records::LabelRecord;
use crate::import::{Options, Summary, What, column_key};
use crate::models::verdicts::{self, ImportedVerdict};
use crate::people::imported::{self, ImportedRater};
use crate::queue::slots;
use crate::study::{Answers, Side, Study};
use crate::tasks::records::{self, ImportedRating};

const EXAMPLES: usize = 4;

pub struct LabelStore<'a> {
    actor: &'a Actor,
    study: &'a Study,
    import_id: ImportId,
    what: What,
    options: &'a Options,
    raters: HashMap<String, ImportedRater>,
    /// The raters of whom a row has named another group than their own.
    regrouped: BTreeSet<String>,
    newly_rated: BTreeSet<ItemId>,
    /// Each rater's or judge's name that has been met, by its [`column_key`]. The study's own are among them.
    spellings: HashMap<String, BTreeSet<String>>,
    pub unclear: UnclearSpellings,
    /// The first rows as they were understood.
    pub examples: Vec<String>,
}

/// Which rating or verdict a row belongs to.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LabelKey {
    item_id: ItemId,
    /// The rater's or the judge's name.
    by: String,
    /// For a judge, who may give a verdict in each order, the reply that was shown first.
    order: Option<Side>,
}

/// A rating or a verdict, as far as it is known.
#[derive(Default)]
struct Label {
    stored: bool,
    /// It was stored before this import.
    is_older: bool,
    changed: bool,
    shown_first: Option<Side>,
    answers: Answers,
}

impl<'a> LabelStore<'a> {
    pub fn new(actor: &'a Actor, study: &'a Study, import_id: ImportId, what: What, options: &'a Options) -> Self {
        Self {
            actor,
            study,
            import_id,
            what,
            options,
            raters: HashMap::new(),
            regrouped: BTreeSet::new(),
            newly_rated: BTreeSet::new(),
            spellings: HashMap::new(),
            unclear: UnclearSpellings::new(),
            examples: Vec::new(),
        }
    }

    fn key(&self, item_id: ItemId, by: &str, shown_first: Option<Side>) -> LabelKey {
        LabelKey { item_id, by: by.to_owned(), order: shown_first.filter(|_| self.by_judges()) }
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
        db::replan(conn).await?;
        let subjects = Subjects::load(conn, self.study, batch.iter().map(|(_, record)| &record.subject)).await?;
        let reading = answers::AnswerReader { study: self.study, options: self.options, by_judges: self.by_judges() };
        let mut rows = Vec::new();
        for (place, record) in &batch {
            match reading.read(&subjects, place, record, &mut self.unclear) {
                Ok(row) if row.answers.is_empty() => {}
                Ok(row) => rows.push((place, row)),
                Err(problem) => errors.push(problem),
            }
        }
        let items: BTreeSet<ItemId> = rows.iter().map(|(_, row)| row.item.id).collect();
        let mut labels = self.load_labels(conn, &Vec::from_iter(items)).await?;
        if self.spellings.is_empty() {
            self.load_spellings(conn).await?;
        }
        for (place, row) in rows {
            self.compare_spelling(place, row.by, &mut summary.warnings);
            if !self.admit_rater(conn, place, &row, summary, errors).await? {
                continue;
            }
            match self.merge(&mut labels, place, &row) {
                Ok(new) => {
                    summary.answers += new;
                    let is_older = labels[&self.key(row.item.id, row.by, row.shown_first)].is_older;
                    *(if is_older { &mut summary.unchanged } else { &mut summary.repeated }) +=
                        row.answers.len() as u64 - new;
                    if self.examples.len() < EXAMPLES {
                        self.examples.push(format!("Line {}: {row}", place.line));
                    }
                }
                Err(problem) => errors.push(problem),
            }
        }
        let changed: Vec<(LabelKey, Label)> = labels.into_iter().filter(|(_, label)| label.changed).collect();
        summary.labels += changed.iter().filter(|(_, label)| !label.stored).count() as u64;
        if self.by_judges() {
            self.write_verdicts(conn, &changed).await
        } else {
            self.write_ratings(conn, &changed).await
        }
    }

    pub async fn finish(&self, conn: &mut PgConnection, summary: &mut Summary) -> Result<()> {
        db::replan(conn).await?;
        for items in Vec::from_iter(self.newly_rated.iter().copied()).chunks(10_000) {
            // A preview locks no slot, as raters would wait for it.
            if !self.options.dry_run {
                slots::settle(conn, items).await?;
            }
            summary.items_over += slots::count_over(conn, items).await?;
        }
        Ok(())
    }

    async fn load_spellings(&mut self, conn: &mut PgConnection) -> Result<()> {
        let names = sqlx::query_scalar!(
            r#"select judge as "name!" from verdict where $2 and study_id = $1
               union select imported_name from participant where not $2 and study_id = $1 and imported_name is not null"#,
            self.study.id.0,
            self.by_judges()
        );
        for name in names.fetch_all(conn).await? {
            self.spellings.entry(column_key(&name)).or_default().insert(name);
        }
        Ok(())
    }

    /// Notices `Ana` beside `ana`, who would otherwise seem to agree with each other.
    fn compare_spelling(&mut self, place: &Place, name: &str, warnings: &mut Problems) {
        let alike = self.spellings.entry(column_key(name)).or_default();
        if alike.contains(name) {
            return;
        }
        if let Some(other) = alike.first() {
            let by = self.what.kind().by();
            let why =
                format!("{} and {} count as two {by}s. Spell them alike if they are one.", quoted(other), quoted(name));
            warnings.warn(place.problem(by, why));
        }
        alike.insert(name.to_owned());
    }

    /// Whether this name's rows are to be stored. What is wrong with a name is said once.
    async fn admit_rater(
        &mut self,
        conn: &mut PgConnection,
        place: &Place,
        &UnderstoodRow { by: name, group, .. }: &UnderstoodRow<'_>,
        summary: &mut Summary,
        errors: &mut Problems,
    ) -> Result<bool> {
        let What::Ratings(basis) = &self.what else { return Ok(true) };
        if !self.raters.contains_key(name) {
            if !self.options.dry_run {
                imported::lock(conn, self.study, name).await?;
            }
            let rater = imported::resolve(conn, self.actor, self.study, name, group, basis).await?;
            let mut warn =
                |what: &str| summary.warnings.warn(place.problem("rater", format!("{} {what}", quoted(name))));
            match &rater {
                ImportedRater::Known { new: true, .. } => summary.new_raters += 1,
                ImportedRater::Known { other_scopes: true, .. } => {
                    warn("was imported before with other scopes, and keeps those.")
                }
                ImportedRater::Known { .. } => {}
                ImportedRater::Withdrawn => warn("has withdrawn from this study, so their rows are left out."),
                ImportedRater::Refused(why) => errors.push(place.problem("rater", why)),
            }
            self.raters.insert(name.to_owned(), rater);
        }
        let ImportedRater::Known { group: known, .. } = &self.raters[name] else { return Ok(false) };
        if !group.is_empty() && group != known && self.regrouped.insert(name.to_owned()) {
            let known = if known.is_empty() { "no group".into() } else { format!("the group {}", quoted(known)) };
            let why = format!("{} is in {known} already, and is not moved to {}.", quoted(name), quoted(group));
            summary.warnings.warn(place.problem("group", why));
        }
        Ok(true)
    }

    /// Takes all of the row's answers or none, and returns how many are new.
    fn merge(
        &self,
        labels: &mut BTreeMap<LabelKey, Label>,
        place: &Place,
        row: &UnderstoodRow<'_>,
    ) -> Result<u64, Problem> {
        let label = labels.entry(self.key(row.item.id, row.by, row.shown_first)).or_default();
        let conflict = |field: &str, known: &str| {
            let by = quoted(row.by);
            let item = quoted(&row.item.name);
            place.problem(field, format!("For {by} on item {item} this is already {}. An import never overwrites: correct or remove the row.", quoted(known)))
        };
        if let Some((known, _)) = label.shown_first.zip(row.shown_first).filter(|(known, new)| known != new) {
            return Err(conflict("shown_first", known.as_str()));
        }
        let mut new = Answers::new();
        for ColumnAnswer { question, answer, column } in &row.answers {
            match label.answers.get(&question.id).or(new.get(&question.id)) {
                Some(known) if known == answer => {}
                Some(known) if known.cell() == answer.cell() => {
                    return Err(conflict("strength", &known.strength().map_or("empty".into(), |s| s.to_string())));
                }
                Some(known) => return Err(conflict(column, &known.cell())),
                None => drop(new.insert(question.id.clone(), answer.clone())),
            }
        }
        let added = new.len() as u64;
        if added > 0 {
            label.answers.append(&mut new);
            label.shown_first = label.shown_first.or(row.shown_first);
            label.changed = true;
        }
        Ok(added)
    }

    async fn load_labels(&self, conn: &mut PgConnection, items: &[ItemId]) -> Result<BTreeMap<LabelKey, Label>> {
        let rows = sqlx::query!(
            r#"select item_id as "item_id!: ItemId", judge as "by!", shown_first as "shown_first: Side", answers as "answers!: Json<Answers>",
                      import_id is distinct from $3 as "is_older!"
               from verdict where $2 and item_id = any($1)
               union all
               select r.item_id, p.imported_name, r.shown_first, r.answers, r.import_id is distinct from $3
               from rating r join participant p on p.id = r.participant_id
               where not $2 and r.item_id = any($1) and p.imported_name is not null"#,
            items as _,
            self.by_judges(),
            self.import_id.0
        );
        let rows = rows.fetch_all(conn).await?;
        let mut labels = BTreeMap::new();
        for row in rows {
            let label = Label {
                stored: true,
                is_older: row.is_older,
                changed: false,
                shown_first: row.shown_first,
                answers: row.answers.0,
            };
            labels.insert(self.key(row.item_id, &row.by, row.shown_first), label);
        }
        Ok(labels)
    }

    async fn write_verdicts(&self, conn: &mut PgConnection, labels: &[(LabelKey, Label)]) -> Result<()> {
        let new = labels.iter().map(|(key, label)| ImportedVerdict {
            item_id: key.item_id,
            judge: &key.by,
            shown_first: label.shown_first,
            answers: &label.answers,
        });
        verdicts::import(conn, self.study.id, self.import_id, &Vec::from_iter(new)).await
    }

    async fn write_ratings(&mut self, conn: &mut PgConnection, labels: &[(LabelKey, Label)]) -> Result<()> {
        let mut new = Vec::new();
        for (key, label) in labels {
            // Only a known rater's rows were merged.
            let ImportedRater::Known { id, consent_id, .. } = self.raters[&key.by] else { continue };
            new.push(ImportedRating {
                item_id: key.item_id,
                participant_id: id,
                consent_id,
                shown_first: label.shown_first,
                answers: &label.answers,
            });
            self.newly_rated.insert(key.item_id);
        }
        records::import(conn, self.study.id, self.import_id, &new).await
    }
}
