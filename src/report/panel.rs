//! One question's answers as votes: the people's, each judge's and the ensemble's.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;

use super::data::{AnswerRow, Data};
use super::kinds::{self, Method, Orders};
use super::selection::View;
use super::source::{AnswerSource, ENSEMBLE};
use crate::stats::{ChosenSet, CodedRating, CodedVerdict, ItemValue, Matches, PairOutcome, Ratings};
use crate::study::{Answer, Question, Side};

/// An answer on one unit: an item, a criterion of its checklist, or one of several options. Its numbers are narrow, as a [`AnswerRow`]'s are.
#[derive(Clone, Copy)]
pub struct Vote {
    cluster: u32,
    item: u32,
    pub unit: u32,
    part: u32,
    pub by: u32,
    /// The answer as a number, whose meaning is the [`Method`]'s.
    pub value: i32,
    pub strength: Option<u8>,
    pub shown_first: Option<Side>,
    /// The parts of a judge's vote on a pair.
    pub orders: Option<Orders>,
}

impl Vote {
    /// Its dialogue together with that one's original and variants, which every interval takes as one.
    pub fn cluster(&self) -> usize {
        self.cluster as usize
    }

    pub fn dialogue(&self, data: &Data) -> usize {
        data.items[self.item()].dialogue
    }

    pub fn item(&self) -> usize {
        self.item as usize
    }

    pub fn by(&self) -> usize {
        self.by as usize
    }

    /// One vote with this value, on the same unit, in place of several.
    pub fn merged(&self, value: i32) -> Self {
        Self { value, by: 0, strength: None, shown_first: None, orders: None, ..*self }
    }

    pub fn with_orders(self, orders: Orders) -> Self {
        Self { orders: Some(orders), ..self }
    }

    /// The unit's place within its item.
    pub fn part(&self) -> usize {
        self.part as usize
    }

    pub fn observed(&self, value: f64) -> ItemValue {
        ItemValue { cluster: self.cluster(), item: self.item(), value }
    }

    pub fn rating(&self, category: usize) -> CodedRating {
        CodedRating { cluster: self.cluster(), unit: self.unit as usize, rater: self.by as usize, category }
    }
}

/// Votes, which are sorted by item, an item at a time.
pub fn by_item(votes: &[Vote]) -> impl Iterator<Item = &[Vote]> + Clone {
    votes.chunk_by(|x, y| x.item == y.item)
}

/// The votes on one item, a rater at a time.
pub fn by_rater(votes: &[Vote]) -> impl Iterator<Item = &[Vote]> + Clone {
    votes.chunk_by(|x, y| x.by == y.by)
}

fn by_unit(votes: &[Vote]) -> impl Iterator<Item = &[Vote]> {
    votes.chunk_by(|x, y| x.unit == y.unit)
}

pub fn on_item(votes: &[Vote], item: usize) -> &[Vote] {
    &votes[votes.partition_point(|vote| vote.item() < item)..votes.partition_point(|vote| vote.item() <= item)]
}

pub fn in_dialogue<'a>(data: &Data, votes: &'a [Vote], dialogue: usize) -> &'a [Vote] {
    let start = votes.partition_point(|vote| vote.dialogue(data) < dialogue);
    &votes[start..votes.partition_point(|vote| vote.dialogue(data) <= dialogue)]
}

/// The direction of a preference; `None` if it could not be read.
fn outcome(answer: &Answer) -> Option<PairOutcome> {
    match answer.preferred() {
        Some(Side::A) => Some(PairOutcome::A),
        Some(Side::B) => Some(PairOutcome::B),
        None => (*answer != Answer::Unparsed).then_some(PairOutcome::Tie),
    }
}

/// Everyone's votes on one question.
pub struct QuestionPanel<'a> {
    pub data: &'a Data,
    pub question: &'a Question,
    pub method: Box<dyn Method>,
    pub people: Vec<Vote>,
    pub ratings: Ratings,
    /// Those who were asked this question, and then the ensemble.
    pub judges: Vec<Judge<'a>>,
    /// The options that each source chose, if the question has any.
    sets: Vec<(AnswerSource, Vec<ChosenSet>)>,
    pub view: &'a View,
    /// The question's place in the study.
    index: usize,
    /// The number of each item's first unit.
    first_unit: Vec<u32>,
}

pub struct Judge<'a> {
    pub name: &'a str,
    /// Its place in the data, which the ensemble lacks.
    number: Option<usize>,
    /// Stored answers, each order apart, of which `unparsed` could not be read.
    pub answers: usize,
    pub unparsed: usize,
    /// For the ensemble, the units on which its members cancel out.
    pub undecided: Option<usize>,
    /// One a unit.
    pub votes: Vec<Vote>,
}

#[derive(Clone, Copy, Serialize)]
pub struct RatingCounts {
    pub dialogues: usize,
    pub items: usize,
    pub ratings: usize,
    pub raters: usize,
    /// Items with two ratings or more, on which agreement rests.
    pub pairable_items: usize,
}

/// That one rater rated one item.
#[derive(PartialEq)]
pub struct RatedBy {
    item: usize,
    rater: usize,
}

impl From<&AnswerRow> for RatedBy {
    fn from(row: &AnswerRow) -> Self {
        Self { item: row.item(), rater: row.by() }
    }
}

impl RatingCounts {
    /// Counts ratings that are sorted by item and rater, and may repeat.
    pub fn new(data: &Data, ratings: impl Iterator<Item = RatedBy>) -> Self {
        let mut ratings: Vec<_> = ratings.collect();
        ratings.dedup();
        let mut raters = BTreeSet::new();
        raters.extend(ratings.iter().map(|rating| rating.rater));
        let items = || ratings.chunk_by(|x, y| x.item == y.item);
        Self {
            dialogues: ratings.chunk_by(|x, y| data.items[x.item].dialogue == data.items[y.item].dialogue).count(),
            items: items().count(),
            ratings: ratings.len(),
            raters: raters.len(),
            pairable_items: items().filter(|item| item.len() >= 2).count(),
        }
    }
}

impl<'a> QuestionPanel<'a> {
    /// Each question's panel, one after another, since a large study's would not all fit in memory.
    pub fn all(data: &'a Data, view: &'a View) -> impl Iterator<Item = Self> {
        (0..data.definition.questions.len()).filter_map(|index| Self::new(data, view, index))
    }

    /// The panel of the question at `index`; `None` for one that has no figures.
    pub fn new(data: &'a Data, view: &'a View, index: usize) -> Option<Self> {
        let question = &data.definition.questions[index];
        let method = kinds::method(question)?;
        let mut first_unit = Vec::with_capacity(data.items.len());
        let mut units = 0;
        for item in 0..data.items.len() {
            first_unit.push(units as u32);
            units += method.units(data.checklist(item));
        }
        let ratings = Ratings::new(method.categories().len(), []);
        let mut panel = Self {
            data,
            question,
            method,
            people: Vec::new(),
            ratings,
            judges: Vec::new(),
            sets: Vec::new(),
            view,
            index,
            first_unit,
        };
        panel.people = panel.votes_from(data.ratings.iter().filter(|row| view.has_rating(data, row)));
        panel.ratings = Ratings::new(panel.method.categories().len(), panel.coded());
        panel.judges = panel.judges_and_ensemble();
        if !question.kind.options().is_empty() {
            panel.sets = panel.sources().map(|source| (source.clone(), panel.gather_sets(&source))).collect();
        }
        Some(panel)
    }

    /// The people, and then the judges.
    pub fn sources(&self) -> impl Iterator<Item = AnswerSource> {
        [AnswerSource::Humans].into_iter().chain(self.judges.iter().map(Judge::source))
    }

    pub fn sets_of(&self, source: &AnswerSource) -> &[ChosenSet] {
        self.sets.iter().find(|(own, _)| own == source).map_or(&[], |(_, sets)| sets)
    }

    /// A source's options with the preference that came with them. A judge's orders stay apart.
    fn gather_sets(&self, source: &AnswerSource) -> Vec<ChosenSet> {
        let data = self.data;
        let deciding = data.definition.deciding_question();
        let set = |item: usize, rater, answer: &Answer, preference: Option<&Answer>| {
            let ids = answer.chosen()?;
            let options = self
                .question
                .kind
                .options()
                .iter()
                .rev()
                .fold(0, |bits, each| bits << 1 | u64::from(ids.contains(&each.id)));
            let cluster = data.dialogues[data.items[item].dialogue].cluster;
            Some(ChosenSet { cluster, item, rater, options, preference: preference.and_then(outcome) })
        };
        let of_row = |row: &AnswerRow| {
            set(row.item(), row.by(), data.answer(row, self.index)?, deciding.and_then(|index| data.answer(row, index)))
        };
        match (source, self.judge(source.name()).and_then(|judge| judge.number)) {
            (AnswerSource::Humans, _) => {
                data.ratings.iter().filter(|row| self.view.has_rating(data, row)).filter_map(of_row).collect()
            }
            (_, Some(number)) => self.verdicts_by(number).filter_map(of_row).collect(),
            (_, None) => {
                let deciding = deciding.and_then(|index| Self::new(data, self.view, index));
                let of_votes = |votes: &[Vote]| {
                    let item = votes[0].item();
                    let preference = deciding
                        .as_ref()
                        .and_then(|panel| panel.method.answer(on_item(panel.votes_of(source), item), &[]));
                    set(item, 0, &self.method.answer(votes, &[])?, preference.as_ref())
                };
                by_item(self.votes_of(source)).filter_map(of_votes).collect()
            }
        }
    }

    /// The judges who answered this question, and then the ensemble.
    fn judges_and_ensemble(&self) -> Vec<Judge<'a>> {
        let numbers = (0..self.data.judges.len()).into_par_iter();
        let mut judges: Vec<Judge> = numbers.map(|number| self.gather_judge(number)).collect();
        let mut members: Vec<Vote> =
            self.data.ensemble().into_iter().flat_map(|judge| judges[judge].votes.iter().copied()).collect();
        members.sort_by_key(|vote| vote.unit);
        let votes = by_unit(&members).filter_map(|unit| Some(unit[0].merged(self.method.ensemble(unit)?)));
        let undecided = by_unit(&members).filter(|unit| self.method.cancel_out(unit)).count();
        let undecided = (!self.method.terms().compares_sets()).then_some(undecided);
        judges.push(Judge { undecided, ..Judge::new(ENSEMBLE, votes.collect()) });
        judges.retain(|judge| judge.answers > 0);
        judges
    }

    fn gather_judge(&self, number: usize) -> Judge<'a> {
        let answers = || self.verdicts_by(number).filter_map(|row| self.data.answer(row, self.index));
        let mut in_each_order = self.votes_from(self.verdicts_by(number));
        in_each_order.sort_by_key(|vote| vote.unit);
        let votes = by_unit(&in_each_order).filter_map(|unit| self.method.across_orders(unit)).collect();
        Judge {
            number: Some(number),
            answers: answers().count(),
            unparsed: answers().filter(|answer| **answer == Answer::Unparsed).count(),
            ..Judge::new(&self.data.judges[number], votes)
        }
    }

    fn votes_from(&self, rows: impl Iterator<Item = &'a AnswerRow>) -> Vec<Vote> {
        let mut votes = Vec::new();
        for row in rows {
            let Some(answer) = self.data.answer(row, self.index) else { continue };
            let AnswerRow { item, by, shown_first, .. } = *row;
            let checklist = self.data.checklist(row.item());
            let cluster = self.data.dialogues[self.data.items[row.item()].dialogue].cluster as u32;
            votes.extend((0..self.method.units(checklist) as u32).filter_map(|part| {
                let unit = self.first_unit[row.item()] + part;
                let value = self.method.value(answer, part as usize, checklist)?;
                Some(Vote {
                    cluster,
                    item,
                    unit,
                    part,
                    by,
                    value,
                    strength: answer.strength(),
                    shown_first,
                    orders: None,
                })
            }));
        }
        votes
    }

    fn verdicts_by(&self, judge: usize) -> impl Iterator<Item = &'a AnswerRow> {
        self.data.verdicts.iter().filter(move |row| row.by() == judge && self.view.has_item(self.data, row.item()))
    }

    /// A judge's votes, each order apart. The ensemble has none.
    pub fn votes_in_each_order(&self, judge: &Judge) -> Vec<Vote> {
        judge.number.map(|number| self.votes_from(self.verdicts_by(number))).unwrap_or_default()
    }

    /// A judge's votes as `stats` takes them, indexed by unit.
    pub fn verdicts(&self, judge: &Judge) -> Vec<Option<CodedVerdict>> {
        let mut verdicts = vec![None; judge.votes.last().map_or(0, |vote| vote.unit as usize + 1)];
        for vote in &judge.votes {
            verdicts[vote.unit as usize] = Some(self.method.verdict(vote));
        }
        verdicts
    }

    pub fn matches(&self, judge: &Judge) -> Matches {
        Matches::with_judge(&self.ratings, &self.verdicts(judge))
    }

    /// The people's votes as `stats` takes them.
    pub fn coded(&self) -> impl Iterator<Item = CodedRating> {
        self.people.iter().filter_map(|vote| {
            let (category, part) = self.method.verdict(vote).votes().next()?;
            (part == 1.0).then(|| vote.rating(category))
        })
    }

    pub fn counts(&self) -> RatingCounts {
        RatingCounts::new(
            self.data,
            self.people.iter().map(|vote| RatedBy { item: vote.item(), rater: vote.by as usize }),
        )
    }

    pub fn judge(&self, name: &str) -> Option<&Judge<'a>> {
        self.judges.iter().find(|judge| judge.name == name)
    }

    /// Whose scores lead: the chosen source's, or the people's, or where no person answered, the ensemble's or a judge's.
    pub fn lead(&self) -> AnswerSource {
        if let Some(chosen) = self.view.source.as_ref().filter(|source| !self.votes_of(source).is_empty()) {
            return chosen.clone();
        }
        let judges = self.judges.iter().filter(|judge| self.people.is_empty() && !judge.votes.is_empty());
        judges.min_by_key(|judge| judge.source() != AnswerSource::Ensemble).map_or(AnswerSource::Humans, Judge::source)
    }

    pub fn votes_of(&self, source: &AnswerSource) -> &[Vote] {
        match source {
            AnswerSource::Humans => &self.people,
            AnswerSource::Ensemble | AnswerSource::Judge(_) => {
                self.judge(source.name()).map_or(&[], |judge| &judge.votes)
            }
        }
    }
}

impl<'a> Judge<'a> {
    pub fn source(&self) -> AnswerSource {
        AnswerSource::named(self.name)
    }

    fn new(name: &'a str, votes: Vec<Vote>) -> Self {
        Self { name, number: None, answers: by_item(&votes).count(), unparsed: 0, undecided: None, votes }
    }
}
