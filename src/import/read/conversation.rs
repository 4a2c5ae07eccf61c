//! A conversation in one cell: a prompt, a transcript, or a JSON list of messages.

use std::ops::Range;

use serde_json::Value;

use super::datasets::DatasetFormat;
use super::layout::MappedRow;
use super::table::Cell;
use super::{json, python};
use crate::base::problems::Problem;
use crate::base::prose::quoted;
use crate::study::{Speaker, Turn};

const SEEKERS: &str = "seeker user human client patient speaker usr prompter help-seeker 用户 来访者 求助者";
const SUPPORTERS: &str = "supporter assistant gpt chatgpt model bot ai listener sys therapist counselor counsellor \
    helper 助手 咨询师 支持者";
/// Instructions to a model, which would give it away.
const INSTRUCTIONS: &[&str] = &["system", "developer"];

fn speaker(label: &str) -> Option<Speaker> {
    let among = |list: &str| list.split(' ').any(|word| word.eq_ignore_ascii_case(label));
    if among(SEEKERS) {
        Some(Speaker::Seeker)
    } else if among(SUPPORTERS) {
        Some(Speaker::Supporter)
    } else {
        None
    }
}

fn is_instruction(label: &str) -> bool {
    INSTRUCTIONS.iter().any(|word| word.eq_ignore_ascii_case(label))
}

/// Whether the cell holds JSON messages, or a Python list of them.
pub fn is_list(cell: &Cell) -> bool {
    let inside = |open| cell.text().trim_start().strip_prefix(open).map(str::trim_start);
    matches!(cell, Cell::Nested(_))
        || (inside('[').is_some_and(|rest| rest.starts_with(['{', '"', '\''])) && cell.text().trim_end().ends_with(']'))
}

pub fn turns(row: MappedRow<'_>, column: usize) -> Result<Vec<Turn>, Problem> {
    let text = row.prose(column)?;
    if !is_list(row.cell(column)) {
        return transcript(text).map_err(|why| row.problem(column, why));
    }
    let field = row.field(column);
    let parse = |text: &str| json::parse(row.place(), field, text);
    let parsed = parse(text).or_else(|problem| python::to_json(text).and_then(|json| parse(&json).ok()).ok_or(problem));
    let Value::Array(messages) = parsed? else {
        return Err(row.problem(column, "This is an object. Write a list of messages, each with `role` and `content`."));
    };
    if let [Value::String(prompt)] = &messages[..] {
        return Ok(vec![Turn { role: Speaker::Seeker, text: prompt.clone() }]);
    }
    let read = |(n, value)| {
        message(value, row.layout.dataset).map_err(|why| row.place().problem(format!("{field}[{n}]"), why)).transpose()
    };
    messages.iter().enumerate().filter_map(read).collect()
}

/// The turn that a JSON message holds, or `None` for a system prompt.
fn message(value: &Value, dataset: DatasetFormat) -> Result<Option<Turn>, String> {
    let first_of = |keys: &[&str]| keys.iter().find_map(|key| value.get(key));
    let label = first_of(&["role", "from", "speaker"]).and_then(Value::as_str).map(str::trim);
    let role = match (label.ok_or("This does not say who speaks. Give it a `role` and a `content`.")?, dataset) {
        ("A", DatasetFormat::HeartBench) => Speaker::Seeker,
        ("B", DatasetFormat::HeartBench) => Speaker::Supporter,
        (label, _) if is_instruction(label) => return Ok(None),
        (label, _) => speaker(label).ok_or_else(|| {
            format!(
                "{} is not a role known here. Use `user` or `seeker`, and `assistant` or `supporter`.",
                quoted(label)
            )
        })?,
    };
    let part = |part: &Value| part.as_str().or_else(|| part["text"].as_str()).map(String::from);
    let text = match first_of(&["content", "value", "text"]) {
        // ESConv's turns end in the line break that sent them.
        Some(Value::String(text)) if dataset == DatasetFormat::EsConv => Some(text.trim().to_owned()),
        Some(Value::String(text)) => Some(text.clone()),
        Some(Value::Array(parts)) => parts.iter().map(part).collect::<Option<Vec<_>>>().map(|parts| parts.join("\n")),
        _ => None,
    };
    let text =
        text.ok_or("This message's content is not all text. Write it in double quotes, with no image or tool call.")?;
    Ok(Some(Turn { role, text }))
}

/// A label in a transcript, such as `Seeker:`. Its positions are in bytes.
struct SpeakerLabel {
    start: usize,
    /// Where the label ends and the words start.
    end: usize,
    /// Who speaks, or `None` for a system prompt.
    speaker: Option<Speaker>,
}

fn speaker_labels(text: &str) -> Vec<SpeakerLabel> {
    let is_one_line = !text.trim().contains('\n');
    let colons = text.match_indices([':', '：']);
    let mut labels: Vec<SpeakerLabel> =
        colons.filter_map(|(at, colon)| label_before(text, at..at + colon.len(), is_one_line)).collect();
    labels.dedup_by(|next, kept| next.start < kept.end);
    labels
}

/// The label that this colon ends, if it ends one.
fn label_before(text: &str, colon: Range<usize>, is_one_line: bool) -> Option<SpeakerLabel> {
    // As in `**Seeker:**`, `[Seeker]:` and `Seeker :`.
    let through_word = text[..colon.start].trim_end_matches(['*', ']', ' ', '\u{a0}']);
    let letters = through_word.char_indices().rev().take(16).take_while(|(_, c)| c.is_alphabetic() || *c == '-');
    let (word_start, _) = letters.last()?;
    let (before_word, word) = through_word.split_at(word_start);
    let before_label = before_word.trim_end_matches(['*', '[']);
    let before_spaces = before_label.trim_end_matches([' ', '\t']);
    let starts_line = before_spaces.trim_end().is_empty() || before_spaces.ends_with('\n');
    // Within a line, `my therapist: …` is a sentence and `Therapist: …` is a turn.
    let starts_turn_within_line = before_spaces.len() < before_label.len()
        && word.starts_with(|c: char| !c.is_lowercase())
        && (is_one_line || ["Seeker", "Supporter"].contains(&word));
    let speaker = speaker(word);
    let is_label = match speaker {
        Some(_) => starts_line || starts_turn_within_line,
        None => starts_line && is_instruction(word),
    };
    let bold_ends_after_colon =
        before_word.ends_with("**") && !text[..colon.start].ends_with("**") && text[colon.end..].starts_with("**");
    let end = if bold_ends_after_colon { colon.end + 2 } else { colon.end };
    is_label.then_some(SpeakerLabel { start: before_label.len(), end, speaker })
}

/// Whether a text starts, and two of its lines start, with a name such as `Person A:` or `[Seeker]`.
pub fn has_strange_speakers(text: &str) -> bool {
    let named = |line: &str| {
        let name = line.trim_start().split_once([':', '：', ']']).map_or("", |(name, _)| name);
        (1..=20).contains(&name.len()) && name.split(' ').count() <= 2
    };
    let mut lines = text.trim_start().lines();
    lines.next().is_some_and(named) && lines.any(named)
}

/// The turns of a transcript. Text with no speaker's label at its start is one prompt.
pub fn transcript(text: &str) -> Result<Vec<Turn>, String> {
    let labels = speaker_labels(text);
    let speaks = |who| labels.iter().any(|label| label.speaker == Some(who));
    let opens = labels.first().is_some_and(|label| text[..label.start].trim().is_empty());
    if !opens && speaks(Speaker::Seeker) && speaks(Speaker::Supporter) {
        return Err(
            "This transcript starts with text that has no speaker. Put `Seeker:` before it, or remove it.".into()
        );
    }
    if !opens || labels.iter().all(|label| label.speaker.is_none()) {
        if text.trim().is_empty() {
            return Ok(Vec::new());
        }
        return Ok(vec![Turn { role: Speaker::Seeker, text: text.to_owned() }]);
    }
    let ends = labels.iter().skip(1).map(|label| label.start).chain([text.len()]);
    let turn = |(label, end): (&SpeakerLabel, usize)| {
        Some(Turn { role: label.speaker?, text: text[label.end..end].trim().to_owned() })
    };
    Ok(labels.iter().zip(ends).filter_map(turn).collect())
}

/// Cuts the turns at the supporter's last run, and returns that run as one reply.
pub fn take_reply(turns: &mut Vec<Turn>) -> Option<String> {
    let end = turns.iter().rposition(|turn| turn.role == Speaker::Supporter)? + 1;
    turns.truncate(end);
    let start = turns.iter().rposition(|turn| turn.role == Speaker::Seeker).map_or(0, |last| last + 1);
    Some(turns.drain(start..).map(|turn| turn.text).collect::<Vec<_>>().join("\n"))
}
