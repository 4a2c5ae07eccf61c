//! One question's answers as votes: the people's, each judge's and the ensemble's.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;

use super::data::{Data, Row};
use super::kinds::{self, Method};
use super::selection::View;
use super::{ENSEMBLE, HUMANS};
use crate::stats::{Observation, Rating, Ratings, Verdict};
use crate::studies::{Answer, Question, Side};

/// An answer on one unit: an item, or one criterion of its checklist.
#[derive(Clone, Copy)]
pub struct Vote {
    pub dialogue: usize,
    pub item: usize,
    pub unit: usize,
    /// The unit's place within its item.
    pub part: usize,
    pub by: usize,
    /// Its meaning is the [`Method`]'s.
    pub value: i32,
    pub strength: Option<u8>,
    pub shown_first: Option<Side>,
}

impl Vote {
    pub fn observed(&self, value: f64) -> Observation {
        Observation { cluster: self.dialogue, item: self.item, value }
    }

    pub fn rating(&self, category: usize) -> Rating {
        Rating { cluster: self.dialogue, unit: self.unit, rater: self.by, category }
    }
}

/// Votes, which are sorted by item, an item at a time.
pub fn by_item(votes: &[Vote]) -> impl Iterator<Item = &[Vote]> {
    votes.chunk_by(|x, y| x.item == y.item)
}

pub fn on_item(votes: &[Vote], item: usize) -> &[Vote] {
    &votes[votes.partition_point(|vote| vote.item < item)..votes.partition_point(|vote| vote.item <= item)]
}

pub struct Panel<'a> {
    pub data: &'a Data,
    pub question: &'a Question,
    pub method: Box<dyn Method>,
    pub units: usize,
    pub people: Vec<Vote>,
    pub ratings: Ratings,
    /// Those who were asked this question, and then the ensemble.
    pub judges: Vec<Judge<'a>>,
}

pub struct Judge<'a> {
    pub name: &'a str,
    /// Stored answers, each order apart, of which `unparsed` could not be read.
    pub answers: usize,
    pub unparsed: usize,
    /// Each order apart. The ensemble has none.
    pub stored: Vec<Vote>,
    /// One a unit.
    pub votes: Vec<Vote>,
    /// The same, indexed by unit.
    pub verdicts: Vec<Option<Verdict>>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Counts {
    pub dialogues: usize,
    pub items: usize,
    pub ratings: usize,
    pub raters: usize,
    /// Items with two ratings or more, on which agreement rests.
    pub pairable_items: usize,
}

impl Counts {
    /// From sorted pairs of item and rater, which may repeat.
    pub fn new(data: &Data, ratings: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut ratings: Vec<_> = ratings.collect();
        ratings.dedup();
        let items = || ratings.chunk_by(|x, y| x.0 == y.0);
        Self {
            dialogues: ratings.chunk_by(|x, y| data.items[x.0].dialogue == data.items[y.0].dialogue).count(),
            items: items().count(),
            ratings: ratings.len(),
            raters: ratings.iter().map(|(_, rater)| rater).collect::<BTreeSet<_>>().len(),
            pairable_items: items().filter(|item| item.len() >= 2).count(),
        }
    }
}

impl<'a> Panel<'a> {
    pub fn all(data: &'a Data, view: &View) -> Vec<Self> {
        (0..data.definition.questions.len()).into_par_iter().filter_map(|index| Self::new(data, view, index)).collect()
    }

    /// `None` for a question that has no figures.
    pub fn new(data: &'a Data, view: &View, index: usize) -> Option<Self> {
        let question = &data.definition.questions[index];
        let method = kinds::method(&question.kind)?;
        let (mut first_unit, mut units) = (Vec::with_capacity(data.items.len()), 0);
        for item in 0..data.items.len() {
            first_unit.push(units);
            units += method.units(data.checklist(item));
        }
        let cast = |row: &Row, answer: &Answer, votes: &mut Vec<Vote>| {
            let Row { item, by, shown_first, .. } = *row;
            let (dialogue, checklist) = (data.items[item].dialogue, data.checklist(item));
            votes.extend((0..method.units(checklist)).filter_map(|part| {
                let (unit, value) = (first_unit[item] + part, method.value(answer, checklist.get(part))?);
                Some(Vote { dialogue, item, unit, part, by, value, strength: answer.strength(), shown_first })
            }));
        };

        let mut people = Vec::new();
        for row in data.ratings.iter().filter(|row| view.has_rating(data, row)) {
            row.answers[index].iter().for_each(|answer| cast(row, answer, &mut people));
        }
        let mut judges: Vec<Judge> = data.judges.iter().map(|name| Judge::new(name)).collect();
        for row in data.verdicts.iter().filter(|row| view.has_item(data, row.item)) {
            if let Some(answer) = &row.answers[index] {
                let judge = &mut judges[row.by];
                judge.answers += 1;
                judge.unparsed += usize::from(*answer == Answer::Unparsed);
                cast(row, answer, &mut judge.stored);
            }
        }
        for judge in &mut judges {
            judge.votes = merged(judge.stored.clone(), |values| method.across_orders(values));
        }
        let members = data.ensemble().into_iter().flat_map(|judge| judges[judge].votes.iter().copied()).collect();
        let votes = merged(members, |values| method.ensemble(values));
        judges.push(Judge { answers: by_item(&votes).count(), votes, ..Judge::new(ENSEMBLE) });
        judges.retain(|judge| judge.answers > 0);
        for judge in &mut judges {
            judge.verdicts = vec![None; units];
            judge.votes.iter().for_each(|vote| judge.verdicts[vote.unit] = Some(method.verdict(vote.value)));
        }
        let ratings = Ratings::new(method.categories().len(), coded(&*method, &people).collect());
        Some(Self { data, question, method, units, people, ratings, judges })
    }

    pub fn coded(&self) -> impl Iterator<Item = Rating> {
        coded(&*self.method, &self.people)
    }

    pub fn counts(&self) -> Counts {
        Counts::new(self.data, self.people.iter().map(|vote| (vote.item, vote.by)))
    }

    pub fn judge(&self, name: &str) -> Option<&Judge<'a>> {
        self.judges.iter().find(|judge| judge.name == name)
    }

    /// Whose scores lead: the people's, or where no person answered, the ensemble's or a judge's.
    pub fn lead(&self) -> &'a str {
        let judges = self.judges.iter().filter(|judge| self.people.is_empty() && !judge.votes.is_empty());
        judges.min_by_key(|judge| judge.name != ENSEMBLE).map_or(HUMANS, |judge| judge.name)
    }

    pub fn votes_of(&self, source: &str) -> &[Vote] {
        match source {
            HUMANS => &self.people,
            _ => self.judge(source).map_or(&[], |judge| &judge.votes),
        }
    }
}

impl<'a> Judge<'a> {
    fn new(name: &'a str) -> Self {
        Self { name, answers: 0, unparsed: 0, stored: Vec::new(), votes: Vec::new(), verdicts: Vec::new() }
    }
}

fn coded(method: &dyn Method, people: &[Vote]) -> impl Iterator<Item = Rating> {
    people.iter().filter_map(move |vote| match method.verdict(vote.value) {
        Verdict::Category(category) => Some(vote.rating(category)),
        Verdict::Split => None,
    })
}

/// One vote a unit, from however many there are.
fn merged(mut votes: Vec<Vote>, merge: impl Fn(&mut [i32]) -> Option<i32>) -> Vec<Vote> {
    votes.sort_by_key(|vote| vote.unit);
    let mut values = Vec::new();
    let one = votes.chunk_by(|x, y| x.unit == y.unit).filter_map(|unit| {
        values.clear();
        values.extend(unit.iter().map(|vote| vote.value));
        Some(Vote { value: merge(&mut values)?, by: 0, strength: None, shown_first: None, ..unit[0] })
    });
    one.collect()
}
