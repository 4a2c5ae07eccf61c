//! Parquet files, whose rows are read as JSON objects. A row's number stands as its line.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row};
use serde_json::Value;

use super::scanner::until_blocked;
use crate::base::problems::{Place, Problem};
use crate::import::limits;
use crate::import::records::Read;

pub fn records(start: Place, input: impl io::Read) -> Result<impl Iterator<Item = Read<String>>, Problem> {
    let reader = guarded(&start, || SerializedFileReader::new(spool(input)?))?;
    if reader.metadata().row_groups().iter().any(|group| group.total_byte_size() > limits::ROW_GROUP_BYTES) {
        let why = format!("a group of its rows unpacks to more than {} GiB", limits::ROW_GROUP_BYTES >> 30);
        return Err(unreadable(&start, why));
    }
    let mut rows = guarded(&start, || Ok(reader.into_iter()))?;
    let mut line = 0;
    Ok(until_blocked(move || {
        line += 1;
        let place = Place { line, ..start.clone() };
        let text = guarded(&place, || Ok(rows.next().transpose()?.map(|row| object(&row).to_string())))?;
        if text.as_ref().is_some_and(|text| text.len() > limits::RECORD_BYTES) {
            return Err(unreadable(&place, format!("this row is over {} MiB", limits::RECORD_BYTES >> 20)));
        }
        Ok(text.map(|text| (place, text)))
    }))
}

/// The file's index is at its end, so it cannot be read as a stream.
fn spool(input: impl io::Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut input.take(limits::FILE_BYTES), &mut file)?;
    Ok(file)
}

/// The library panics on some damaged files, and on types that it does not know.
fn guarded<T>(place: &Place, read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, Problem> {
    let outcome = catch_unwind(AssertUnwindSafe(read)).map_err(|_| unreadable(place, "it is damaged"))?;
    outcome.map_err(|error| unreadable(place, error))
}

fn unreadable(place: &Place, why: impl Display) -> Problem {
    place.blocker("", format!("This cannot be read as Parquet: {why}. Save it again, or as JSON Lines."))
}

fn object(row: &Row) -> Value {
    row.get_column_iter().map(|(name, field)| (name.clone(), value(field))).collect()
}

fn value(field: &Field) -> Value {
    match field {
        Field::Group(row) => object(row),
        Field::ListInternal(list) => list.elements().iter().map(value).collect(),
        // Some writers do not mark their texts as such, and the library would spell those in base64.
        Field::Bytes(bytes) => bytes.as_utf8().map_or(Value::Null, Value::from),
        _ => field.to_json_value(),
    }
}
