//! A study's numbers, indexed. Everything is numbered by name or content and never by row id or
//! pseudonym, so sums run in the same order in every installation and give the same last digit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use sqlx::types::Json;

use super::codes::CodedReasons;
use super::load::StudyRows;
use super::planned::PlanRecord;
use super::provenance::Provenance;
use super::writers::Authors;
use crate::base::error::{Error, Result};
use crate::db::ids::{DialogueId, ItemId, ReplyId};
use crate::models::record::ModelRecord;
use crate::study::hiding::HidingStep;
use crate::study::{Answer, Criterion, Definition, Side, SystemKind, Tags};

pub struct Data {
    pub definition: Definition,
    /// Sorted by cluster.
    pub dialogues: Vec<Dialogue>,
    pub systems: Vec<System>,
    /// Sorted by dialogue.
    pub items: Vec<Item>,
    /// The busiest first, and the excluded last.
    pub raters: Vec<Rater>,
    pub judges: Vec<String>,
    /// Sorted by item and author, as are `verdicts`.
    pub ratings: Vec<AnswerRow>,
    /// Without those on retired items, and on the systems that their judge skips.
    pub verdicts: Vec<AnswerRow>,
    /// For an item, the group of each rater who skipped it.
    pub skips: HashMap<usize, Vec<String>>,
    /// Each topic, and how many raters opted out of it.
    pub opt_outs: Vec<(String, i64)>,
    pub models: Vec<ModelRecord>,
    pub authors: Authors,
    pub coded: CodedReasons,
    pub provenance: Provenance,
    /// No counted rating is from an import that was not declared a random sample.
    pub is_random_sample: bool,
    /// All of the systems stand as one, so that no figure can tell them apart.
    pub hides_scores: bool,
    pub score_hiding: Vec<HidingStep>,
    pub plan: Option<PlanRecord>,
    /// Each different set of answers, in the order of the study's questions.
    answers: Vec<Vec<Option<Answer>>>,
}

pub struct Dialogue {
    pub id: DialogueId,
    pub name: String,
    /// The number of the first dialogue in its family: an original and its variants, which are one cluster.
    pub cluster: usize,
    pub tags: Json<Tags>,
    pub checklist: Json<Vec<Criterion>>,
}

pub struct System {
    pub name: String,
    pub is_human: bool,
    pub family: Option<String>,
}

pub struct Item {
    pub id: ItemId,
    pub name: String,
    pub dialogue: usize,
    pub a: Option<Reply>,
    pub b: Option<Reply>,
    pub judges_only: bool,
    pub retired: bool,
    pub rated_once: bool,
    pub batch: Option<i32>,
    /// Of being drawn for people.
    pub chance: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct Reply {
    pub id: ReplyId,
    pub system: usize,
    /// Its length; `None` if the text was purged, or withheld from the bundle that it came from.
    pub chars: Option<u32>,
}

#[derive(Clone)]
pub struct Rater {
    pub pseudonym: String,
    pub group: String,
    pub excluded: bool,
}

/// A rating or a verdict. There can be millions, so its numbers are narrow.
#[derive(Clone, Copy)]
pub struct AnswerRow {
    pub item: u32,
    /// The rater or the judge.
    pub by: u32,
    /// The number of its set of answers, which [`Data::answer`] reads.
    pub answers: u32,
    pub shown_first: Option<Side>,
    pub imported: bool,
}

impl AnswerRow {
    pub fn item(&self) -> usize {
        self.item as usize
    }

    pub fn by(&self) -> usize {
        self.by as usize
    }
}

impl Item {
    pub fn replies(&self) -> impl Iterator<Item = &Reply> + Clone {
        self.a.iter().chain(&self.b)
    }

    /// Its replies' systems, each once.
    pub fn systems(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        let [a, b] = [self.a, self.b].map(|reply| reply.map(|reply| reply.system));
        a.into_iter().chain(b.filter(|_| b != a))
    }
}

impl Data {
    pub fn new(rows: StudyRows) -> Result<Self> {
        let StudyRows {
            definition,
            dialogues,
            mut items,
            systems,
            raters,
            judges,
            answers,
            mut ratings,
            mut verdicts,
            skips,
            opt_outs,
            models,
            authors,
            coded,
            provenance,
            is_random_sample,
            hides_scores,
            score_hiding,
            plan,
        } = rows;
        verdicts.retain(|row| {
            let item = &items[row.item()];
            let skipped = definition.judges.get(&judges[row.by()]).map_or(&[][..], |judge| &judge.skips);
            !item.retired && item.systems().all(|system| !skipped.contains(&systems[system]))
        });
        let mut with_verdicts: Vec<usize> =
            (0..judges.len()).filter(|&n| verdicts.iter().any(|row| row.by() == n)).collect();
        with_verdicts.sort_by_key(|&judge| &judges[judge]);
        let judges = renumber(&mut verdicts, &judges, &with_verdicts);
        let order = rater_order(&mut ratings, &raters, &answers);
        let raters = renumber(&mut ratings, &raters, &order);
        let answers = answers.into_iter().map(|json| parse(&definition, &json)).collect::<Result<_>>()?;

        let systems =
            if hides_scores { as_one_system(&mut items) } else { renumber_systems(&definition, &mut items, &systems) };
        Ok(Self {
            definition,
            dialogues,
            systems,
            items,
            raters,
            judges,
            ratings,
            verdicts,
            skips,
            opt_outs,
            models,
            authors,
            coded,
            provenance,
            is_random_sample,
            hides_scores,
            score_hiding,
            plan,
            answers,
        })
    }

    /// A row's answer to the question at this place in the study.
    pub fn answer(&self, row: &AnswerRow, question: usize) -> Option<&Answer> {
        self.answers[row.answers as usize][question].as_ref()
    }

    /// The judges of the ensemble; none unless there are two.
    pub fn ensemble(&self) -> Vec<usize> {
        let named =
            |judge: &usize| self.definition.ensemble.as_ref().is_none_or(|all| all.contains(&self.judges[*judge]));
        let members: Vec<usize> = (0..self.judges.len()).filter(named).collect();
        if members.len() >= 2 { members } else { Vec::new() }
    }

    pub fn checklist(&self, item: usize) -> &[Criterion] {
        &self.dialogues[self.items[item].dialogue].checklist
    }
}

fn parse(definition: &Definition, json: &str) -> Result<Vec<Option<Answer>>> {
    let mut answers: BTreeMap<&str, Answer> = serde_json::from_str(json).map_err(Error::internal)?;
    Ok(definition.questions.iter().map(|question| answers.remove(question.id.as_str())).collect())
}

/// Gives every reply to one system, and returns that.
fn as_one_system(items: &mut [Item]) -> Vec<System> {
    items.iter_mut().flat_map(|item| item.b.iter_mut().chain(&mut item.a)).for_each(|reply| reply.system = 0);
    vec![System { name: "All systems together".into(), is_human: false, family: None }]
}

/// Numbers the replies' systems in the order of their names, and returns them in it.
fn renumber_systems(definition: &Definition, items: &mut [Item], names: &[String]) -> Vec<System> {
    let mut sorted = names.to_vec();
    sorted.sort();
    for reply in items.iter_mut().flat_map(|item| item.b.iter_mut().chain(&mut item.a)) {
        reply.system = sorted.partition_point(|name| *name < names[reply.system]);
    }
    let systems = sorted.into_iter().map(|name| System {
        is_human: definition.system_kind(&name) == SystemKind::Human,
        family: definition.systems.get(&name).and_then(|entry| entry.family.clone()),
        name,
    });
    systems.collect()
}

/// Numbers the rows' authors by their place in `order`, and returns them in it.
fn renumber<T: Clone>(rows: &mut [AnswerRow], authors: &[T], order: &[usize]) -> Vec<T> {
    let mut places = vec![0; authors.len()];
    for (&author, place) in order.iter().zip(0..) {
        places[author] = place;
    }
    for row in rows.iter_mut() {
        row.by = places[row.by()];
    }
    rows.sort_unstable_by_key(|row| (row.item, row.by, row.shown_first));
    order.iter().map(|&author| authors[author].clone()).collect()
}

/// The raters' numbers: the busiest first, the excluded last, and otherwise by their answers.
/// Pseudonyms decide only between raters who gave the same answers, so they move no figure.
fn rater_order(ratings: &mut [AnswerRow], raters: &[Rater], answers: &[String]) -> Vec<usize> {
    ratings.sort_unstable_by_key(|row| (row.by, row.item));
    let mut by_rater: Vec<&[AnswerRow]> = ratings.chunk_by(|x, y| x.by == y.by).collect();
    let content = |row: &AnswerRow| (row.item, &answers[row.answers as usize], row.shown_first);
    by_rater.sort_by(|x, y| {
        let first = &raters[x[0].by()];
        let second = &raters[y[0].by()];
        ((first.excluded, Reverse(x.len())).cmp(&(second.excluded, Reverse(y.len()))))
            .then_with(|| x.iter().map(content).cmp(y.iter().map(content)))
            .then_with(|| first.pseudonym.cmp(&second.pseudonym))
    });
    by_rater.into_iter().map(|rows| rows[0].by()).collect()
}
