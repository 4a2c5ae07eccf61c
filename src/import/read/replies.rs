//! The replies in a row's columns.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use sha2::{Digest, Sha256};

use super::cut::Uncut;
use super::datasets::DatasetFormat;
use super::guess::system_name;
use super::layout::MappedRow;
use super::roles::ColumnRole;
use super::table::{Cell, HOLDS_NUL};
use super::{Context, conversation, structure};
use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::{count, quoted};
use crate::import::people::is_plainly_human;
use crate::import::records::{DialogueRecord, ReplyRecord};
use crate::study::Turn;
use crate::study::cuts::{self, Cut};

/// Reads one row's replies.
pub struct Replies<'a> {
    pub row: MappedRow<'a>,
    pub context: &'a Context,
    /// The row's conversation. A reply that comes with its own fills this, or must agree with it.
    pub turns: &'a mut Vec<Turn>,
    pub warnings: &'a mut Problems,
}

impl Replies<'_> {
    pub fn read(mut self) -> Result<Vec<ReplyRecord>, Problem> {
        let layout = self.row.layout;
        let mut replies = Vec::new();
        for (n, role) in layout.each() {
            match role {
                ColumnRole::Reply => replies.extend(self.of_the_rows_system(n)?),
                ColumnRole::ReplyBy(system) => replies.extend(self.of_the_columns_system(n, role, system)?),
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
        let Some(text) = self.text_or_warning(column)? else { return Ok(None) };
        let uncut = Uncut { place: self.row.place(), field: self.row.field(column), supporter: None };
        let author = supporter(self.row, self.context)?.ok_or_else(|| uncut.no_system_named())?;
        Ok(Some(ReplyRecord { text, ..author }))
    }

    /// Where a system has several columns, each gives its reply an id, and not every row need fill them all.
    fn of_the_columns_system(
        &mut self,
        column: usize,
        role: &ColumnRole,
        system: &str,
    ) -> Result<Option<ReplyRecord>, Problem> {
        let layout = self.row.layout;
        let has_several = layout.each().any(|(other, same)| same == role && other != column);
        let may_be_empty = has_several || layout.dataset == DatasetFormat::Heart;
        if may_be_empty && self.row.cell(column).text().trim().is_empty() {
            return Ok(None);
        }
        let id = has_several.then(|| layout.columns[column].key.as_str());
        Ok(self.text_or_warning(column)?.map(|text| reply(id, system, text)))
    }

    fn text_or_warning(&mut self, column: usize) -> Result<Option<String>, Problem> {
        let text = self.text(column)?;
        if text.is_none() {
            self.warnings.warn(self.row.problem(column, "This is null or absent, so the system has no reply here."));
        }
        Ok(text)
    }

    /// The replies of sides a and b.
    fn pair(&mut self, columns: [usize; 2]) -> Result<Vec<ReplyRecord>, Problem> {
        let row = self.row;
        let mut replies = Vec::new();
        for (n, system) in columns.into_iter().zip([ColumnRole::SystemA, ColumnRole::SystemB]) {
            let text =
                self.text(n)?.ok_or_else(|| row.problem(n, "This side has no reply. Add it, or remove the row."))?;
            let named = row.name(&system)?.map(String::from).or_else(|| self.context.options.system.clone());
            replies.push(reply(None, &named.unwrap_or_else(|| system_name(row.field(n), self.context)), text));
        }
        // With no system to tell them apart, a dialogue's replies go by their words.
        let same_system = replies[0].system == replies[1].system;
        if !row.layout.has(&ColumnRole::SystemA) || same_system {
            let are_twins = same_system && replies[0].text == replies[1].text;
            let suffix = if are_twins { "-2" } else { "" };
            replies[0].id = Some(id_by_words(&replies[0]));
            replies[1].id = Some(id_by_words(&replies[1]) + suffix);
        }
        Ok(replies)
    }

    /// The reply in a cell: a text, perhaps wrapped in a list or an object, or the end of a conversation.
    fn text(&mut self, column: usize) -> Result<Option<String>, Problem> {
        let row = self.row;
        let cell = row.cell(column);
        if *cell != Cell::Missing && (row.layout.replies_hold_conversation || cell.holds_messages()) {
            return self.end_of_conversation(column).map(Some);
        }
        row.prose(column)?;
        match cell.unwrapped() {
            Cell::Missing => Ok(None),
            Cell::Text(text) if text.contains('\0') => Err(row.problem(column, HOLDS_NUL)),
            Cell::Text(text) => {
                if text.starts_with("{\"") && structure::as_json(&text).is_some() {
                    self.warnings.warn(row.problem(column, "The reply is JSON. Raters will see it as it is written."));
                }
                Ok(Some(text))
            }
            Cell::Literal(text) if matches!(cell, Cell::Literal(_)) => {
                let why = format!("The reply is {}, without quotes. It is read as text.", quoted(&text));
                self.warnings.warn(row.problem(column, why));
                Ok(Some(text))
            }
            Cell::Literal(_) | Cell::Nested(_) => Err(row.problem(column, not_one_text(cell, row.field(column)))),
        }
    }

    /// The reply that ends the conversation in a cell.
    fn end_of_conversation(&mut self, column: usize) -> Result<String, Problem> {
        let row = self.row;
        let messages = conversation::turns(row, column, false, self.warnings)?;
        let answered = cuts::places(&messages).into_iter().filter(|&place| place < messages.len());
        let place =
            judged_turn(row).and_then(|turn| answered.into_iter().nth(turn - 1)).or(cuts::last_answer(&messages));
        let no_reply = || row.problem(column, "This side has no reply. Add it, or remove the row.");
        let Cut { turns: history, reply, .. } = Cut::at(messages, place.ok_or_else(no_reply)?, true);
        // A column beside whole conversations may hold just one of their messages, as a title.
        let is_part = |turns: &[Turn]| matches!(turns, [prompt] if history.contains(prompt));
        if self.turns.is_empty() || (row.layout.has(&ColumnRole::Conversation) && is_part(self.turns)) {
            *self.turns = history;
        } else if *self.turns != history && !history.is_empty() {
            let why = "The two sides' histories differ, so their replies do not answer the same conversation. \
                       Remove the row, or import the good rows alone.";
            return Err(row.problem(column, why));
        }
        reply.ok_or_else(no_reply)
    }
}

fn not_one_text(cell: &Cell, field: &str) -> String {
    match cell.elements().unwrap_or_default()[..] {
        ref texts @ [Cell::Text(_), _, ..] => format!(
            "This is a list of {}, and a reply is one turn. Leave one in it, or import the good rows alone.",
            count(texts.len(), "text")
        ),
        _ => format!(
            "This is a list or an object. Write the reply as one text, or say which key holds it \
             (`--map '{field}.KEY=reply'`)."
        ),
    }
}

/// Which of the supporter's turns the row is about, counted from 1.
pub fn judged_turn(row: MappedRow<'_>) -> Option<usize> {
    row.word(&ColumnRole::Turn).ok()?.trim_end_matches(".0").parse().ok().filter(|&turn| turn > 0)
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
    Ok(system.map(|system| reply(id, system, String::new())))
}

fn reply(id: Option<&str>, system: &str, text: String) -> ReplyRecord {
    ReplyRecord { id: id.map(String::from), system: system.to_owned(), text, ..ReplyRecord::default() }
}

pub fn digest<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let hash = texts.into_iter().fold(Sha256::new(), |hash, text| hash.chain_update(text).chain_update([0]));
    hex::encode(&hash.finalize()[..8])
}

fn id_by_words(reply: &ReplyRecord) -> String {
    format!("{}-{}", reply.system, &digest([reply.text.as_str()])[..8])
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
            let text = self.hasher.hash_one(&reply.text);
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
