//! Cells that hold a list or an object, and the plain values inside them.

use std::borrow::Cow;

use serde_json::value::RawValue;

use super::table::Cell;
use super::{json, python};

pub const SPEAKER_KEYS: &[&str] = &["role", "from", "speaker", "sender"];
pub const CONTENT_KEYS: &[&str] = &["content", "value", "text", "utterance", "message"];
/// How many lists and objects may be wrapped around a plain value.
const MOST_WRAPPINGS: usize = 4;

/// The text as JSON, if it spells a list or an object in JSON or as Python prints one.
pub fn as_json(text: &str) -> Option<Cow<'_, str>> {
    let text = Some(text.trim()).filter(|text| text.starts_with(['[', '{']))?;
    let parses = |text: &str| serde_json::from_str::<&RawValue>(text).is_ok();
    if parses(text) { Some(text.into()) } else { python::to_json(text).filter(|json| parses(json)).map(Cow::Owned) }
}

impl Cell {
    pub fn is_list(&self) -> bool {
        matches!(self, Self::Nested(text) if text.starts_with('['))
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Nested(text) if text.starts_with('{'))
    }

    /// A list's values. Any other cell has none.
    pub fn elements(&self) -> serde_json::Result<Vec<Self>> {
        if !self.is_list() {
            return Ok(Vec::new());
        }
        serde_json::from_str::<Vec<&RawValue>>(self.text())?.into_iter().map(json::cell).collect()
    }

    /// A list's values, if each is a text that can be stored.
    pub fn texts(&self) -> Option<Vec<String>> {
        let text = |cell| match cell {
            Self::Text(text) if !text.contains('\0') => Some(text),
            _ => None,
        };
        self.elements().ok().filter(|_| self.is_list())?.into_iter().map(text).collect()
    }

    /// An object's keys with their values. Any other cell has none.
    pub fn entries(&self) -> serde_json::Result<Vec<(String, Self)>> {
        if !self.is_object() {
            return Ok(Vec::new());
        }
        json::raw_entries(self.text())?.into_iter().map(|(key, raw)| Ok((key, json::cell(raw)?))).collect()
    }

    /// Whether it is an object that says who speaks and what, or a list that starts with one.
    pub fn holds_messages(&self) -> bool {
        let list = self.is_list().then(|| serde_json::from_str::<Vec<&RawValue>>(self.text()).unwrap_or_default());
        let first = list.map_or(self.text(), |list| list.first().map_or("", |raw| raw.get()));
        let entries = json::raw_entries(first).unwrap_or_default();
        let has = |keys: &[&str]| entries.iter().any(|(key, _)| keys.contains(&key.as_str()));
        matches!(self, Self::Nested(_)) && has(SPEAKER_KEYS) && has(CONTENT_KEYS)
    }

    /// The one thing that it holds: `b` for `{"choices": ["b"]}`. A list or an object of several is returned as it is.
    pub fn unwrapped(&self) -> Self {
        let mut cell = self.clone();
        for _ in 0..MOST_WRAPPINGS {
            let values = cell.entries().unwrap_or_default().into_iter().map(|(_, value)| value);
            match <[Self; 1]>::try_from(values.chain(cell.elements().unwrap_or_default()).collect::<Vec<_>>()) {
                Ok([only]) => cell = only,
                Err(_) => break,
            }
        }
        cell
    }
}
