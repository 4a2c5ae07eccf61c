//! A dialogue from a row of a table, or of any JSON format but our own.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::guess::{Shape, system_name};
use super::layout::Mapped;
use super::roles::Role;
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
    row: Mapped<'_>,
    context: &Context,
    written: &mut Written,
    warnings: &mut Problems,
) -> Result<Entry, Problem> {
    if row.row.short {
        let why = "The row has fewer cells than the header. Put quotes around a cell that holds a line break, or \
                   remove the row.";
        return Err(row.row.place.problem("", why));
    }
    let mut record = texts(row, context, warnings)?;
    if row.layout.has(&Role::System) || row.layout.has(&Role::SystemA) {
        written.tell_apart(&row.row.place, &mut record, warnings);
    }
    let filled = |role: &Role| Ok(Some(row.word(role)?.to_owned()).filter(|text| !text.is_empty()));
    record.source = filled(&Role::Source)?;
    record.licence = filled(&Role::Licence)?;
    for (n, role) in row.layout.each() {
        match role {
            Role::Tag if !row.text(n)?.trim().is_empty() => {
                record.tags.insert(row.layout.columns[n].key.clone(), row.text(n)?.trim().to_owned());
            }
            Role::Checklist if !row.text(n)?.trim().is_empty() => record.checklist = checklist(row, n)?,
            _ => {}
        }
    }
    let id = row.name(&Role::Item)?.map(String::from);
    // An answers file would go by the id, so under one the order must hold.
    let either_order = id.is_none();
    let pair = |a: &ReplyRecord, b: Option<&ReplyRecord>| {
        let b = b.map(|b| b.name().to_owned());
        vec![PairRecord { id: id.clone(), a: a.name().to_owned(), b, ..PairRecord::default() }]
    };
    record.pairs = match (context.shape, &record.replies[..]) {
        (ItemShape::Pair, [a, b]) if row.layout.has(&Role::ReplyA) || id.is_some() => Some(pair(a, Some(b))),
        (ItemShape::Single, [only]) if id.is_some() => Some(pair(only, None)),
        (ItemShape::Pair | ItemShape::Single, _) => None,
    };
    Ok(Entry { record, either_order })
}

/// The row's dialogue with its id, turns and replies, which is also how a row of answers names its item.
pub fn texts(row: Mapped<'_>, context: &Context, warnings: &mut Problems) -> Result<DialogueRecord, Problem> {
    let column = row.layout.find(&Role::Conversation);
    let mut turns = column.map(|n| conversation::turns(row, n)).transpose()?.unwrap_or_default();
    if let Some(n) = column.filter(|_| turns.is_empty() && !row.layout.has(&Role::Dialogue)) {
        return Err(row.problem(n, "This is empty. Give it at least the seeker's turn."));
    }
    if let (Some(n), [prompt]) = (column, &turns[..])
        && conversation::has_strange_speakers(&prompt.text)
    {
        let why = "This is read as one prompt. If it is a transcript, call its speakers `Seeker:` and `Supporter:`.";
        warnings.warn(row.problem(n, why));
    }
    let mut replies = Vec::new();
    let mut in_columns = false;
    for (n, role) in row.layout.each() {
        let (id, system) = match role {
            Role::Reply => (row.name(&Role::ReplyId)?, system(row, context)?.ok_or_else(|| whose(row, n))?),
            Role::ReplyBy(system) => (None, system.as_str()),
            _ => continue,
        };
        in_columns = true;
        match reply_text(row, n, warnings)? {
            Some(text) => replies.push(reply(id, system, text)),
            None => warnings.warn(row.problem(n, "This is null or absent, so the system has no reply here.")),
        }
    }
    if let Some((a, b)) = row.layout.find(&Role::ReplyA).zip(row.layout.find(&Role::ReplyB)) {
        replies.extend(pair(row, [a, b], &mut turns, context, warnings)?);
    } else if let Some(n) = column.filter(|_| !in_columns) {
        replies.extend(last_turn(row, n, &mut turns, context, warnings)?);
    }
    let id = dialogue_id(row)?.unwrap_or_else(|| {
        let spoken = turns.iter().flat_map(|turn| [turn.role.as_str(), &turn.text]);
        format!("d-{}", digest(spoken))
    });
    Ok(DialogueRecord { id, turns, replies, ..DialogueRecord::default() })
}

/// Each later turn of an Arena or MT-Bench question is a dialogue of its own.
pub fn dialogue_id(row: Mapped<'_>) -> Result<Option<String>, Problem> {
    let id = row.name(&Role::Dialogue)?;
    Ok(id.map(|id| {
        judged_turn(row).filter(|&turn| turn > 1).map_or_else(|| id.into(), |turn| format!("{id}-turn{turn}"))
    }))
}

fn judged_turn(row: Mapped<'_>) -> Option<usize> {
    let column = row.layout.columns.iter().position(|column| column.key == "turn");
    let column = column.filter(|_| matches!(row.layout.shape, Shape::Arena | Shape::FastChat))?;
    row.row.cell(column).text().trim().trim_end_matches(".0").parse().ok().filter(|&turn| turn > 0)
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
pub struct Written {
    hasher: RandomState,
    first: HashMap<u64, u64>,
}

impl Written {
    /// A system's further replies, such as those of several people called `human`, go by their words.
    fn tell_apart(&mut self, place: &Place, record: &mut DialogueRecord, warnings: &mut Problems) {
        for reply in record.replies.iter_mut().filter(|reply| reply.id.is_none()) {
            let text = self.hasher.hash_one(&reply.text);
            if *self.first.entry(self.hasher.hash_one((&record.id, &reply.system))).or_insert(text) != text {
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

fn system<'a>(row: Mapped<'a>, context: &'a Context) -> Result<Option<&'a str>, Problem> {
    let given = context.options.system.as_deref().or((row.layout.shape == Shape::EsConv).then_some("human"));
    if given.is_some() && row.word(&Role::System)?.is_empty() { Ok(given) } else { row.name(&Role::System) }
}

fn whose(row: Mapped<'_>, column: usize) -> Problem {
    let why =
        "The file does not say who wrote this reply. Name the system (`--system NAME`), or map a column to `system`.";
    row.row.place.blocker(row.field(column), why)
}

fn reply_text(row: Mapped<'_>, column: usize, warnings: &mut Problems) -> Result<Option<String>, Problem> {
    match row.row.cell(column) {
        Cell::Missing => return Ok(None),
        Cell::Nested(_) => return Err(row.problem(column, "This is a list or an object. Write the reply as one text.")),
        Cell::Literal(text) => warnings
            .warn(row.problem(column, format!("The reply is {}, without quotes. It is read as text.", quoted(text)))),
        Cell::Text(_) => {}
    }
    Ok(Some(row.prose(column)?.to_owned()))
}

/// With no column for replies, the supporter's last words are the reply if anything says whose they are.
fn last_turn(
    row: Mapped<'_>,
    column: usize,
    turns: &mut Vec<Turn>,
    context: &Context,
    warnings: &mut Problems,
) -> Result<Option<ReplyRecord>, Problem> {
    let after = turns.iter().rev().take_while(|turn| turn.role == Speaker::Seeker).count();
    let Some(system) = system(row, context)? else {
        if after == 0 && !turns.is_empty() {
            return Err(whose(row, column));
        } else if after < turns.len() && row.layout.shape != Shape::HeartBench {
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
    if after > 0 && row.layout.shape != Shape::EsConv {
        let why =
            format!("The supporter's last turn is the reply, which leaves out {} after it.", count(after, "turn"));
        warnings.warn(row.problem(column, why));
    }
    Ok(Some(reply(row.name(&Role::ReplyId)?, system, text)))
}

/// Each side is a reply, or a whole conversation that ends in one.
fn pair(
    row: Mapped<'_>,
    columns: [usize; 2],
    turns: &mut Vec<Turn>,
    context: &Context,
    warnings: &mut Problems,
) -> Result<Vec<ReplyRecord>, Problem> {
    let mut replies = Vec::new();
    for (n, system) in columns.into_iter().zip([Role::SystemA, Role::SystemB]) {
        let text = if row.layout.shape == Shape::Arena || matches!(row.row.cell(n), Cell::Nested(_)) {
            let mut history = conversation::turns(row, n)?;
            let replied = history.iter().enumerate().filter(|(_, turn)| turn.role == Speaker::Supporter);
            if let Some((last, _)) = judged_turn(row).and_then(|turn| replied.clone().nth(turn - 1)) {
                history.truncate(last + 1);
            }
            let text = conversation::take_reply(&mut history);
            if turns.is_empty() {
                *turns = history;
            } else if *turns != history {
                let why = "The two sides' histories differ, so their replies do not answer the same conversation. \
                           Remove the row, or import the good rows alone.";
                return Err(row.problem(n, why));
            }
            text
        } else {
            reply_text(row, n, warnings)?
        };
        let text = text.ok_or_else(|| row.problem(n, "This side has no reply. Add it, or remove the row."))?;
        let named = row.name(&system)?.map(String::from).or_else(|| context.options.system.clone());
        replies.push(reply(None, &named.unwrap_or_else(|| system_name(&row.layout.columns[n], context)), text));
    }
    // With no system to tell them apart, a dialogue's replies go by their words.
    if !row.layout.has(&Role::SystemA) || replies[0].system == replies[1].system {
        let twins = replies[0].system == replies[1].system && replies[0].text == replies[1].text;
        for (n, reply) in replies.iter_mut().enumerate() {
            let second = if twins && n == 1 { "-2" } else { "" };
            reply.id = Some(id_by_words(reply) + second);
        }
    }
    Ok(replies)
}

#[derive(Deserialize)]
struct Rubric {
    dimension: String,
    score: Option<f64>,
    content: String,
}

fn checklist(row: Mapped<'_>, column: usize) -> Result<Vec<Criterion>, Problem> {
    let place = &row.row.place;
    let field = row.field(column);
    let value = json::parse(place, field, row.text(column)?)?;
    if value[0].get("dimension").is_none() {
        return json::shaped(place, field, value);
    }
    let criterion = |(n, line): (usize, Rubric)| {
        let veto = line.dimension == VETO;
        let (capability, weight) = if veto { (None, None) } else { (Some(line.dimension), line.score) };
        Criterion { id: format!("c{}", n + 1), text: line.content, capability, weight, veto }
    };
    Ok(json::shaped::<Vec<Rubric>>(place, field, value)?.into_iter().enumerate().map(criterion).collect())
}

/// Notices `Regular` beside `regular`, which the report would count as two groups.
#[derive(Default)]
pub struct TagSpellings(HashMap<(String, String), Option<String>>);

impl TagSpellings {
    pub fn compare(&mut self, place: &Place, record: &DialogueRecord, warnings: &mut Problems) {
        for (tag, value) in &record.tags {
            let key = (tag.clone(), value.trim_end_matches('.').to_lowercase());
            if self.0.len() < TAG_VALUES_COMPARED {
                self.0.entry(key.clone()).or_insert_with(|| Some(value.clone()));
            }
            if let Some(first) = self.0.get_mut(&key).and_then(|first| first.take_if(|first| first != value)) {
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
