//! A dialogue from a row of a table, or of any JSON format but our own.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::datasets::DatasetFormat;
use super::guess::system_name;
use super::layout::MappedRow;
use super::roles::ColumnRole;
use super::table::Cell;
use super::{Context, conversation, json};
use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::{count, quoted};
use crate::import::records::{DialogueRecord, Entry, PairRecord, ReplyRecord};
use crate::study::{Criterion, ItemShape, Speaker, Turn};

/// HeartBench's "other" dimension, which has no score.
const VETO: &str = "其他";
const TAG_VALUES_COMPARED: usize = 1_000;

pub fn from_row(
    row: MappedRow<'_>,
    context: &Context,
    first_replies: &mut FirstReplies,
    warnings: &mut Problems,
) -> Result<Entry, Problem> {
    if row.raw.is_short {
        let why = "The row has fewer cells than the header. Put quotes around a cell that holds a line break, or \
                   remove the row.";
        return Err(row.place().problem("", why));
    }
    let mut record = texts(row, context, warnings)?;
    if row.layout.has(&ColumnRole::System) || row.layout.has(&ColumnRole::SystemA) {
        first_replies.tell_apart(row.place(), &mut record, warnings);
    }
    add_details(row, &mut record)?;
    let item_id = row.name(&ColumnRole::Item)?;
    record.pairs = stated_item(row, item_id, &record.replies, context.shape).map(|item| vec![item]);
    // An answers file would go by the id, so under one the order must hold.
    Ok(Entry { record, either_order: item_id.is_none() })
}

/// Adds the dialogue's source, licence, tags and checklist.
fn add_details(row: MappedRow<'_>, record: &mut DialogueRecord) -> Result<(), Problem> {
    let filled = |role: &ColumnRole| Ok(Some(row.word(role)?.to_owned()).filter(|text| !text.is_empty()));
    record.source = filled(&ColumnRole::Source)?;
    record.licence = filled(&ColumnRole::Licence)?;
    for (n, role) in row.layout.each() {
        match role {
            ColumnRole::Tag if !row.text(n)?.trim().is_empty() => {
                record.tags.insert(row.layout.columns[n].key.clone(), row.text(n)?.trim().to_owned());
            }
            ColumnRole::Checklist if !row.text(n)?.trim().is_empty() => record.checklist = checklist(row, n)?,
            _ => {}
        }
    }
    Ok(())
}

/// The item that the row states, by an id or by columns for two sides. Without one, the study makes the items.
fn stated_item(row: MappedRow<'_>, id: Option<&str>, replies: &[ReplyRecord], shape: ItemShape) -> Option<PairRecord> {
    let item = |a: &ReplyRecord, b: Option<&ReplyRecord>| PairRecord {
        id: id.map(String::from),
        a: a.name().to_owned(),
        b: b.map(|b| b.name().to_owned()),
        ..PairRecord::default()
    };
    match (shape, replies) {
        (ItemShape::Pair, [a, b]) if row.layout.has(&ColumnRole::ReplyA) || id.is_some() => Some(item(a, Some(b))),
        (ItemShape::Single, [only]) if id.is_some() => Some(item(only, None)),
        (ItemShape::Pair | ItemShape::Single, _) => None,
    }
}

/// The row's dialogue with its id, turns and replies, which is also how a row of answers names its item.
pub fn texts(row: MappedRow<'_>, context: &Context, warnings: &mut Problems) -> Result<DialogueRecord, Problem> {
    let conversation_column = row.layout.find(&ColumnRole::Conversation);
    let mut turns = match conversation_column {
        Some(column) => checked_turns(row, column, warnings)?,
        None => Vec::new(),
    };
    let mut replies = replies_in_columns(row, context, warnings)?;
    let has_reply_column =
        row.layout.each().any(|(_, role)| matches!(role, ColumnRole::Reply | ColumnRole::ReplyBy(_)));
    if let Some(a) = row.layout.find(&ColumnRole::ReplyA)
        && let Some(b) = row.layout.find(&ColumnRole::ReplyB)
    {
        replies.extend(replies_of_pair(row, [a, b], &mut turns, context, warnings)?);
    } else if !has_reply_column && let Some(column) = conversation_column {
        replies.extend(reply_from_last_turn(row, column, &mut turns, context, warnings)?);
    }
    let id = dialogue_id(row)?.unwrap_or_else(|| {
        let spoken = turns.iter().flat_map(|turn| [turn.role.as_str(), &turn.text]);
        format!("d-{}", digest(spoken))
    });
    Ok(DialogueRecord { id, turns, replies, ..DialogueRecord::default() })
}

/// The conversation's turns. There may be none only if the row gives the dialogue's id.
fn checked_turns(row: MappedRow<'_>, column: usize, warnings: &mut Problems) -> Result<Vec<Turn>, Problem> {
    let turns = conversation::turns(row, column)?;
    if turns.is_empty() && !row.layout.has(&ColumnRole::Dialogue) {
        return Err(row.problem(column, "This is empty. Give it at least the seeker's turn."));
    }
    if let [prompt] = &turns[..]
        && conversation::has_strange_speakers(&prompt.text)
    {
        let why = "This is read as one prompt. If it is a transcript, call its speakers `Seeker:` and `Supporter:`.";
        warnings.warn(row.problem(column, why));
    }
    Ok(turns)
}

/// The replies in the `reply` column, and in each system's own column.
fn replies_in_columns(
    row: MappedRow<'_>,
    context: &Context,
    warnings: &mut Problems,
) -> Result<Vec<ReplyRecord>, Problem> {
    let mut replies = Vec::new();
    for (n, role) in row.layout.each() {
        let (id, system) = match role {
            ColumnRole::Reply => {
                let id = row.name(&ColumnRole::ReplyId)?;
                let system = system_of_row(row, context)?.ok_or_else(|| no_system_named(row, n))?;
                (id, system)
            }
            ColumnRole::ReplyBy(system) => (None, system.as_str()),
            _ => continue,
        };
        match reply_text(row, n, warnings)? {
            Some(text) => replies.push(reply(id, system, text)),
            None => warnings.warn(row.problem(n, "This is null or absent, so the system has no reply here.")),
        }
    }
    Ok(replies)
}

/// The id that the row gives its dialogue. Each later turn of an Arena or MT-Bench question is a dialogue of its own.
pub fn dialogue_id(row: MappedRow<'_>) -> Result<Option<String>, Problem> {
    let Some(id) = row.name(&ColumnRole::Dialogue)? else { return Ok(None) };
    Ok(Some(match judged_turn(row) {
        Some(turn) if turn > 1 => format!("{id}-turn{turn}"),
        _ => id.to_owned(),
    }))
}

/// Which of the supporter's turns an Arena or FastChat row is about, counted from 1.
fn judged_turn(row: MappedRow<'_>) -> Option<usize> {
    if !matches!(row.layout.dataset, DatasetFormat::Arena | DatasetFormat::FastChat) {
        return None;
    }
    let column = row.layout.columns.iter().position(|column| column.key == "turn")?;
    row.cell(column).text().trim().trim_end_matches(".0").parse().ok().filter(|&turn| turn > 0)
}

fn digest<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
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
    fn tell_apart(&mut self, place: &Place, record: &mut DialogueRecord, warnings: &mut Problems) {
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

fn reply(id: Option<&str>, system: &str, text: String) -> ReplyRecord {
    ReplyRecord { id: id.map(String::from), system: system.to_owned(), text, ..ReplyRecord::default() }
}

/// The system that the row names, or else the one given for the whole file.
fn system_of_row<'a>(row: MappedRow<'a>, context: &'a Context) -> Result<Option<&'a str>, Problem> {
    let given = context.options.system.as_deref().or((row.layout.dataset == DatasetFormat::EsConv).then_some("human"));
    if given.is_some() && row.word(&ColumnRole::System)?.is_empty() { Ok(given) } else { row.name(&ColumnRole::System) }
}

fn no_system_named(row: MappedRow<'_>, column: usize) -> Problem {
    let why =
        "The file does not say who wrote this reply. Name the system (`--system NAME`), or map a column to `system`.";
    row.place().blocker(row.field(column), why)
}

fn reply_text(row: MappedRow<'_>, column: usize, warnings: &mut Problems) -> Result<Option<String>, Problem> {
    match row.cell(column) {
        Cell::Missing => return Ok(None),
        Cell::Nested(_) => return Err(row.problem(column, "This is a list or an object. Write the reply as one text.")),
        Cell::Literal(text) => warnings
            .warn(row.problem(column, format!("The reply is {}, without quotes. It is read as text.", quoted(text)))),
        Cell::Text(_) => {}
    }
    Ok(Some(row.prose(column)?.to_owned()))
}

/// Takes the supporter's last words off `turns` as the reply, if anything says whose they are.
fn reply_from_last_turn(
    row: MappedRow<'_>,
    column: usize,
    turns: &mut Vec<Turn>,
    context: &Context,
    warnings: &mut Problems,
) -> Result<Option<ReplyRecord>, Problem> {
    let turns_after = turns.iter().rev().take_while(|turn| turn.role == Speaker::Seeker).count();
    let Some(system) = system_of_row(row, context)? else {
        if turns_after == 0 && !turns.is_empty() {
            return Err(no_system_named(row, column));
        } else if turns_after < turns.len() && row.layout.dataset != DatasetFormat::HeartBench {
            let why = "Every turn is read as the conversation. To rate the supporter's last turn as a reply, name its \
                       system (`--system NAME`).";
            warnings.warn(row.problem(column, why));
        }
        return Ok(None);
    };
    let Some(text) = conversation::take_reply(turns) else { return Ok(None) };
    if turns.is_empty() {
        return Err(row.problem(column, "No seeker's turn comes before the reply. Add one, or remove the row."));
    }
    if turns_after > 0 && row.layout.dataset != DatasetFormat::EsConv {
        let why = format!(
            "The supporter's last turn is the reply, which leaves out {} after it.",
            count(turns_after, "turn")
        );
        warnings.warn(row.problem(column, why));
    }
    Ok(Some(reply(row.name(&ColumnRole::ReplyId)?, system, text)))
}

/// The replies of sides a and b. Each side's cell is a reply, or a whole conversation that ends in one.
fn replies_of_pair(
    row: MappedRow<'_>,
    columns: [usize; 2],
    turns: &mut Vec<Turn>,
    context: &Context,
    warnings: &mut Problems,
) -> Result<Vec<ReplyRecord>, Problem> {
    let mut replies = Vec::new();
    for (n, system) in columns.into_iter().zip([ColumnRole::SystemA, ColumnRole::SystemB]) {
        let text = if row.layout.dataset == DatasetFormat::Arena || matches!(row.cell(n), Cell::Nested(_)) {
            reply_ending_conversation(row, n, turns)?
        } else {
            reply_text(row, n, warnings)?
        };
        let text = text.ok_or_else(|| row.problem(n, "This side has no reply. Add it, or remove the row."))?;
        let named = row.name(&system)?.map(String::from).or_else(|| context.options.system.clone());
        let system = named.unwrap_or_else(|| system_name(&row.layout.columns[n], context));
        replies.push(reply(None, &system, text));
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

/// The reply that ends one side's conversation. What comes before it fills `turns`, or must be the same as them.
fn reply_ending_conversation(
    row: MappedRow<'_>,
    column: usize,
    turns: &mut Vec<Turn>,
) -> Result<Option<String>, Problem> {
    let mut history = conversation::turns(row, column)?;
    let mut supporter_turns = history.iter().enumerate().filter(|(_, turn)| turn.role == Speaker::Supporter);
    if let Some((last, _)) = judged_turn(row).and_then(|turn| supporter_turns.nth(turn - 1)) {
        history.truncate(last + 1);
    }
    let text = conversation::take_reply(&mut history);
    if turns.is_empty() {
        *turns = history;
    } else if *turns != history {
        let why = "The two sides' histories differ, so their replies do not answer the same conversation. \
                   Remove the row, or import the good rows alone.";
        return Err(row.problem(column, why));
    }
    Ok(text)
}

/// A line of a HeartBench rubric.
#[derive(Deserialize)]
struct Rubric {
    dimension: String,
    score: Option<f64>,
    content: String,
}

fn checklist(row: MappedRow<'_>, column: usize) -> Result<Vec<Criterion>, Problem> {
    let place = row.place();
    let field = row.field(column);
    let value = json::parse(place, field, row.text(column)?)?;
    if value[0].get("dimension").is_none() {
        return json::shaped(place, field, value);
    }
    let criterion = |(n, line): (usize, Rubric)| {
        let veto = line.dimension == VETO;
        Criterion {
            id: format!("c{}", n + 1),
            text: line.content,
            capability: (!veto).then_some(line.dimension),
            weight: line.score.filter(|_| !veto),
            veto,
        }
    };
    Ok(json::shaped::<Vec<Rubric>>(place, field, value)?.into_iter().enumerate().map(criterion).collect())
}

/// Notices `Regular` beside `regular`, which the report would count as two groups.
#[derive(Default)]
pub struct TagSpellings {
    /// Each value as it was first spelled, or `None` once the user has been warned of it.
    first: HashMap<TagValue, Option<String>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct TagValue {
    tag: String,
    /// The value in lower case, with no full stop at its end.
    folded: String,
}

impl TagSpellings {
    pub fn compare(&mut self, place: &Place, record: &DialogueRecord, warnings: &mut Problems) {
        for (tag, value) in &record.tags {
            let key = TagValue { tag: tag.clone(), folded: value.trim_end_matches('.').to_lowercase() };
            if self.first.len() < TAG_VALUES_COMPARED {
                self.first.entry(key.clone()).or_insert_with(|| Some(value.clone()));
            }
            if let Some(first) = self.first.get_mut(&key).and_then(|first| first.take_if(|first| first != value)) {
                let why = format!(
                    "{} and {} count as two values. Spell them alike if they are one.",
                    quoted(&first),
                    quoted(value)
                );
                warnings.warn(place.problem(tag, why));
            }
        }
    }
}
