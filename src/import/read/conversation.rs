//! A conversation in one cell: a prompt, a transcript, a list of messages, or a list of lines.

use serde_json::Value;

use super::datasets::DatasetFormat;
use super::guess::{among, same_name};
use super::layout::MappedRow;
use super::roles::ColumnRole;
use super::structure::{self, CONTENT_KEYS, SPEAKER_KEYS};
use super::table::Cell;
use super::transcript::{self, is_instruction, speaker};
use super::{json, python};
use crate::base::problems::{Problem, Problems};
use crate::base::prose::{count, quoted};
use crate::study::{Speaker, Turn};

/// The names of columns that hold the seeker's words alone.
const SEEKERS_OWN: &str = "prompt question instruction input query user_message seeker seeker_post";
/// The names of columns that hold what comes before the latest message, or before a reply, the earliest first.
const EARLIER: &str = "history dialogue_history dialog_history chat_history conversation_history context instruction";

pub fn is_known_label(label: &str) -> bool {
    speaker(label).is_some() || is_instruction(label)
}

/// Whether the cell holds both a seeker's words and an answer to them.
pub fn is_exchange(cell: &Cell) -> bool {
    let has_both = |turns: Vec<Turn>| Speaker::ALL.iter().all(|who| turns.iter().any(|turn| turn.role == *who));
    match cell {
        Cell::Nested(_) => cell.holds_messages() && cell.elements().is_ok_and(|messages| messages.len() > 1),
        _ => transcript::turns(cell.text()).is_ok_and(has_both),
    }
}

/// Whether the cell holds JSON, or a Python list.
fn is_nested(cell: &Cell) -> bool {
    let inside = |open| cell.text().trim_start().strip_prefix(open).map(str::trim_start);
    matches!(cell, Cell::Nested(_))
        || (inside('[').is_some_and(|rest| rest.starts_with(['{', '"', '\''])) && cell.text().trim_end().ends_with(']'))
}

/// The turns in the row's columns of conversation. Two prompts, such as an instruction and its input, make one turn.
pub fn joined(row: MappedRow<'_>, warnings: &mut Problems) -> Result<Vec<Turn>, Problem> {
    let mut columns: Vec<usize> =
        row.layout.each().filter(|(_, role)| **role == ColumnRole::Conversation).map(|(n, _)| n).collect();
    let earliness = |n: usize| EARLIER.split(' ').position(|name| same_name(name, row.layout.columns[n].leaf()));
    columns.sort_by_key(|&n| earliness(n).unwrap_or(usize::MAX));
    let mut all: Vec<Turn> = Vec::new();
    for (place, &n) in columns.iter().enumerate() {
        let is_followed = place + 1 < columns.len();
        match (&mut all[..], &turns(row, n, is_followed, warnings)?[..]) {
            ([first], [next]) if first.role == next.role => first.text = format!("{}\n\n{}", first.text, next.text),
            (_, next) => all.extend_from_slice(next),
        }
    }
    Ok(all)
}

/// `is_followed` says that the seeker's latest message is in another column.
pub fn turns(
    row: MappedRow<'_>,
    column: usize,
    is_followed: bool,
    warnings: &mut Problems,
) -> Result<Vec<Turn>, Problem> {
    let text = row.prose(column)?;
    let of_text = |text: &str| transcript::turns(text).map_err(|why| row.problem(column, why));
    if !is_nested(row.cell(column)) {
        return of_text(text);
    }
    let field = row.field(column);
    let parse = |text: &str| json::parse(row.place(), field, text);
    let parsed = parse(text).or_else(|problem| python::to_json(text).and_then(|json| parse(&json).ok()).ok_or(problem));
    let messages = match parsed? {
        Value::Array(messages) => messages,
        message if row.cell(column).holds_messages() => vec![message],
        _ => {
            let Cell::Text(only) = row.cell(column).unwrapped() else {
                let why = format!(
                    "This is an object. Say which of its keys holds the conversation (`--map '{field}.KEY=conversation'`)."
                );
                return Err(row.problem(column, why));
            };
            return of_text(&only);
        }
    };
    if let Some(lines) = messages.iter().map(Value::as_str).collect::<Option<Vec<&str>>>() {
        return Lines { row, column, is_followed }.turns(&lines, warnings);
    }
    let mut turns = Vec::new();
    for (n, value) in messages.iter().enumerate() {
        let said = message(value, row.layout.dataset).map_err(|why| row.place().problem(format!("{field}[{n}]"), why));
        turns.extend(said?);
    }
    Ok(turns)
}

/// A conversation that is a list of strings.
struct Lines<'a> {
    row: MappedRow<'a>,
    column: usize,
    is_followed: bool,
}

impl Lines<'_> {
    fn turns(&self, lines: &[&str], warnings: &mut Problems) -> Result<Vec<Turn>, Problem> {
        let speakers = match self.listed_speakers(lines.len())? {
            Some(speakers) => speakers,
            None if lines.iter().all(|line| transcript::is_labelled(line)) => {
                let turns = lines.iter().map(|line| transcript::turns(line)).collect::<Result<Vec<_>, _>>();
                return Ok(turns.map_err(|why| self.row.problem(self.column, why))?.concat());
            }
            None => self.implied_speakers(lines.len(), warnings).into_iter().map(Some).collect(),
        };
        let turn = |(line, role): (&&str, Option<Speaker>)| Some(Turn { role: role?, text: line.trim().to_owned() });
        Ok(lines.iter().zip(speakers).filter_map(turn).collect())
    }

    /// Who says each line, by the row's list of speakers. A system prompt has no speaker.
    fn listed_speakers(&self, lines: usize) -> Result<Option<Vec<Option<Speaker>>>, Problem> {
        let row = self.row;
        let Some(column) = row.layout.find(&ColumnRole::Speaker) else { return Ok(None) };
        let Some(json) = structure::as_json(row.text(column)?) else { return Ok(None) };
        let labels: Vec<String> =
            json::shaped(row.place(), row.field(column), json::parse(row.place(), row.field(column), &json)?)?;
        if labels.len() != lines {
            let why = format!(
                "This lists {} for {}. Give each its own.",
                count(labels.len(), "speaker"),
                count(lines, "line")
            );
            return Err(row.problem(column, why));
        }
        let roles = labels.iter().map(|label| role_of(label.trim(), row.layout.dataset));
        roles.collect::<Result<_, _>>().map(Some).map_err(|why| row.problem(column, why))
    }

    /// Who says each line, by the column's name and what else the row holds.
    fn implied_speakers(&self, lines: usize, warnings: &mut Problems) -> Vec<Speaker> {
        let layout = self.row.layout;
        let name = layout.columns[self.column].leaf();
        let mut explain = |how: &str| {
            let why = format!("Nothing says who speaks, so {how}. Check that in the preview.");
            warnings.warn(self.row.problem(self.column, why));
        };
        if lines == 1 || among(SEEKERS_OWN, name) || layout.dataset == DatasetFormat::FastChatQuestions {
            if lines > 1 && layout.dataset != DatasetFormat::FastChatQuestions {
                explain("every line is read as the seeker's");
            }
            return vec![Speaker::Seeker; lines];
        }
        let (seekers_line, how) = if self.is_followed {
            (lines, "the lines are read as alternating, with the supporter's last")
        } else if layout.has_replies() || among(EARLIER, name) {
            (lines - 1, "the lines are read as alternating, with the seeker's last")
        } else {
            (0, "the lines are read as alternating, with the seeker's first")
        };
        explain(how);
        (0..lines).map(|n| if n % 2 == seekers_line % 2 { Speaker::Seeker } else { Speaker::Supporter }).collect()
    }
}

/// Who a label stands for, or `None` for a system prompt.
pub fn role_of(label: &str, dataset: DatasetFormat) -> Result<Option<Speaker>, String> {
    match (label, dataset) {
        ("A", DatasetFormat::HeartBench) => Ok(Some(Speaker::Seeker)),
        ("B", DatasetFormat::HeartBench) => Ok(Some(Speaker::Supporter)),
        _ if is_instruction(label) => Ok(None),
        _ => speaker(label).map(Some).ok_or_else(|| {
            format!(
                "{} is not a role known here. Use `user` or `seeker`, and `assistant` or `supporter`.",
                quoted(label)
            )
        }),
    }
}

/// The turns that an entry of a list holds: one for a message, none for a system prompt, and two for a pair of strings.
fn message(value: &Value, dataset: DatasetFormat) -> Result<Vec<Turn>, String> {
    if let Some([Value::String(asked), Value::String(answered)]) = value.as_array().map(Vec::as_slice) {
        // Such a pair may also be a label and its words.
        return Ok(match role_of(asked.trim(), dataset) {
            Ok(role) => Vec::from_iter(role.map(|role| Turn { role, text: answered.clone() })),
            Err(_) => vec![
                Turn { role: Speaker::Seeker, text: asked.clone() },
                Turn { role: Speaker::Supporter, text: answered.clone() },
            ],
        });
    }
    let first_of = |keys: &[&str]| keys.iter().find_map(|key| value.get(key));
    let label = first_of(SPEAKER_KEYS).and_then(Value::as_str).map(str::trim);
    let label = label.ok_or("This does not say who speaks. Give it a `role` and a `content`.")?;
    let Some(role) = role_of(label, dataset)? else { return Ok(Vec::new()) };
    let part = |part: &Value| part.as_str().or_else(|| part["text"].as_str()).map(String::from);
    let text = match first_of(CONTENT_KEYS) {
        // ESConv's turns end in the line break that sent them.
        Some(Value::String(text)) if dataset == DatasetFormat::EsConv => Some(text.trim().to_owned()),
        Some(Value::String(text)) => Some(text.clone()),
        Some(Value::Array(parts)) => {
            let said = parts.iter().filter(|part| part["type"] != "reasoning" && part["type"] != "thinking");
            said.map(part).collect::<Option<Vec<_>>>().map(|parts| parts.join("\n"))
        }
        _ => None,
    };
    let text =
        text.ok_or("This message's content is not all text. Write it in double quotes, with no image or tool call.")?;
    Ok(vec![Turn { role, text }])
}
