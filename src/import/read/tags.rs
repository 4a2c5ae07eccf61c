//! A table of tags: a column of dialogues' ids, and a column a tag.

use super::guess::{self, DIALOGUE_IDS, same_name};
use super::open::Contents;
use super::rows::FileRows;
use super::table::{self, Cell, Columns, FileRow, HOLDS_NUL};
use super::{Reader, Sink};
use crate::base::problems::Problem;
use crate::import::records::TagRecord;

impl Reader<'_> {
    pub(super) fn read_tags(&mut self, contents: Contents, sink: Sink<'_, TagRecord>) -> Result<(), Problem> {
        let known = |name: &str| guess::is_known_name(name, self.context);
        let mut rows = FileRows::new(contents, &self.start, &known, self.warnings)?;
        while let Some(row) = rows.next_row(self.warnings) {
            self.found.rows += 1;
            let read = row.and_then(|row| Ok((row.place.clone(), record(&rows.columns, &row)?)));
            let blocks = read.as_ref().is_err_and(|problem| problem.blocks);
            if !sink(read) || blocks {
                break;
            }
        }
        if self.found.rows == 0 { Err(table::nothing_in(&self.start)) } else { Ok(()) }
    }
}

fn record(columns: &Columns, row: &FileRow) -> Result<TagRecord, Problem> {
    let named = |name| columns.list.iter().position(|column| same_name(&column.key, name));
    let Some(ids) = ["dialogue"].into_iter().chain(DIALOGUE_IDS.split(' ')).find_map(named) else {
        return Err(row.place.blocker("dialogue", "This column is missing. Add it, with each dialogue's id."));
    };
    let mut record = TagRecord::default();
    for (n, (column, cell)) in columns.list.iter().zip(&row.cells).enumerate() {
        let text = cell.text().trim();
        match cell {
            _ if text.is_empty() || column.is_unnamed() || column.key == "guarded" => {}
            _ if text.contains('\0') => return Err(row.place.problem(&column.name, HOLDS_NUL)),
            Cell::Nested(_) => {
                return Err(row.place.problem(&column.name, "This is a list or an object. Write one value."));
            }
            _ if n == ids => text.clone_into(&mut record.dialogue),
            _ => drop(record.tags.insert(column.key.clone(), text.to_owned())),
        }
    }
    if record.dialogue.is_empty() {
        return Err(row.place.problem(&columns.list[ids].name, "This is empty. Give the dialogue's id."));
    }
    Ok(record)
}
