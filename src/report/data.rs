//! A study's numbers, indexed. Everything is numbered by name or content and never by row id or
//! pseudonym, so sums run in the same order in every installation and give the same last digit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use super::load::{Dialogue, RatingRow, Rows};
use crate::corpus::Criterion;
use crate::error::{Error, Result};
use crate::studies::{Answer, Definition, Side, SystemKind};

pub struct Data {
    pub definition: Definition,
    pub dialogues: Vec<Dialogue>,
    pub systems: Vec<System>,
    /// Sorted by dialogue.
    pub items: Vec<Item>,
    /// The busiest first, and the excluded last.
    pub raters: Vec<Rater>,
    pub judges: Vec<String>,
    /// Sorted by item and author, as are `verdicts`.
    pub ratings: Vec<Row>,
    /// Without those on retired items, and on the systems that their judge skips.
    pub verdicts: Vec<Row>,
    /// Each topic, and how many raters opted out of it.
    pub opt_outs: Vec<(String, i64)>,
}

pub struct System {
    pub name: String,
    pub is_human: bool,
    pub family: Option<String>,
}

pub struct Item {
    pub id: i64,
    pub name: String,
    pub dialogue: usize,
    pub a: Reply,
    pub b: Option<Reply>,
    pub judges_only: bool,
    pub retired: bool,
    /// The group of each rater who skipped it.
    pub skips: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Reply {
    pub system: usize,
    pub chars: Option<usize>,
}

pub struct Rater {
    pub pseudonym: String,
    pub group: String,
    pub excluded: bool,
}

/// A rating or a verdict.
pub struct Row {
    pub item: usize,
    /// The rater or the judge.
    pub by: usize,
    pub shown_first: Option<Side>,
    pub imported: bool,
    /// In the order of the study's questions.
    pub answers: Vec<Option<Answer>>,
}

impl Item {
    /// One system, or two different ones.
    pub fn systems(&self) -> impl Iterator<Item = usize> {
        std::iter::once(self.a.system).chain(self.b.map(|b| b.system).filter(|&b| b != self.a.system))
    }
}

impl Data {
    pub fn new(rows: Rows) -> Result<Self> {
        let Rows { definition, mut dialogues, items, ratings, verdicts, skips, opt_outs } = rows;
        dialogues.sort_by(|x, y| x.name.cmp(&y.name));
        let dialogue_at: HashMap<i64, usize> = dialogues.iter().enumerate().map(|(n, each)| (each.id, n)).collect();
        let systems = sorted(items.iter().flat_map(|item| item.system_b.iter().chain([&item.system_a])));
        let reply = |system: &str, chars: Option<i32>| Reply {
            system: place(&systems, system),
            chars: chars.map(|n| n as usize),
        };
        let mut items: Vec<Item> = (items.into_iter())
            .filter_map(|row| {
                Some(Item {
                    id: row.id,
                    dialogue: *dialogue_at.get(&row.dialogue_id)?,
                    a: reply(&row.system_a, row.chars_a),
                    b: row.system_b.map(|system| reply(&system, row.chars_b)),
                    name: row.name,
                    judges_only: row.judges_only,
                    retired: row.retired,
                    skips: Vec::new(),
                })
            })
            .collect();
        items.sort_by(|x, y| (x.dialogue, &x.name).cmp(&(y.dialogue, &y.name)));
        let item_at: HashMap<i64, usize> = items.iter().enumerate().map(|(n, item)| (item.id, n)).collect();
        for skip in skips {
            if let Some(&item) = item_at.get(&skip.item_id) {
                items[item].skips.push(skip.group_name);
            }
        }

        let verdicts: Vec<_> = (verdicts.iter())
            .filter_map(|row| Some((*item_at.get(&row.item_id)?, row)))
            .filter(|(item, row)| {
                let skipped = definition.judges.get(&row.judge).map_or(&[][..], |judge| &judge.skips);
                !items[*item].retired && items[*item].systems().all(|system| !skipped.contains(&systems[system]))
            })
            .collect();
        let judges = sorted(verdicts.iter().map(|(_, row)| &row.judge));
        let verdicts = verdicts.par_iter().map(|&(item, row)| {
            let (by, answers) = (place(&judges, &row.judge), parse(&definition, &row.answers)?);
            Ok(Row { item, by, shown_first: row.shown_first, imported: false, answers })
        });
        let verdicts = in_order(verdicts)?;

        let work = by_rater(&ratings, &item_at);
        let ratings = work.par_iter().enumerate().flat_map_iter(|(by, own)| own.iter().map(move |each| (by, each)));
        let ratings = in_order(ratings.map(|(by, &(item, row))| {
            let answers = parse(&definition, &row.answers)?;
            Ok(Row { item, by, shown_first: row.shown_first, imported: row.imported, answers })
        }))?;
        let raters = (work.iter().map(|own| own[0].1))
            .map(|row| Rater {
                pseudonym: row.pseudonym.clone(),
                group: row.group_name.clone(),
                excluded: row.excluded,
            })
            .collect();

        let systems = (systems.into_iter())
            .map(|name| System {
                is_human: definition.system_kind(&name) == SystemKind::Human,
                family: definition.systems.get(&name).and_then(|entry| entry.family.clone()),
                name,
            })
            .collect();
        Ok(Self { definition, dialogues, systems, items, raters, judges, ratings, verdicts, opt_outs })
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

fn sorted<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    names.collect::<BTreeSet<_>>().into_iter().cloned().collect()
}

fn place(sorted: &[String], name: &str) -> usize {
    sorted.partition_point(|other| other.as_str() < name)
}

fn parse(definition: &Definition, json: &str) -> Result<Vec<Option<Answer>>> {
    let mut answers: BTreeMap<&str, Answer> = serde_json::from_str(json).map_err(Error::internal)?;
    Ok(definition.questions.iter().map(|question| answers.remove(question.id.as_str())).collect())
}

fn in_order(rows: impl ParallelIterator<Item = Result<Row>>) -> Result<Vec<Row>> {
    let mut rows: Vec<Row> = rows.collect::<Result<_>>()?;
    rows.sort_by_key(|row| (row.item, row.by, row.shown_first));
    Ok(rows)
}

/// Each rater's ratings with their items. Raters who tie in this order gave the same answers.
fn by_rater<'a>(ratings: &'a [RatingRow], item_at: &HashMap<i64, usize>) -> Vec<Vec<(usize, &'a RatingRow)>> {
    let mut work = HashMap::<&str, Vec<_>>::new();
    for row in ratings {
        if let Some(&item) = item_at.get(&row.item_id) {
            work.entry(&row.pseudonym).or_default().push((item, row));
        }
    }
    let mut work: Vec<_> = work.into_values().collect();
    work.iter_mut().for_each(|own| own.sort_by_key(|(item, _)| *item));
    work.sort_by_cached_key(|own| {
        let first: &'a RatingRow = own[0].1;
        let content: Vec<_> = own.iter().map(|&(item, row)| (item, &row.answers, row.shown_first)).collect();
        (first.excluded, Reverse(own.len()), content, &first.pseudonym)
    });
    work
}
