//! A conversation in one cell: a prompt, a transcript, or a JSON list of messages.

use serde_json::Value;

use super::guess::Shape;
use super::layout::Mapped;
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
    [(SEEKERS, Speaker::Seeker), (SUPPORTERS, Speaker::Supporter)].into_iter().find(|x| among(x.0)).map(|x| x.1)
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

pub fn turns(row: Mapped<'_>, column: usize) -> Result<Vec<Turn>, Problem> {
    let text = row.prose(column)?;
    if !is_list(row.row.cell(column)) {
        return transcript(text).map_err(|why| row.problem(column, why));
    }
    let field = row.field(column);
    let parse = |text: &str| json::parse(&row.row.place, field, text);
    let parsed = parse(text).or_else(|problem| python::to_json(text).and_then(|json| parse(&json).ok()).ok_or(problem));
    let Value::Array(messages) = parsed? else {
        return Err(row.problem(column, "This is an object. Write a list of messages, each with `role` and `content`."));
    };
    if let [Value::String(prompt)] = &messages[..] {
        return Ok(vec![Turn { role: Speaker::Seeker, text: prompt.clone() }]);
    }
    let read = |(n, value)| {
        message(value, row.layout.shape).map_err(|why| row.row.place.problem(format!("{field}[{n}]"), why)).transpose()
    };
    messages.iter().enumerate().filter_map(read).collect()
}

/// `None` for a system prompt.
fn message(value: &Value, shape: Shape) -> Result<Option<Turn>, String> {
    let first_of = |keys: &[&str]| keys.iter().find_map(|key| value.get(key));
    let label = first_of(&["role", "from", "speaker"]).and_then(Value::as_str).map(str::trim);
    let role = match (label.ok_or("This does not say who speaks. Give it a `role` and a `content`.")?, shape) {
        ("A", Shape::HeartBench) => Speaker::Seeker,
        ("B", Shape::HeartBench) => Speaker::Supporter,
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
        Some(Value::String(text)) if shape == Shape::EsConv => Some(text.trim().to_owned()),
        Some(Value::String(text)) => Some(text.clone()),
        Some(Value::Array(parts)) => parts.iter().map(part).collect::<Option<Vec<_>>>().map(|parts| parts.join("\n")),
        _ => None,
    };
    let text =
        text.ok_or("This message's content is not all text. Write it in double quotes, with no image or tool call.")?;
    Ok(Some(Turn { role, text }))
}

/// A speaker's label in a transcript: where it starts, where the words start, and who it is.
type Label = (usize, usize, Option<Speaker>);

fn labels(text: &str) -> Vec<Label> {
    let one_line = !text.trim().contains('\n');
    let label = |(colon, mark): (usize, &str)| {
        // As in `**Seeker:**`, `[Seeker]:` and `Seeker :`.
        let before = text[..colon].trim_end_matches(['*', ']', ' ', '\u{a0}']);
        let (start, _) =
            before.char_indices().rev().take(16).take_while(|(_, c)| c.is_alphabetic() || *c == '-').last()?;
        let word = &before[start..];
        let marked = before[..start].trim_end_matches(['*', '[']);
        let lead = marked.trim_end_matches([' ', '\t']);
        let starts_line = lead.trim_end().is_empty() || lead.ends_with('\n');
        // Within a line, `my therapist: …` is a sentence and `Therapist: …` is a turn.
        let inline = lead.len() < marked.len()
            && word.starts_with(|c: char| !c.is_lowercase())
            && (one_line || ["Seeker", "Supporter"].contains(&word));
        let who = speaker(word);
        let counts = if who.is_some() { starts_line || inline } else { starts_line && is_instruction(word) };
        let after = &text[colon + mark.len()..];
        let bold = before[..start].ends_with("**") && !text[..colon].ends_with("**") && after.starts_with("**");
        counts.then_some((marked.len(), colon + mark.len() + if bold { 2 } else { 0 }, who))
    };
    let mut labels: Vec<Label> = text.match_indices([':', '：']).filter_map(label).collect();
    labels.dedup_by(|next, kept| next.0 < kept.1);
    labels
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

/// Text with no speaker's label at its start is one prompt.
pub fn transcript(text: &str) -> Result<Vec<Turn>, String> {
    let labels = labels(text);
    let speaks = |who| labels.iter().any(|label| label.2 == Some(who));
    let opens = labels.first().is_some_and(|(start, ..)| text[..*start].trim().is_empty());
    if !opens && speaks(Speaker::Seeker) && speaks(Speaker::Supporter) {
        return Err(
            "This transcript starts with text that has no speaker. Put `Seeker:` before it, or remove it.".into()
        );
    }
    if !opens || labels.iter().all(|label| label.2.is_none()) {
        let prompt = Turn { role: Speaker::Seeker, text: text.to_owned() };
        return Ok(Some(prompt).filter(|_| !text.trim().is_empty()).into_iter().collect());
    }
    let ends = labels.iter().skip(1).map(|label| label.0).chain([text.len()]);
    let turn =
        |(&(_, start, who), end): (&Label, usize)| Some(Turn { role: who?, text: text[start..end].trim().to_owned() });
    Ok(labels.iter().zip(ends).filter_map(turn).collect())
}

/// Cuts the turns at the supporter's last run, and returns that run as one reply.
pub fn take_reply(turns: &mut Vec<Turn>) -> Option<String> {
    let end = turns.iter().rposition(|turn| turn.role == Speaker::Supporter)? + 1;
    turns.truncate(end);
    let start = turns.iter().rposition(|turn| turn.role == Speaker::Seeker).map_or(0, |last| last + 1);
    Some(turns.drain(start..).map(|turn| turn.text).collect::<Vec<_>>().join("\n"))
}
