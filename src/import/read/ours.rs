//! A dialogue from a line of our own format.

use serde_json::{Map, Value};

use super::json;
use super::table::{Cell, column_key};
use crate::base::problems::{Place, Problem, Problems};
use crate::import::records::Entry;
use crate::study::Speaker;

const DIALOGUE: &[&str] = &[
    "id",
    "variant_of",
    "tags",
    "source",
    "licence",
    "shareable",
    "withheld",
    "turns",
    "script",
    "persona",
    "checklist",
    "replies",
    "pairs",
];
/// Other programs' files have keys like these, such as `person` and `speaker`, which are no slips for them.
const COMMON_WORDS: &[&str] = &["script", "persona", "seeker"];
const TURN: &[&str] = &["role", "text"];
/// The keys of the objects in each of a dialogue's other lists.
const LISTS: &[(&str, &[&str])] = &[
    ("checklist", &["id", "text", "capability", "weight", "veto"]),
    (
        "replies",
        &[
            "id", "system", "text", "turns", "seeker", "writer", "marked", "withheld", "role", "expected", "feedback",
            "batch", "chance",
        ],
    ),
    (
        "pairs",
        &["id", "a", "b", "role", "expected", "feedback", "judges_only", "retired", "batch", "chance", "rated_once"],
    ),
];

/// Whether a JSON record is a dialogue in our own format.
pub fn is_ours(place: &Place, text: &str) -> bool {
    let Ok(entries) = json::cells(place, text) else { return false };
    let nested =
        |wanted: &str| entries.iter().find(|(key, cell)| column_key(key) == wanted && matches!(cell, Cell::Nested(_)));
    let is_of_strings = |cell: &Cell| cell.elements().is_ok_and(|turns| matches!(turns[..], [Cell::Text(_), ..]));
    let only_ours = || entries.iter().all(|(key, _)| DIALOGUE.contains(&column_key(key).as_str()));
    nested("replies").or(nested("pairs")).is_some()
        || (nested("turns").is_some_and(|(_, turns)| !is_of_strings(turns)) && only_ours())
}

pub fn entry(place: &Place, text: &str, warnings: &mut Problems) -> Result<Entry, Problem> {
    let mut value = json::parse(place, "", text)?;
    // A table, such as a Parquet file, writes null for what a row lacks.
    if let Some(dialogue) = value.as_object_mut() {
        dialogue.retain(|_, value| !value.is_null());
    }
    let mut foreign = Vec::new();
    let mut left_out = |key: String| warnings.warn(place.problem(key, "This key is not known, and is not imported."));
    if let Some(dialogue) = value.as_object_mut() {
        tidy_keys(dialogue, DIALOGUE).into_iter().for_each(&mut left_out);
        tidy_turns(dialogue).into_iter().for_each(&mut left_out);
        for (list, known) in LISTS {
            for object in objects(dialogue, list) {
                tidy_keys(object, known).into_iter().for_each(|key| left_out(format!("{list}[].{key}")));
            }
        }
        // A tag such as `"hard": true` or `"round": 2` is a label like any other.
        for tag in dialogue.get_mut("tags").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut) {
            match tag {
                Value::Bool(_) | Value::Number(_) => *tag = tag.to_string().into(),
                Value::String(text) => *text = text.trim().to_owned(),
                _ => {}
            }
        }
        let is_script = |script: &Value| script.as_array().is_some_and(|lines| lines.iter().all(Value::is_string));
        foreign.extend(take_unless(dialogue, "script", is_script).then_some(("script", "as a list of texts")));
        foreign.extend(take_unless(dialogue, "persona", Value::is_string).then_some(("persona", "as one text")));
        for reply in objects(dialogue, "replies") {
            if reply.get("text").and_then(Value::as_str).is_some_and(|text| !text.is_empty()) {
                let without_text = "on a reply of several turns, which has no `text`";
                foreign
                    .extend(take_unless(reply, "turns", Value::is_array).then_some(("replies[].turns", without_text)));
                foreign
                    .extend(take_unless(reply, "seeker", Value::is_null).then_some(("replies[].seeker", without_text)));
            }
            tidy_turns(reply).into_iter().for_each(|key| left_out(format!("replies[].{key}")));
        }
    }
    for (key, shape) in foreign {
        warnings.warn(place.problem(key, format!("This is not imported. If it is needed, write it {shape}.")));
    }
    Ok(Entry { record: json::shaped(place, "", value)?, ..Entry::default() })
}

/// Takes out a key that the file uses for something of its own, and returns whether it did.
fn take_unless(object: &mut Map<String, Value>, key: &str, is_ours: impl Fn(&Value) -> bool) -> bool {
    object.get(key).is_some_and(|value| !value.is_null() && !is_ours(value)) && object.remove(key).is_some()
}

/// Mends the keys and the roles of a dialogue's or a reply's turns, and returns the keys that it took out.
fn tidy_turns(holder: &mut Map<String, Value>) -> Vec<String> {
    let mut left_out = Vec::new();
    for turn in objects(holder, "turns") {
        left_out.extend(tidy_keys(turn, TURN).into_iter().map(|key| format!("turns[].{key}")));
        if let Some(Ok(speaker)) = turn.get("role").and_then(Value::as_str).map(str::parse::<Speaker>) {
            turn.insert("role".into(), speaker.as_str().into());
        }
    }
    left_out
}

fn objects<'a>(dialogue: &'a mut Map<String, Value>, list: &str) -> impl Iterator<Item = &'a mut Map<String, Value>> {
    dialogue.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
}

/// Mends the keys' letter case, and takes out and returns those that are the file's own.
/// One that looks like a slip for an absent key stays, to be refused: without it the line would mean something else.
fn tidy_keys(object: &mut Map<String, Value>, known: &[&str]) -> Vec<String> {
    let mut strange: Vec<String> = object.keys().filter(|key| !known.contains(&key.as_str())).cloned().collect();
    strange.retain(|key| {
        let plain = column_key(key).replace("license", "licence");
        let absent = |known: &&str| !object.contains_key(*known);
        let slip = |known: &str| plain.len() < 20 && strsim::osa_distance(known, &plain) <= known.len().div_ceil(5);
        if known.iter().copied().filter(absent).any(|known| known == plain) {
            let value = object.remove(key).unwrap_or_default();
            object.insert(plain, value);
            return false;
        }
        let is_needed =
            |known: &&str| if *known == "turns" { !object.contains_key("text") } else { !COMMON_WORDS.contains(known) };
        !known.iter().copied().filter(absent).filter(is_needed).any(slip) && object.remove(key).is_some()
    });
    strange
}
