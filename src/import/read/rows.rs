//! An opened file as rows under named columns: a table's rows below its header, or a row for each JSON object.

use super::open::Contents;
use super::table::{self, Cell, Columns, FileRow, IsKnownName};
use super::{Stream, json, structure};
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
    records_read: u64,
    /// The columns whose texts mostly spell lists or objects, and so are read as those.
    json_columns: Vec<usize>,
}

impl FileRows {
    pub fn new(
        contents: Contents,
        start: &Place,
        known: IsKnownName<'_>,
        warnings: &mut Problems,
    ) -> Result<Self, Problem> {
        let Contents::Table { mut rows, is_text } = contents else {
            return Ok(Self::under(start.clone(), Columns::default(), contents));
        };
        let mut top: Vec<Read<Vec<String>>> = rows.by_ref().take(table::HEADER_WITHIN).collect();
        let header = find_header(&top, start, known)?;
        if header.rows_above > 0 {
            let left_out = count(header.rows_above, "row");
            let why = format!("This row is read as the header, which leaves out {left_out} above it.");
            warnings.warn(header.place.problem("", why));
        }
        let columns = Columns::from_header(&header.place, &header.names)?;
        let mut below = top.split_off(header.rows_above + 1);
        if let Some(last) = below[..below.len().min(2)].iter().rposition(is_qualtrics_header) {
            below.drain(..=last);
            let why = format!("The header goes on for {}, as in an export from Qualtrics.", count(last + 1, "row"));
            warnings.warn(header.place.problem("", why));
        }
        let rows: Stream<Vec<String>> = Box::new(below.into_iter().chain(rows));
        Ok(Self::under(header.place, columns, Contents::Table { rows, is_text }))
    }

    fn under(header: Place, columns: Columns, unread: Contents) -> Self {
        Self { header, columns, unread, records_read: 0, json_columns: Vec::new() }
    }

    pub fn next_row(&mut self, warnings: &mut Problems) -> Option<Result<FileRow, Problem>> {
        let row = match &mut self.unread {
            Contents::Json(records) => records.next()?.and_then(|(place, text)| {
                let cells = json::cells_without_nan(&place, &text, warnings)?;
                self.columns.keyed_row(place, cells)
            }),
            Contents::Table { rows, is_text } => {
                rows.next()?.and_then(|(place, cells)| self.columns.row(place, cells, *is_text))
            }
        };
        self.records_read += 1;
        Some(row.map(|row| self.with_json_cells(FileRow { record: self.records_read, ..row })))
    }

    /// Takes the first rows, good or bad, from which the layout is guessed.
    pub fn take_first_rows(&mut self, warnings: &mut Problems) -> Vec<Result<FileRow, Problem>> {
        let mut first_rows = Vec::new();
        let mut bytes = 0;
        while first_rows.len() < SAMPLE_ROWS
            && bytes < SAMPLE_BYTES
            && let Some(row) = self.next_row(warnings)
        {
            if let Ok(row) = &row {
                bytes += row.cells.iter().map(|cell| cell.text().len()).sum::<usize>();
            }
            first_rows.push(row);
        }
        // One reply that is JSON, among many that are not, is what its author wrote.
        let is_mostly_json = |&n: &usize| {
            let texts = first_rows.iter().flatten().map(|row| row.cell(n).text().trim());
            let filled: Vec<&str> = texts.filter(|text| !text.is_empty()).collect();
            2 * filled.iter().filter(|text| structure::as_json(text).is_some()).count() > filled.len()
        };
        self.json_columns = (0..self.columns.list.len()).filter(is_mostly_json).collect();
        first_rows.into_iter().map(|row| row.map(|row| self.with_json_cells(row))).collect()
    }

    fn with_json_cells(&self, mut row: FileRow) -> FileRow {
        for &n in &self.json_columns {
            if let Cell::Text(text) = row.cell(n)
                && let Some(json) = structure::as_json(text)
            {
                row.cells[n] = Cell::Nested(json.into_owned());
            }
        }
        row
    }
}

/// Whether this is a further row of a Qualtrics header, which has the questions' wording and then their inner ids.
fn is_qualtrics_header(row: &Read<Vec<String>>) -> bool {
    let is_of_a_header = |cell: &String| cell == "Response ID" || cell.starts_with("{\"ImportId\"");
    row.as_ref().is_ok_and(|(_, cells)| cells.iter().any(is_of_a_header))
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
