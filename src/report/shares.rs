//! How common something is among answers: overall, for each system, and for humans' replies beside models'.
//!
//! An answer on a single reply belongs to that reply's system. One on a pair belongs to the system that it preferred.

use serde::Serialize;

use super::data::Data;
use super::named::Named;
use crate::stats::{self, Bounds, Estimate, Figure, Reason, ReplyScore};
use crate::study::Side;

/// One answer, and how far it has what is counted. Functions take these sorted by item.
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub item: usize,
    pub rater: usize,
    pub preferred: Option<Side>,
    /// From 0 to 1.
    pub value: f64,
    pub weight: f64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Share {
    #[serde(flatten)]
    pub figure: Figure,
    /// The answers behind it, and how many of them have what is counted.
    pub answers: usize,
    pub count: f64,
}

/// For pairs, the votes between a human and a model, by who won. For single replies, the dialogues that have both kinds.
#[derive(Clone, Copy, Serialize)]
pub struct Sides {
    pub humans: Share,
    pub models: Share,
    pub difference: Figure,
}

impl Occurrence {
    fn system(&self, data: &Data) -> Option<usize> {
        let item = &data.items[self.item];
        let place = if item.b.is_some() { self.preferred?.index() } else { 0 };
        item.replies().nth(place).map(|reply| reply.system)
    }
}

/// The share of each of the groups `0..groups` that has an answer.
fn by_group(data: &Data, groups: usize, answers: &[(usize, Occurrence)]) -> Vec<Option<(Share, Estimate)>> {
    let scores = answers.iter().map(|&(group, Occurrence { item, rater, value, weight, .. })| ReplyScore {
        cluster: data.dialogues[data.items[item].dialogue].cluster,
        rater,
        system: group,
        value,
        weight,
    });
    let mut totals = vec![(0, 0.0); groups];
    for (group, answer) in answers {
        totals[*group].0 += 1;
        totals[*group].1 += answer.value;
    }
    let estimates = stats::system_means(groups, scores, Bounds::Rate).into_iter().zip(totals);
    let share = |(estimate, (answers, count)): (Option<Estimate>, _)| {
        estimate.map(|each| (Share { figure: each.figure(), answers, count }, each))
    };
    estimates.map(share).collect()
}

pub fn overall(data: &Data, answers: &[Occurrence]) -> Share {
    let none = Share { figure: Figure::undefined(Reason::NoData), answers: 0, count: 0.0 };
    by_group(data, 1, &Vec::from_iter(answers.iter().map(|&answer| (0, answer))))
        .remove(0)
        .map_or(none, |(share, _)| share)
}

pub fn by_system(data: &Data, answers: &[Occurrence]) -> Named<Share> {
    let grouped: Vec<_> = answers.iter().filter_map(|answer| Some((answer.system(data)?, *answer))).collect();
    let shares = by_group(data, data.systems.len(), &grouped).into_iter().zip(&data.systems);
    shares.filter_map(|(share, system)| Some((&system.name, share?.0))).collect()
}

/// `None` unless both sides have an answer.
pub fn by_side(data: &Data, answers: &[Occurrence]) -> Option<Sides> {
    let has_both = |answers: &[Occurrence]| {
        let systems = answers.iter().flat_map(|answer| data.items[answer.item].systems());
        [true, false].iter().all(|&kind| systems.clone().any(|system| data.systems[system].is_human == kind))
    };
    let meet = |x: &Occurrence, y: &Occurrence| match data.items[x.item].b {
        Some(_) => x.item == y.item,
        None => data.items[x.item].dialogue == data.items[y.item].dialogue,
    };
    let met = answers.chunk_by(meet).filter(|answers| has_both(answers)).flatten();
    let grouped: Vec<_> =
        met.filter_map(|answer| Some(((!data.systems[answer.system(data)?].is_human).into(), *answer))).collect();
    let [Some((humans, ours)), Some((models, theirs))] = &by_group(data, 2, &grouped)[..] else { return None };
    Some(Sides { humans: *humans, models: *models, difference: ours.less(theirs) })
}
