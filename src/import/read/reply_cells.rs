//! What the cells of a row's replies hold: a text, a list of texts, or a conversation that ends in the reply.

use std::collections::HashMap;

use super::layout::MappedRow;
use super::roles::ColumnRole;
use super::table::{Cell, HOLDS_NUL};
use super::{conversation, structure};
use crate::base::problems::{Problem, Problems};
use crate::base::prose::{count, quoted};
use crate::study::continuation::interleaved;
use crate::study::{Continuation, Speaker, Turn, cuts};

/// The replies of a row.
pub struct ReplyCells {
    /// A column that is null or absent has none.
    pub by_column: HashMap<usize, Continuation>,
    /// The cells held conversations that differ before their last reply, and each is a thread from where they part.
    pub have_parted: bool,
}

enum ReplyCell {
    Text(String),
    /// The supporter's answers to several messages.
    Texts(Vec<String>),
    /// Messages that end with the supporter's turn, which starts at `answer`.
    Conversation {
        messages: Vec<Turn>,
        answer: usize,
    },
}

impl ReplyCell {
    fn history(&self) -> &[Turn] {
        match self {
            Self::Conversation { messages, answer } => &messages[..*answer],
            Self::Text(_) | Self::Texts(_) => &[],
        }
    }
}

/// Reads these columns. `turns` is the row's conversation: cells that come with their own fill it, or must agree with it.
pub fn read(
    row: MappedRow<'_>,
    columns: &[usize],
    turns: &mut Vec<Turn>,
    warnings: &mut Problems,
) -> Result<ReplyCells, Problem> {
    let mut cells = Vec::new();
    for &column in columns {
        cells.extend(cell(row, column, warnings)?.map(|cell| (column, cell)));
    }
    let have_parted = settle_history(row, &mut cells, turns, warnings)?;
    let script = take_script(row, &cells, turns)?;
    let continuation = |cell| match cell {
        ReplyCell::Text(text) => Continuation::Text(text),
        ReplyCell::Texts(texts) => Continuation::Thread(interleaved(texts, &script)),
        ReplyCell::Conversation { mut messages, answer } => Continuation::of(messages.split_off(answer)),
    };
    let by_column = cells.into_iter().map(|(column, cell)| (column, continuation(cell))).collect();
    Ok(ReplyCells { by_column, have_parted })
}

/// Makes `turns` what all of the cells' replies answer. Returns whether that is less than their histories.
fn settle_history(
    row: MappedRow<'_>,
    cells: &mut [(usize, ReplyCell)],
    turns: &mut Vec<Turn>,
    warnings: &mut Problems,
) -> Result<bool, Problem> {
    let mut is_from_a_cell = false;
    for n in 0..cells.len() {
        let (column, cell) = &mut cells[n];
        let column = *column;
        let history = cell.history();
        // A column beside whole conversations may hold just one of their messages, as a title.
        let is_title =
            row.layout.has(&ColumnRole::Conversation) && matches!(&turns[..], [prompt] if history.contains(prompt));
        if history.is_empty() {
            continue;
        } else if *turns == history || turns.is_empty() || (is_title && !is_from_a_cell) {
            *turns = history.to_vec();
            is_from_a_cell = true;
        } else if !is_from_a_cell && history[0].role == Speaker::Supporter && history[0] != turns[0] {
            // It goes on from the row's conversation.
            if let ReplyCell::Conversation { answer, .. } = cell {
                *answer = 0;
            }
        } else {
            let why = "The two sides' histories differ from their start, so their replies do not continue the same \
                       conversation. Remove the row, or import the good rows alone.";
            let shared = is_from_a_cell.then(|| part(cells)).flatten().ok_or_else(|| row.problem(column, why))?;
            turns.truncate(shared);
            let why = "The sides differ before their last reply, so each is read as one reply of several turns, from where they part.";
            warnings.warn(row.problem(column, why));
            return Ok(true);
        }
    }
    Ok(false)
}

/// Starts every reply after the last turn of the seeker that all of the conversations share, and returns that place.
fn part(cells: &mut [(usize, ReplyCell)]) -> Option<usize> {
    let first = cells.first()?.1.history();
    let is_shared = |&place: &usize| {
        cells.iter().all(|(_, cell)| {
            let history = cell.history();
            history.starts_with(&first[..place])
                && history.get(place).is_none_or(|next| next.role == Speaker::Supporter)
        })
    };
    let shared = cuts::places(first).into_iter().rfind(is_shared)?;
    for (_, cell) in cells {
        if let ReplyCell::Conversation { answer, .. } = cell {
            *answer = shared;
        }
    }
    Some(shared)
}

/// Where the replies are lists that answer the seeker's messages one by one, takes all but the first out of `turns`.
/// FastChat's answers come without their questions, and get none.
fn take_script(
    row: MappedRow<'_>,
    cells: &[(usize, ReplyCell)],
    turns: &mut Vec<Turn>,
) -> Result<Vec<String>, Problem> {
    let length = |cell: &ReplyCell| if let ReplyCell::Texts(texts) = cell { texts.len() } else { 1 };
    let Some((column, list)) = cells.iter().find(|(_, cell)| length(cell) > 1) else { return Ok(Vec::new()) };
    if turns.is_empty() && cells.len() == 1 && row.layout.columns[*column].leaf() == "turns" {
        return Ok(Vec::new());
    }
    if turns.iter().any(|turn| turn.role != Speaker::Seeker)
        || cells.iter().any(|(_, cell)| length(cell) != turns.len())
    {
        let why = format!(
            "This is a list of {}. For several turns, give the prompt and every reply as lists of one length. Otherwise \
             leave one text in it, or import the good rows alone.",
            count(length(list), "text")
        );
        return Err(row.problem(*column, why));
    }
    Ok(turns.drain(1..).map(|turn| turn.text).collect())
}

fn cell(row: MappedRow<'_>, column: usize, warnings: &mut Problems) -> Result<Option<ReplyCell>, Problem> {
    let cell = row.cell(column);
    if *cell != Cell::Missing && (row.layout.replies_hold_conversation || cell.holds_messages()) {
        return up_to_the_reply(row, column, warnings).map(Some);
    }
    row.prose(column)?;
    match cell.unwrapped() {
        Cell::Missing => Ok(None),
        Cell::Text(text) if text.contains('\0') => Err(row.problem(column, HOLDS_NUL)),
        Cell::Text(text) => {
            if text.starts_with("{\"") && structure::as_json(&text).is_some() {
                warnings.warn(row.problem(column, "The reply is JSON. Raters will see it as it is written."));
            }
            Ok(Some(ReplyCell::Text(text)))
        }
        Cell::Literal(text) if matches!(cell, Cell::Literal(_)) => {
            let why = format!("The reply is {}, without quotes. It is read as text.", quoted(&text));
            warnings.warn(row.problem(column, why));
            Ok(Some(ReplyCell::Text(text)))
        }
        Cell::Literal(_) | Cell::Nested(_) => {
            let why = format!(
                "This is a list or an object. Write the reply as one text, or say which key holds it \
                 (`--map '{}.KEY=reply'`).",
                row.field(column)
            );
            let texts = cell.texts().filter(|texts| texts.len() > 1).ok_or_else(|| row.problem(column, why))?;
            Ok(Some(ReplyCell::Texts(texts)))
        }
    }
}

/// The conversation in a cell, as far as the supporter's turn that the row is about.
fn up_to_the_reply(row: MappedRow<'_>, column: usize, warnings: &mut Problems) -> Result<ReplyCell, Problem> {
    let mut messages = conversation::turns(row, column, false, warnings)?;
    let mut answered = cuts::places(&messages).into_iter().filter(|&place| place < messages.len());
    let answer = judged_turn(row).and_then(|turn| answered.nth(turn - 1)).or(cuts::last_answer(&messages));
    let answer = answer.ok_or_else(|| row.problem(column, "This side has no reply. Add it, or remove the row."))?;
    messages.truncate(answer + cuts::answer_at(&messages, answer).len());
    Ok(ReplyCell::Conversation { messages, answer })
}

/// Which of the supporter's turns the row is about, counted from 1.
pub fn judged_turn(row: MappedRow<'_>) -> Option<usize> {
    row.word(&ColumnRole::Turn).ok()?.trim_end_matches(".0").parse().ok().filter(|&turn| turn > 0)
}
