//! The people behind the human replies: how many they are, how far they differ, and what their marked replies change.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::data::{Data, Item, Reply};
use super::panel::{QuestionPanel, Vote, by_item, in_dialogue};
use super::scores::HumanVsModel;
use super::selection::View;
use crate::db::ids::ReplyId;

/// Fewer writers than this do not stand for people at large, and nor do any of whom one wrote most of the replies.
const FEW: usize = 5;

/// Who wrote the replies whose writer is known.
#[derive(Default)]
pub struct Authors {
    /// Each writer's pseudonym. An imported one has none.
    pub pseudonyms: Vec<Option<String>>,
    pub of_reply: HashMap<ReplyId, Authorship>,
}

#[derive(Clone, Copy)]
pub struct Authorship {
    /// From 0, in the order of their first replies by name.
    pub writer: Option<usize>,
    pub marked: bool,
}

/// Of the human replies in live items.
#[derive(Serialize)]
pub struct WriterCounts {
    pub writers: usize,
    pub replies: usize,
    pub with_writer: usize,
    /// Those from a writing study.
    pub collected: usize,
    pub marked: usize,
    pub most_by_one: usize,
}

/// Humans against models on one question, by its lead source.
#[derive(Serialize)]
pub struct WriterScores {
    pub each: Vec<WriterScore>,
    /// Null if no reply is marked, or all are.
    pub without_marked: Option<HumanVsModel>,
}

#[derive(Serialize)]
pub struct WriterScore {
    /// From 1. It stands for the pseudonym in whatever leaves the installation.
    pub writer: usize,
    #[serde(skip)]
    pub pseudonym: Option<String>,
    #[serde(flatten)]
    pub versus: HumanVsModel,
}

fn human_replies<'a>(data: &'a Data, item: &'a Item) -> impl Iterator<Item = &'a Reply> {
    item.replies().filter(|reply| data.systems[reply.system].is_human)
}

fn writer_of(data: &Data, reply: &Reply) -> Option<usize> {
    data.authors.of_reply.get(&reply.id)?.writer
}

fn is_marked(data: &Data, reply: &Reply) -> bool {
    data.authors.of_reply.get(&reply.id).is_some_and(|authorship| authorship.marked)
}

impl WriterCounts {
    /// `None` if no human reply has a known writer or a mark.
    pub fn new(data: &Data, view: &View) -> Option<Self> {
        if data.authors.of_reply.is_empty() {
            return None;
        }
        let live = data.items.iter().enumerate().filter(|(n, item)| !item.retired && view.has_item(data, *n));
        let replies: HashMap<ReplyId, &Reply> =
            live.flat_map(|(_, item)| human_replies(data, item)).map(|reply| (reply.id, reply)).collect();
        let mut by_writer = BTreeMap::<usize, usize>::new();
        for writer in replies.values().filter_map(|reply| writer_of(data, reply)) {
            *by_writer.entry(writer).or_default() += 1;
        }
        let counts = Self {
            writers: by_writer.len(),
            replies: replies.len(),
            with_writer: by_writer.values().sum(),
            collected: by_writer
                .iter()
                .filter(|(n, _)| data.authors.pseudonyms[**n].is_some())
                .map(|(_, own)| own)
                .sum(),
            marked: replies.values().filter(|reply| is_marked(data, reply)).count(),
            most_by_one: by_writer.values().copied().max().unwrap_or(0),
        };
        (counts.writers + counts.marked > 0).then_some(counts)
    }

    pub fn are_few(&self) -> bool {
        (1..FEW).contains(&self.writers) || 2 * self.most_by_one > self.with_writer
    }
}

impl WriterScores {
    pub fn new(panel: &QuestionPanel, votes: &[Vote]) -> Option<Self> {
        let data = panel.data;
        if data.authors.of_reply.is_empty() {
            return None;
        }
        let humans_in = |vote: &Vote| human_replies(data, &data.items[vote.item()]);
        let versus =
            |votes: Vec<Vote>| Some(HumanVsModel { estimate: None, ..panel.method.human_vs_model(data, &votes)? });
        let mut dialogues = BTreeMap::<usize, BTreeSet<usize>>::new();
        for item in by_item(votes) {
            for writer in humans_in(&item[0]).filter_map(|reply| writer_of(data, reply)) {
                dialogues.entry(writer).or_default().insert(item[0].dialogue(data));
            }
        }
        let score = |(writer, dialogues): (usize, BTreeSet<usize>)| {
            let theirs = dialogues.into_iter().flat_map(|dialogue| in_dialogue(data, votes, dialogue));
            let own = theirs.filter(|vote| humans_in(vote).all(|reply| writer_of(data, reply) == Some(writer)));
            let pseudonym = data.authors.pseudonyms[writer].clone();
            Some(WriterScore { writer: writer + 1, pseudonym, versus: versus(own.copied().collect())? })
        };
        let unmarked: Vec<Vote> =
            votes.iter().filter(|vote| !humans_in(vote).any(|reply| is_marked(data, reply))).copied().collect();
        Some(Self {
            each: dialogues.into_iter().filter_map(score).collect(),
            without_marked: if unmarked.len() < votes.len() { versus(unmarked) } else { None },
        })
    }
}
