//! Reads a study's numbers. They hold no dialogue, reply or written answer.
//!
//! A study can have millions of ratings and verdicts, so rows are streamed, and a name or a set of
//! answers is kept once however often it comes.

use std::collections::HashMap;

use futures_util::TryStreamExt;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::codes::CodedReasons;
use super::data::{AnswerRow, Dialogue, Item, Rater, Reply};
use super::planned::PlanRecord;
use super::provenance::Provenance;
use super::writers::{Authors, Authorship};
use crate::base::error::Result;
use crate::db::ids::{DialogueId, ItemId, ReplyId};
use crate::models::record::{self, ModelRecord};
use crate::people::consent::Scope;
use crate::people::topics;
use crate::study::hiding::{self, HidingStep};
use crate::study::{Criterion, Definition, Side, Study, Tags};

/// A study's numbers as they were read. Dialogues and items have their final order. All else is numbered as it came.
pub struct StudyRows {
    pub definition: Definition,
    pub dialogues: Vec<Dialogue>,
    pub items: Vec<Item>,
    pub systems: Vec<String>,
    pub raters: Vec<Rater>,
    pub judges: Vec<String>,
    /// As JSON.
    pub answers: Vec<String>,
    pub ratings: Vec<AnswerRow>,
    pub verdicts: Vec<AnswerRow>,
    pub skips: HashMap<usize, Vec<String>>,
    pub opt_outs: Vec<(String, i64)>,
    pub models: Vec<ModelRecord>,
    pub authors: Authors,
    pub coded: CodedReasons,
    pub provenance: Provenance,
    pub is_random_sample: bool,
    pub hides_scores: bool,
    pub score_hiding: Vec<HidingStep>,
    pub plan: Option<PlanRecord>,
}

/// Numbers texts from 0, as they first come.
#[derive(Default)]
struct Numbering(HashMap<String, u32>);

impl Numbering {
    fn of(&mut self, text: String) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(text).or_insert(next)
    }

    fn texts(self) -> Vec<String> {
        let mut texts: Vec<_> = self.0.into_iter().collect();
        texts.sort_unstable_by_key(|(_, number)| *number);
        texts.into_iter().map(|(text, _)| text).collect()
    }
}

/// Each item's number, by its row id.
pub type ItemNumbers = HashMap<ItemId, u32>;

pub async fn rows(conn: &mut PgConnection, study: &Study, scope: Option<Scope>) -> Result<StudyRows> {
    study.check_rates()?;
    let for_release = scope == Some(Scope::Release);
    let scope = scope.unwrap_or(Scope::TakePart).as_str();
    let mut systems = Numbering::default();
    let mut judges = Numbering::default();
    let mut answers = Numbering::default();
    let dialogues = read_dialogues(conn, study).await?;
    let items = read_items(conn, study, &dialogues, &mut systems).await?;
    let item_at: ItemNumbers = items.iter().map(|item| item.id).zip(0..).collect();
    let (raters, ratings) = read_ratings(conn, study, scope, &item_at, &mut answers).await?;
    let verdicts = read_verdicts(conn, study, &item_at, &mut judges, &mut answers).await?;
    let skips = read_skips(conn, study, scope, &item_at).await?;
    let opt_outs = topics::counts(&mut *conn, study, scope).await?;
    Ok(StudyRows {
        definition: study.definition.clone(),
        dialogues,
        items,
        systems: systems.texts(),
        raters,
        judges: judges.texts(),
        answers: answers.texts(),
        ratings,
        verdicts,
        skips,
        opt_outs,
        models: record::all(conn, study).await?,
        authors: read_authors(conn, study).await?,
        coded: CodedReasons::read(conn, study, for_release, &item_at).await?,
        provenance: Provenance::read(conn, study, scope).await?,
        is_random_sample: is_random_sample(conn, study).await?,
        hides_scores: study.hides_scores(),
        score_hiding: hiding::steps(conn, study).await?,
        plan: PlanRecord::read(conn, study).await?,
    })
}

/// Whether each counted rating was handed out by the queue, or is from an import that was declared a random sample.
pub async fn is_random_sample(conn: &mut PgConnection, study: &Study) -> Result<bool> {
    let is_random = sqlx::query_scalar!(
        r#"select not exists (
             select from rating r where study_id = $1 and assignment_id is null
               and (import_id in (select id from import_run where study_id = $1 and random_sample)) is not true
               and exists (select from counted_rating where id = r.id offset 0)) as "random!""#,
        study.id.0
    );
    Ok(is_random.fetch_one(conn).await?)
}

async fn read_authors(conn: &mut PgConnection, study: &Study) -> Result<Authors> {
    let query = sqlx::query!(
        r#"select r.id as "id: ReplyId", r.marked, p.pseudonym as "pseudonym?", coalesce(p.pseudonym, ' ' || lower(r.writer)) as writer
           from reply r join dialogue d on d.id = r.dialogue_id left join participant p on p.id = r.author_id
           where d.study_id = $1 and (r.author_id is not null or r.writer is not null or r.marked)
           order by d.name collate "C", r.name collate "C""#,
        study.id.0
    );
    let mut numbers = Numbering::default();
    let mut authors = Authors::default();
    for row in query.fetch_all(conn).await? {
        let writer = row.writer.map(|writer| numbers.of(writer) as usize);
        if writer == Some(authors.pseudonyms.len()) {
            authors.pseudonyms.push(row.pseudonym);
        }
        authors.of_reply.insert(row.id, Authorship { writer, marked: row.marked });
    }
    Ok(authors)
}

/// The consented ratings, those of excluded raters among them, and the raters who gave them.
async fn read_ratings(
    conn: &mut PgConnection,
    study: &Study,
    scope: &str,
    item_at: &ItemNumbers,
    answers: &mut Numbering,
) -> Result<(Vec<Rater>, Vec<AnswerRow>)> {
    let texts = study.definition.text_questions();
    let mut pseudonyms = Numbering::default();
    let mut raters = Vec::new();
    let mut ratings = Vec::new();
    let query = sqlx::query!(
        r#"select item_id as "item_id!: ItemId", pseudonym as "pseudonym!", group_name as "group_name!",
                  shown_first as "shown_first: Side",
                  (case when answers ?| $2 then answers - $2 else answers end)::text as "answers!",
                  left_out is not null as "excluded!", assignment_id is null as "imported!"
           from consented_rating
           where study_id = $1 and $3 = any (scopes) and (left_out is null or left_out = 'excluded')"#,
        study.id.0,
        &texts,
        scope
    );
    let mut rows = query.fetch(&mut *conn);
    while let Some(row) = rows.try_next().await? {
        let Some(&item) = item_at.get(&row.item_id) else { continue };
        let by = pseudonyms.of(row.pseudonym.clone());
        let answers = answers.of(row.answers);
        if by as usize == raters.len() {
            raters.push(Rater { pseudonym: row.pseudonym, group: row.group_name, excluded: row.excluded });
        }
        ratings.push(AnswerRow { item, by, answers, shown_first: row.shown_first, imported: row.imported });
    }
    Ok((raters, ratings))
}

async fn read_verdicts(
    conn: &mut PgConnection,
    study: &Study,
    item_at: &ItemNumbers,
    judges: &mut Numbering,
    answers: &mut Numbering,
) -> Result<Vec<AnswerRow>> {
    let texts = study.definition.text_questions();
    let mut verdicts = Vec::new();
    let query = sqlx::query!(
        r#"select item_id as "item_id: ItemId", judge, shown_first as "shown_first: Side",
                  (case when answers ?| $2 then answers - $2 else answers end)::text as "answers!"
           from verdict where study_id = $1"#,
        study.id.0,
        &texts
    );
    let mut rows = query.fetch(&mut *conn);
    while let Some(row) = rows.try_next().await? {
        let Some(&item) = item_at.get(&row.item_id) else { continue };
        let by = judges.of(row.judge);
        let answers = answers.of(row.answers);
        verdicts.push(AnswerRow { item, by, answers, shown_first: row.shown_first, imported: false });
    }
    Ok(verdicts)
}

/// For an item, the group of each rater who skipped it.
async fn read_skips(
    conn: &mut PgConnection,
    study: &Study,
    scope: &str,
    item_at: &ItemNumbers,
) -> Result<HashMap<usize, Vec<String>>> {
    let query = sqlx::query!(
        r#"select a.item_id as "item_id: ItemId", p.group_name
         from participant p join consent c on c.id = p.consent_id join assignment a on a.participant_id = p.id
         where p.study_id = $1 and a.state = 'skipped' and $2 = any (c.scopes)"#,
        study.id.0,
        scope
    );
    let mut skips = HashMap::<usize, Vec<String>>::new();
    for row in query.fetch_all(&mut *conn).await? {
        if let Some(&item) = item_at.get(&row.item_id) {
            skips.entry(item as usize).or_default().push(row.group_name);
        }
    }
    Ok(skips)
}

/// The dialogues that have study items, sorted by their originals' names and then their own.
async fn read_dialogues(conn: &mut PgConnection, study: &Study) -> Result<Vec<Dialogue>> {
    let links = sqlx::query!(
        r#"select name, variant_of as "original!" from dialogue where study_id = $1 and variant_of is not null"#,
        study.id.0
    );
    let links: HashMap<String, String> =
        links.fetch_all(&mut *conn).await?.into_iter().map(|link| (link.name, link.original)).collect();
    let rows = sqlx::query!(
        r#"select id as "id: DialogueId", name, tags as "tags: Json<Tags>", checklist as "checklist: Json<Vec<Criterion>>"
           from dialogue d where study_id = $1 and exists (select from item where dialogue_id = d.id and role = 'study')"#,
        study.id.0
    );
    let mut rows = rows.fetch_all(&mut *conn).await?;
    rows.sort_by_cached_key(|row| (first_original(&links, &row.name).to_owned(), row.name.clone()));
    let mut dialogues: Vec<Dialogue> = Vec::new();
    for row in rows {
        let is_of_its_family =
            |last: &&Dialogue| first_original(&links, &last.name) == first_original(&links, &row.name);
        let cluster = dialogues.last().filter(is_of_its_family).map_or(dialogues.len(), |last| last.cluster);
        dialogues.push(Dialogue { id: row.id, name: row.name, cluster, tags: row.tags, checklist: row.checklist });
    }
    Ok(dialogues)
}

/// The dialogue from which this one descends. Where a file's links run in a circle, it is the circle's first by name.
fn first_original<'a>(links: &'a HashMap<String, String>, name: &'a str) -> &'a str {
    let mut line = vec![name];
    let mut last = name;
    while let Some(original) = links.get(last) {
        if let Some(start) = line.iter().position(|met| met == original) {
            return line[start..].iter().copied().min().unwrap_or(last);
        }
        last = original;
        line.push(last);
    }
    last
}

/// The study items, sorted by dialogue and name.
async fn read_items(
    conn: &mut PgConnection,
    study: &Study,
    dialogues: &[Dialogue],
    systems: &mut Numbering,
) -> Result<Vec<Item>> {
    let dialogue_at: HashMap<DialogueId, usize> = dialogues.iter().map(|dialogue| dialogue.id).zip(0..).collect();

    let query = sqlx::query!(
        r#"select i.id as "id: ItemId", i.name, i.dialogue_id as "dialogue_id: DialogueId",
                  a.system as "system_a?", b.system as "system_b?",
                  a.id as "reply_a?: ReplyId", b.id as "reply_b?: ReplyId",
                  case when not (a.purged or a.withheld) then a.chars end as chars_a,
                  case when not (b.purged or b.withheld) then b.chars end as chars_b,
                  i.judges_only, i.rated_once, i.batch, i.chance, i.retired_at is not null as "retired!"
           from item i left join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where i.study_id = $1 and i.role = 'study'"#,
        study.id.0
    );
    let mut reply = |id, system, chars: Option<i32>| Reply {
        id,
        system: systems.of(system) as usize,
        chars: chars.map(i32::unsigned_abs),
    };
    let mut rows = query.fetch(conn);
    let mut items = Vec::new();
    while let Some(row) = rows.try_next().await? {
        let Some(&dialogue) = dialogue_at.get(&row.dialogue_id) else { continue };
        items.push(Item {
            id: row.id,
            name: row.name,
            dialogue,
            a: row.reply_a.zip(row.system_a).map(|(id, system)| reply(id, system, row.chars_a)),
            b: row.reply_b.zip(row.system_b).map(|(id, system)| reply(id, system, row.chars_b)),
            judges_only: row.judges_only,
            retired: row.retired,
            rated_once: row.rated_once == Some(true),
            batch: row.batch,
            chance: row.chance,
        });
    }
    items.sort_unstable_by(|x, y| (x.dialogue, &x.name).cmp(&(y.dialogue, &y.name)));
    Ok(items)
}
