//! JSON Lines and JSON arrays, a record at a time.

use std::fmt;
use std::io::BufRead;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use serde::de::{DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::scanner::{Scanner, until_blocked, utf8};
use super::table::{Cell, HOLDS_NUL};
use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::explain_serde;
use crate::import::limits;
use crate::import::records::Read;

const WRAPPERS: &[&str] = &["data", "items", "rows", "records", "examples", "results", "dialogues"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framing {
    /// An object on each line. A broken line costs that line alone.
    Lines,
    /// An array, or objects that each run over several lines.
    Brackets,
    /// An array that is the only value of an object, as in `{"data": […]}`.
    Wrapped,
    /// Lists of turns, each a conversation, one after another or `in_array`.
    Conversations { in_array: bool },
}

impl Framing {
    /// The framing that a file's first bytes show, or `None` if the file is no JSON.
    pub fn of(start: &[u8]) -> Option<Self> {
        let bare: Vec<u8> = start.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(32).collect();
        if WRAPPERS.iter().any(|key| bare.starts_with(format!("{{\"{key}\":[{{").as_bytes())) {
            return Some(Self::Wrapped);
        }
        let mut lines = start.split(|b| b"\r\n".contains(b)).map(<[u8]>::trim_ascii).filter(|line| !is_noise(line));
        let first = lines.next()?;
        let opening: Vec<u8> =
            first.iter().chain(lines.clone().flatten()).copied().filter(|b| !b.is_ascii_whitespace()).take(2).collect();
        let first_list = || Cell::Nested(String::from_utf8_lossy(first).into_owned());
        match first {
            _ if opening == b"[[" => Some(Self::Conversations { in_array: true }),
            [b'[', ..] if opening == b"[\"" || (lines.next().is_some() && first_list().holds_messages()) => {
                Some(Self::Conversations { in_array: false })
            }
            [b'[', rest @ ..] if matches!(rest.trim_ascii(), [] | [b'{' | b']' | b'[' | b'"', ..]) => {
                Some(Self::Brackets)
            }
            [b'{', .., b'}', b','] => Some(Self::Lines),
            [b'{'] | [b'{', .., b'{' | b'[' | b','] if first.len() < start.len() => Some(Self::Brackets),
            [b'{', ..] => Some(Self::Lines),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        if self == Self::Lines { "JSON Lines" } else { "JSON" }
    }
}

/// Whether a line is blank, a comment, or the fence of a code block that was copied from a chat.
fn is_noise(line: &[u8]) -> bool {
    line.is_empty() || line.starts_with(b"//") || line.starts_with(b"```")
}

/// Each record's text, not yet parsed.
pub fn records(file: Arc<str>, input: impl BufRead, framing: Framing) -> impl Iterator<Item = Read<String>> {
    let mut scanner = Scanner::new(file, input);
    let mut in_array = false;
    let mut unwrapped = !matches!(framing, Framing::Wrapped | Framing::Conversations { in_array: true });
    until_blocked(move || {
        loop {
            let place = scanner.begin_record();
            let mut text = Vec::new();
            match (scanner.peek()?, framing) {
                (None, _) if in_array => {
                    return Err(place.blocker("", "The file ends before its closing `]`. Copy or save it again."));
                }
                (None, _) => return Ok(None),
                _ if !unwrapped => {
                    unwrapped = scanner.take()? == Some(b'[');
                    in_array = unwrapped;
                }
                (_, Framing::Lines) | (Some(b'/' | b'`'), _) => drop(scanner.take_until([b'\n'; 2], &mut text)?),
                (Some(byte), Framing::Wrapped) if !in_array => {
                    if byte != b'}' && !byte.is_ascii_whitespace() {
                        return Err(
                            place.blocker("", "More follows the list of records. Leave the list alone in the file.")
                        );
                    }
                    scanner.take()?;
                }
                (Some(b'{'), _) => take_bracketed(&mut scanner, &mut text)?,
                (Some(b'['), Framing::Conversations { .. }) => {
                    text.extend(b"{\"conversation\":");
                    take_bracketed(&mut scanner, &mut text)?;
                    text.push(b'}');
                }
                _ => match scanner.take()? {
                    Some(b'[') if !in_array => in_array = true,
                    Some(b']') if in_array => in_array = false,
                    Some(b',' | b' ' | b'\t' | b'\r' | b'\n') => {}
                    _ => return Err(place.blocker("", "This is not JSON of objects. Write each record as `{…}`.")),
                },
            }
            if !is_noise(text.trim_ascii()) {
                // Lines that were cut out of an array still end in its commas.
                text.truncate(text.trim_ascii_end().strip_suffix(b",").map_or(text.len(), <[u8]>::len));
                return Ok(Some((place.clone(), utf8(&place, "", text)?)));
            }
        }
    })
}

/// Takes one object or list.
fn take_bracketed(scanner: &mut Scanner<impl BufRead>, text: &mut Vec<u8>) -> Result<(), Problem> {
    let mut depth = 0_usize;
    let mut in_string = false;
    loop {
        let next = if in_string { scanner.take_until([b'"', b'\\'], text)? } else { scanner.take()? };
        let Some(byte) = next else {
            let why = "The object that starts here is never closed. Check its quotes and brackets.";
            return Err(scanner.place().blocker("", why));
        };
        text.push(byte);
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => text.extend(scanner.take()?),
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string && depth == 1 => return Ok(()),
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        if depth > limits::NESTING {
            return Err(scanner.place().blocker("", too_deep()));
        }
    }
}

fn too_deep() -> String {
    format!("This is nested more than {} deep. Remove the keys that are not needed.", limits::NESTING)
}

/// The problem for text that does not parse. `field` is empty for a whole record, whose own lines then count.
pub fn not_json(place: &Place, field: &str, error: &serde_json::Error) -> Problem {
    let what = error.to_string();
    let what = what.split(" at line ").next().unwrap_or_default();
    let why = if what.contains("surrogate") || what.contains("end of hex escape") {
        "This holds half of an emoji: a lone `\\ud83d` or the like, left by cutting a text short. Remove it.".into()
    } else if what.contains("recursion limit") {
        too_deep()
    } else if error.is_data() {
        "This is not a JSON object. Write one object on each line.".into()
    } else if field.is_empty() {
        format!("This is not JSON: {what} at column {}. Write one JSON object on each line.", error.column())
    } else {
        format!("This is not JSON: {what}. Write it with double quotes, as `json.dumps` does.")
    };
    let below = if field.is_empty() { error.line().saturating_sub(1) as u64 } else { 0 };
    Place { line: place.line + below, ..place.clone() }.problem(field, why)
}

pub fn parse(place: &Place, field: &str, text: &str) -> Result<Value, Problem> {
    let value = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|e| not_json(place, field, &e))?;
    match find_unstorable(&value, text.contains("\\u0000"), 1) {
        Some(Unstorable { path, why }) => Err(place.problem(format!("{field}{path}").trim_start_matches('.'), why)),
        None => Ok(value),
    }
}

/// A part of a JSON value that cannot be stored.
struct Unstorable {
    /// Where it is within the value, such as `.turns[2].text`.
    path: String,
    why: String,
}

impl Unstorable {
    fn here(why: String) -> Self {
        Self { path: String::new(), why }
    }

    fn under(self, step: &str) -> Self {
        Self { path: format!("{step}{}", self.path), why: self.why }
    }
}

fn find_unstorable(value: &Value, may_hold_nul: bool, depth: usize) -> Option<Unstorable> {
    let nul = |text: &str| (may_hold_nul && text.contains('\0')).then(|| Unstorable::here(HOLDS_NUL.to_owned()));
    let below = |value| find_unstorable(value, may_hold_nul, depth + 1);
    match value {
        Value::String(text) => nul(text),
        Value::Array(_) | Value::Object(_) if depth > limits::NESTING => Some(Unstorable::here(too_deep())),
        Value::Array(list) => {
            list.iter().enumerate().find_map(|(n, value)| Some(below(value)?.under(&format!("[{n}]"))))
        }
        Value::Object(map) => {
            map.iter().find_map(|(key, value)| nul(key).or_else(|| Some(below(value)?.under(&format!(".{key}")))))
        }
        _ => None,
    }
}

/// Reads a value as a record, naming the field that does not fit.
pub fn shaped<T: DeserializeOwned>(place: &Place, within: &str, value: Value) -> Result<T, Problem> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let field = format!("{within}{}", error.path());
        place.problem(field.trim_matches('.'), explain_serde(&error.inner().to_string()))
    })
}

/// An object's keys with their values as cells. A number keeps its spelling, so a 20-digit id stays whole.
pub fn cells(place: &Place, text: &str) -> Result<Vec<(String, Cell)>, Problem> {
    let read = |(key, raw): (String, &RawValue)| {
        let cell = cell(raw).map_err(|error| not_json(place, &key, &error))?;
        Ok((key, cell))
    };
    let entries = raw_entries(text.trim_start_matches('\u{feff}')).map_err(|error| not_json(place, "", &error))?;
    entries.into_iter().map(read).collect()
}

/// Like [`cells`], with the `NaN` that Python writes for a missing number read as null.
pub fn cells_without_nan(place: &Place, text: &str, warnings: &mut Problems) -> Result<Vec<(String, Cell)>, Problem> {
    static STRING_OR_NAN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"("(?:[^"\\]|\\.)*")|NaN"#).expect("the tests compile this"));
    cells(place, text).or_else(|problem| {
        let with_nulls = STRING_OR_NAN
            .replace_all(text, |found: &Captures<'_>| found.get(1).map_or("null", |string| string.as_str()).to_owned());
        let cells = cells(place, &with_nulls).map_err(|_| problem)?;
        warnings.warn(place.problem("", "This holds `NaN`, which is read as no value and no answer."));
        Ok(cells)
    })
}

pub fn raw_entries(text: &str) -> serde_json::Result<Vec<(String, &RawValue)>> {
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.deserialize_map(Entries).and_then(|entries| parser.end().map(|()| entries))
}

pub fn cell(raw: &RawValue) -> serde_json::Result<Cell> {
    let raw = raw.get();
    Ok(match raw.as_bytes().first() {
        Some(b'"') => Cell::Text(serde_json::from_str(raw)?),
        Some(b'[' | b'{') => Cell::Nested(raw.to_owned()),
        Some(b'n') => Cell::Missing,
        _ => Cell::Literal(raw.to_owned()),
    })
}

struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
