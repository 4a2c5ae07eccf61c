//! The replies in a row's columns.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use sha2::{Digest, Sha256};

use super::Context;
use super::cut::Uncut;
use super::datasets::DatasetFormat;
use super::guess::system_name;
use super::layout::MappedRow;
use super::roles::ColumnRole;
use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::quoted;
use crate::import::people::is_plainly_human;
use crate::import::records::{DialogueRecord, ReplyRecord};
use crate::study::Continuation;

/// Gives one row's replies their systems and ids.
pub struct Replies<'a> {
    pub row: MappedRow<'a>,
    pub context: &'a Context,
    /// What each of the row's [`columns`] holds.
    pub cells: HashMap<usize, Continuation>,
    pub warnings: &'a mut Problems,
}

/// The row's columns of replies. Where a system has several, not every row need fill them all.
pub fn columns(row: MappedRow<'_>) -> Vec<usize> {
    let is_left_empty = |column: usize, role: &ColumnRole| {
        matches!(role, ColumnRole::ReplyBy(_))
            && (has_several(row, role) || row.layout.dataset == DatasetFormat::Heart)
            && row.cell(column).text().trim().is_empty()
    };
    row.layout.each().filter(|(n, role)| role.is_reply() && !is_left_empty(*n, role)).map(|(n, _)| n).collect()
}

fn has_several(row: MappedRow<'_>, role: &ColumnRole) -> bool {
    row.layout.each().filter(|(_, same)| *same == role).nth(1).is_some()
}

impl Replies<'_> {
    pub fn read(mut self) -> Result<Vec<ReplyRecord>, Problem> {
        let layout = self.row.layout;
        let mut replies = Vec::new();
        for n in columns(self.row) {
            match &layout.roles[n] {
                Some(ColumnRole::Reply) => replies.extend(self.of_the_rows_system(n)?),
                Some(role @ ColumnRole::ReplyBy(system)) => {
                    let id = has_several(self.row, role).then(|| layout.columns[n].key.as_str());
                    replies.extend(self.text_or_warning(n).map(|text| author(id, system).saying(text)));
                }
                _ => {}
            }
        }
        if let Some((a, b)) = layout.find(&ColumnRole::ReplyA).zip(layout.find(&ColumnRole::ReplyB)) {
            replies.extend(self.pair([a, b])?);
        }
        self.name_writer(&mut replies)?;
        Ok(replies)
    }

    /// Gives the row's writer to its only reply, or else to the only one that is plainly a person's.
    fn name_writer(&mut self, replies: &mut [ReplyRecord]) -> Result<(), Problem> {
        let writer = self.row.word(&ColumnRole::Writer)?;
        let Some(column) = self.row.layout.find(&ColumnRole::Writer).filter(|_| !writer.is_empty()) else {
            return Ok(());
        };
        let is_alone = replies.len() == 1;
        let mut own = replies.iter_mut().filter(|reply| is_alone || is_plainly_human(&reply.system));
        if let (Some(reply), None) = (own.next(), own.next()) {
            reply.writer = Some(writer.to_owned());
        } else {
            let why = "It is not plain which reply this person wrote, so no writer is stored. Give each reply a row of its own.";
            self.warnings.warn(self.row.problem(column, why));
        }
        Ok(())
    }

    fn of_the_rows_system(&mut self, column: usize) -> Result<Option<ReplyRecord>, Problem> {
        let Some(text) = self.text_or_warning(column) else { return Ok(None) };
        let uncut = Uncut { place: self.row.place(), field: self.row.field(column), supporter: None };
        let author = supporter(self.row, self.context)?.ok_or_else(|| uncut.no_system_named())?;
        Ok(Some(author.saying(text)))
    }

    fn text_or_warning(&mut self, column: usize) -> Option<Continuation> {
        let text = self.cells.remove(&column);
        if text.is_none() {
            self.warnings.warn(self.row.problem(column, "This is null or absent, so the system has no reply here."));
        }
        text
    }

    /// The replies of sides a and b.
    fn pair(&mut self, columns: [usize; 2]) -> Result<Vec<ReplyRecord>, Problem> {
        let row = self.row;
        let mut replies = Vec::new();
        for (n, system) in columns.into_iter().zip([ColumnRole::SystemA, ColumnRole::SystemB]) {
            let text = self
                .cells
                .remove(&n)
                .ok_or_else(|| row.problem(n, "This side has no reply. Add it, or remove the row."))?;
            let named = row.name(&system)?.map(String::from).or_else(|| self.context.options.system.clone());
            replies
                .push(ReplyRecord::by(&named.unwrap_or_else(|| system_name(row.field(n), self.context))).saying(text));
        }
        // With no system to tell them apart, a dialogue's replies go by their words.
        let same_system = replies[0].system == replies[1].system;
        if !row.layout.has(&ColumnRole::SystemA) || same_system {
            let are_twins = same_system && replies[0].texts().eq(replies[1].texts());
            let suffix = if are_twins { "-2" } else { "" };
            replies[0].id = Some(id_by_words(&replies[0]));
            replies[1].id = Some(id_by_words(&replies[1]) + suffix);
        }
        Ok(replies)
    }
}

/// The id and the system of the row's own reply: those that the row names, or the system given for the whole file.
pub fn supporter(row: MappedRow<'_>, context: &Context) -> Result<Option<ReplyRecord>, Problem> {
    let given = context.options.system.as_deref().or((row.layout.dataset == DatasetFormat::EsConv).then_some("human"));
    let system = if given.is_some() && row.word(&ColumnRole::System)?.is_empty() {
        given
    } else {
        row.name(&ColumnRole::System)?
    };
    let id = row.name(&ColumnRole::ReplyId)?;
    Ok(system.map(|system| author(id, system)))
}

fn author(id: Option<&str>, system: &str) -> ReplyRecord {
    ReplyRecord { id: id.map(String::from), ..ReplyRecord::by(system) }
}

pub fn digest<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let hash = texts.into_iter().fold(Sha256::new(), |hash, text| hash.chain_update(text).chain_update([0]));
    hex::encode(&hash.finalize()[..8])
}

fn id_by_words(reply: &ReplyRecord) -> String {
    format!("{}-{}", reply.system, &digest(reply.texts().map(String::as_str))[..8])
}

/// A hash of the first reply that each system has to each dialogue in a file.
#[derive(Default)]
pub struct FirstReplies {
    hasher: RandomState,
    first: HashMap<u64, u64>,
}

impl FirstReplies {
    /// Gives a system's further replies, such as those of several people called `human`, ids made from their words.
    pub fn tell_apart(&mut self, place: &Place, record: &mut DialogueRecord, warnings: &mut Problems) {
        for reply in record.replies.iter_mut().filter(|reply| reply.id.is_none()) {
            let text = self.hasher.hash_one(Vec::from_iter(reply.texts()));
            let dialogue_and_system = self.hasher.hash_one((&record.id, &reply.system));
            let first_text = *self.first.entry(dialogue_and_system).or_insert(text);
            if first_text != text {
                reply.id = Some(id_by_words(reply));
                let why =
                    format!("{} has another reply to this dialogue already. Both are kept.", quoted(&reply.system));
                warnings.warn(place.problem("", why));
            }
        }
    }
}
