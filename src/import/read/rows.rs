//! An opened file as rows under named columns: a table's rows below its header, or a row for each JSON object.

use super::open::Contents;
use super::table::{self, Columns, FileRow, IsKnownName};
use super::{Stream, json};
use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::count;
use crate::import::records::Read;

const SAMPLE_ROWS: usize = 50;
const SAMPLE_BYTES: usize = 8 << 20;

pub struct FileRows {
    /// Where the columns are named: a table's header, or the start of a JSON file.
    pub header: Place,
    /// The columns so far. Any JSON object may add one.
    pub columns: Columns,
    unread: Contents,
}

impl FileRows {
    pub fn new(
        contents: Contents,
        start: &Place,
        known: IsKnownName<'_>,
        warnings: &mut Problems,
    ) -> Result<Self, Problem> {
        let Contents::Table { mut rows, is_text } = contents else {
            return Ok(Self { header: start.clone(), columns: Columns::default(), unread: contents });
        };
        let mut top: Vec<Read<Vec<String>>> = rows.by_ref().take(table::HEADER_WITHIN).collect();
        let header = find_header(&top, start, known)?;
        if header.rows_above > 0 {
            let left_out = count(header.rows_above, "row");
            let why = format!("This row is read as the header, which leaves out {left_out} above it.");
            warnings.warn(header.place.problem("", why));
        }
        let columns = Columns::from_header(&header.place, &header.names)?;
        let below: Stream<Vec<String>> = Box::new(top.split_off(header.rows_above + 1).into_iter().chain(rows));
        Ok(Self { header: header.place, columns, unread: Contents::Table { rows: below, is_text } })
    }

    pub fn next_row(&mut self) -> Option<Result<FileRow, Problem>> {
        Some(match &mut self.unread {
            Contents::Json(records) => records.next()?.and_then(|(place, text)| {
                let cells = json::cells(&place, &text)?;
                self.columns.keyed_row(place, cells)
            }),
            Contents::Table { rows, is_text } => {
                rows.next()?.and_then(|(place, cells)| self.columns.row(place, cells, *is_text))
            }
        })
    }

    /// Takes the first rows, good or bad, from which the layout is guessed.
    pub fn take_first_rows(&mut self) -> Vec<Result<FileRow, Problem>> {
        let mut first_rows = Vec::new();
        let mut bytes = 0;
        while first_rows.len() < SAMPLE_ROWS
            && bytes < SAMPLE_BYTES
            && let Some(row) = self.next_row()
        {
            if let Ok(row) = &row {
                bytes += row.cells.iter().map(|cell| cell.text().len()).sum::<usize>();
            }
            first_rows.push(row);
        }
        first_rows
    }
}

struct HeaderRow {
    place: Place,
    names: Vec<String>,
    rows_above: usize,
}

/// The header among a table's top rows. An unreadable row above it stops the import, as it may be the real one.
fn find_header(top: &[Read<Vec<String>>], start: &Place, known: IsKnownName<'_>) -> Result<HeaderRow, Problem> {
    let readable: Vec<&(Place, Vec<String>)> = top.iter().flatten().collect();
    let cells: Vec<&Vec<String>> = readable.iter().map(|(_, cells)| cells).collect();
    let header = table::header_among(&cells, known).map(|rows_above| {
        let (place, names) = readable[rows_above].clone();
        HeaderRow { place, names, rows_above }
    });
    let header_line = header.as_ref().map_or(u64::MAX, |header| header.place.line);
    let mut problems = top.iter().filter_map(|row| row.as_ref().err());
    if let Some(problem) = problems.find(|problem| problem.line < header_line) {
        return Err(Problem { blocks: true, ..problem.clone() });
    }
    header.ok_or_else(|| table::nothing_in(start))
}
