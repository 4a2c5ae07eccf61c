//! Items files: JSON Lines, a dialogue a line.

use std::io::BufRead;
use std::sync::Arc;

use serde_json::Value;

use super::lines::{json_lines, shaped};
use crate::import::records::{DialogueRecord, Read};

pub fn dialogues(file: Arc<str>, input: impl BufRead) -> impl Iterator<Item = Read<DialogueRecord>> {
    json_lines(file, input).map(|read| {
        let (place, mut value) = read?;
        // A tag such as `"hard": true` or `"round": 2` is a label like any other.
        let tags = value.get_mut("tags").and_then(Value::as_object_mut).into_iter().flat_map(|tags| tags.values_mut());
        for tag in tags.filter(|tag| tag.is_boolean() || tag.is_number()) {
            *tag = tag.to_string().into();
        }
        let record: DialogueRecord = shaped(&place, value)?;
        record.check(&place)?;
        Ok((place, record))
    })
}
