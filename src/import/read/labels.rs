//! Ratings and verdicts files: CSV or JSON Lines, long or wide.

use std::collections::HashMap;
use std::io::BufRead;
use std::sync::Arc;

use serde_json::Value;

use super::lines::{HOLDS_NUL, NOT_UTF8, json_lines};
use crate::import::records::{LabelRecord, Read, check_name};
use crate::import::{Place, Problem};
use crate::prose::{either, quoted};

/// The columns that a study's file may have.
#[derive(Clone)]
pub struct Columns {
    /// `rater` or `judge`.
    pub by: &'static str,
    pub questions: Vec<String>,
}

/// Cells by their column's name, in lower case.
type Row = HashMap<String, String>;

pub fn labels<'a>(
    file: Arc<str>,
    mut input: impl BufRead + 'a,
    columns: Columns,
) -> impl Iterator<Item = Read<LabelRecord>> {
    let start = input.fill_buf().unwrap_or_default();
    let is_json = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start().starts_with(b"{");
    let rows: Box<dyn Iterator<Item = Read<Row>> + 'a> = if is_json {
        Box::new(json_lines(file, input).map(|read| read.and_then(json_row)))
    } else {
        csv_rows(file, input, &columns)
    };
    rows.flat_map(move |read| {
        match read.and_then(|(place, row)| Ok((row_labels(&place, unguarded(row), &columns)?, place))) {
            Ok((labels, place)) => labels.into_iter().map(|label| Ok((place.clone(), label))).collect(),
            Err(problem) => vec![Err(problem)],
        }
    })
}

fn json_row((place, value): (Place, Value)) -> Read<Row> {
    let Value::Object(map) = value else {
        return Err(place.problem("", "This is not a JSON object. Write one object on each line."));
    };
    let cell = |value: Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    };
    Ok((place, map.into_iter().map(|(key, value)| (key.trim().to_lowercase(), cell(value))).collect()))
}

fn csv_rows<'a>(
    file: Arc<str>,
    input: impl BufRead + 'a,
    columns: &Columns,
) -> Box<dyn Iterator<Item = Read<Row>> + 'a> {
    let at = move |position: Option<&csv::Position>| Place {
        file: file.clone(),
        line: position.map_or(1, csv::Position::line),
    };
    let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(input);
    let header: Vec<String> = match reader.headers() {
        Ok(header) => header.iter().map(|name| name.trim().to_lowercase()).collect(),
        Err(_) => return Box::new([Err(at(None).problem("", NOT_UTF8))].into_iter()),
    };
    let twice = header.iter().enumerate().find(|(n, name)| !name.is_empty() && header[..*n].contains(name));
    let fault = match twice {
        Some((_, name)) => Err(at(None).problem(name, "Two columns have this name. Remove or rename one.")),
        None => check_columns(&at(None), |name| header.iter().any(|h| h == name), columns),
    };
    if let Err(problem) = fault {
        return Box::new([Err(problem)].into_iter());
    }
    Box::new(reader.into_records().filter_map(move |record| {
        let record = match record {
            Ok(record) => record,
            Err(error) => return Some(Err(at(error.position()).problem("", NOT_UTF8))),
        };
        let place = at(record.position());
        if record.iter().skip(header.len()).any(|cell| !cell.trim().is_empty()) {
            let why = format!(
                "The row has more cells than the header's {}. Put quotes around a cell that holds a comma.",
                header.len()
            );
            return Some(Err(place.problem("", why)));
        }
        let filled = record.iter().any(|cell| !cell.trim().is_empty());
        filled.then(|| Ok((place, header.iter().cloned().zip(record.iter().map(String::from)).collect())))
    }))
}

fn check_columns(place: &Place, has: impl Fn(&str) -> bool, columns: &Columns) -> Result<(), Problem> {
    let long_form = format!("item,{},question,answer", columns.by);
    if let Some(missing) = ["item", columns.by].into_iter().find(|name| !has(name)) {
        return Err(place.problem(missing, format!("This column is missing. The columns should be `{long_form}`.")));
    }
    if !has("answer") && !columns.questions.iter().any(|id| has(&id.to_lowercase())) {
        let ids = either(columns.questions.iter().map(String::as_str));
        return Err(
            place.problem("answer", format!("This column is missing. Add it, or a column for a question: {ids}."))
        );
    }
    Ok(())
}

/// Takes off the `'` that an export put before a cell that a spreadsheet would run as a formula.
fn unguarded(mut row: Row) -> Row {
    for column in row.remove("guarded").unwrap_or_default().split(';') {
        if let Some(cell) = row.get_mut(&column.trim().to_lowercase()).filter(|cell| cell.starts_with('\'')) {
            cell.remove(0);
        }
    }
    row
}

fn row_labels(place: &Place, row: Row, columns: &Columns) -> Result<Vec<LabelRecord>, Problem> {
    check_columns(place, |name| row.contains_key(name), columns)?;
    let cell = |name: &str| match row.get(name) {
        Some(cell) if cell.contains('\0') => Err(place.problem(name, HOLDS_NUL)),
        found => Ok(found.map_or("", String::as_str)),
    };
    let name = |column: &str| check_name(cell(column)?).map_err(|why| place.problem(column, why)).and(cell(column));
    let (item, by) = (name("item")?, name(columns.by)?.trim());
    let shown_first = match cell("shown_first")?.trim() {
        "" => None,
        side => Some(side.parse().map_err(|_| {
            place.problem("shown_first", format!("{} is not a reply. Use `a` or `b`, or leave it empty.", quoted(side)))
        })?),
    };
    let answers: Vec<(Option<&str>, String, String)> = if row.contains_key("answer") {
        let question = Some(cell("question")?.trim()).filter(|id| !id.is_empty());
        vec![(question, "answer".into(), "strength".into())]
    } else {
        let lower = |id: &str| id.to_lowercase();
        columns.questions.iter().map(|id| (Some(id.as_str()), lower(id), format!("{}.strength", lower(id)))).collect()
    };
    let mut labels = Vec::new();
    for (question, column, strength) in answers {
        let answer = cell(&column)?;
        if !answer.trim().is_empty() {
            labels.push(LabelRecord {
                item: item.to_owned(),
                by: by.to_owned(),
                question: question.map(String::from),
                answer: answer.to_owned(),
                strength: cell(&strength)?.to_owned(),
                shown_first,
                column,
            });
        }
    }
    Ok(labels)
}
