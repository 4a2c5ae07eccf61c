//! JSON Lines, a value at a time.

use std::io::{BufRead, Read as _};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::import::records::Read;
use crate::import::{Place, Problem};
use crate::prose::explain_serde;

const LONGEST_LINE: u64 = 16 << 20;
pub const NOT_UTF8: &str = "This is not UTF-8 text. Save the file as UTF-8.";
pub const HOLDS_NUL: &str = "This holds a NUL character, which cannot be stored. Remove it, or save the file as UTF-8.";

pub fn json_lines(file: Arc<str>, mut input: impl BufRead) -> impl Iterator<Item = Read<Value>> {
    let (mut line, mut failed) = (0, false);
    std::iter::from_fn(move || {
        while !failed {
            line += 1;
            let place = Place { file: file.clone(), line };
            let mut bytes = Vec::new();
            let read = input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes);
            failed = !read.as_ref().is_ok_and(|&length| (length as u64) < LONGEST_LINE);
            match read {
                Ok(0) => break,
                Ok(_) if failed => {
                    return Some(Err(place.problem("", "The line is over 16 MiB. Put one record on each line.")));
                }
                Ok(_) if bytes.trim_ascii().is_empty() => {}
                Ok(_) => return Some(parse(&place, &bytes).map(|value| (place, value))),
                Err(error) => return Some(Err(place.problem("", format!("The file cannot be read: {error}.")))),
            }
        }
        None
    })
}

fn parse(place: &Place, bytes: &[u8]) -> Result<Value, Problem> {
    let text = std::str::from_utf8(bytes).map_err(|_| place.problem("", NOT_UTF8))?;
    let value: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        let what = error.to_string();
        let what = what.split(" at line ").next().unwrap_or_default();
        let why = format!("This is not JSON: {what} at column {}. Write one JSON object on each line.", error.column());
        place.problem("", why)
    })?;
    match text.contains("\\u0000").then(|| nul_at(&value)).flatten() {
        Some(path) => Err(place.problem(path.trim_start_matches('.'), HOLDS_NUL)),
        None => Ok(value),
    }
}

fn nul_at(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => text.contains('\0').then(String::new),
        Value::Array(list) => list.iter().enumerate().find_map(|(n, v)| nul_at(v).map(|path| format!("[{n}]{path}"))),
        Value::Object(map) => map.iter().find_map(|(key, v)| {
            if key.contains('\0') { Some(String::new()) } else { nul_at(v).map(|path| format!(".{key}{path}")) }
        }),
        _ => None,
    }
}

/// Reads a value as a record, naming the field that does not fit.
pub fn shaped<T: DeserializeOwned>(place: &Place, value: Value) -> Result<T, Problem> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let field = error.path().to_string();
        place.problem(field.trim_start_matches('.'), explain_serde(&error.inner().to_string()))
    })
}
