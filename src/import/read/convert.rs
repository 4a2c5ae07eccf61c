//! Settles a file's layout, and then turns its rows into records for the sink.

use std::collections::HashSet;

use super::layout::{Layout, MappedRow};
use super::open::Contents;
use super::rows::FileRows;
use super::table::{self, Columns, FileRow};
use super::{FoundColumn, Reader, Sink, guess};
use crate::base::problems::{Place, Problem, Problems};

impl Reader<'_> {
    pub(super) fn convert_rows<T>(
        &mut self,
        contents: Contents,
        sink: Sink<'_, T>,
        to_records: impl FnMut(MappedRow<'_>, &mut Problems) -> Result<Vec<T>, Problem>,
    ) -> Result<(), Problem> {
        let known = |name: &str| guess::is_known_name(name, self.context);
        let mut rows = FileRows::new(contents, &self.start, &known, self.warnings)?;
        let first_rows = rows.take_first_rows();
        let sample: Vec<&FileRow> = first_rows.iter().flatten().collect();
        let mut layout = self.guess_layout(&rows.columns, &sample);
        self.refuse_unless_settled(&layout, &rows.header, &first_rows, sink)?;

        let mut converter = RowConverter { to_records, sink, warned_columns: HashSet::new(), has_sent_anything: false };
        let mut goes_on = first_rows.iter().all(|row| {
            self.found.rows += 1;
            converter.send(&layout, row, self.warnings)
        });
        while goes_on && let Some(row) = rows.next_row() {
            if let Ok(row) = &row
                && rows.columns.list.len() > layout.columns.len()
            {
                self.add_late_columns(&mut layout, &rows.columns, &sample, row)?;
            }
            self.found.rows += 1;
            goes_on = converter.send(&layout, &row, self.warnings);
        }
        if converter.has_sent_anything { Ok(()) } else { Err(table::nothing_in(&self.start)) }
    }

    /// Guesses the layout, and notes it for the user to check.
    fn guess_layout(&mut self, columns: &Columns, sample: &[&FileRow]) -> Layout {
        let layout = Layout::guess(columns, sample, self.context);
        self.found.columns = FoundColumn::all(&layout, sample, self.context);
        self.found.format.push(layout.describe(self.context.kind).into());
        layout
    }

    /// Stops the import if the layout leaves questions for the user, or none of the first rows can be read.
    /// Every question and bad row is reported: the last as the error, and the others to the sink.
    fn refuse_unless_settled<T>(
        &self,
        layout: &Layout,
        header: &Place,
        first_rows: &[Result<FileRow, Problem>],
        sink: Sink<'_, T>,
    ) -> Result<(), Problem> {
        let mut problems = Vec::new();
        if first_rows.iter().any(Result::is_ok) {
            problems = layout.open_questions(header, self.context);
            if problems.is_empty() {
                return Ok(());
            }
        }
        problems.extend(first_rows.iter().filter_map(|row| row.as_ref().err().cloned()));
        let last = problems.pop().unwrap_or_else(|| table::nothing_in(&self.start));
        for problem in problems {
            sink(Err(problem));
        }
        Err(Problem { blocks: true, ..last })
    }

    /// Gives roles to JSON keys that first appear in `row`, after the sample. They may be ones that matter.
    fn add_late_columns(
        &mut self,
        layout: &mut Layout,
        columns: &Columns,
        sample: &[&FileRow],
        row: &FileRow,
    ) -> Result<(), Problem> {
        let sample = [sample, &[row]].concat();
        layout.guess_new_columns(columns, &sample, self.context);
        self.found.columns = FoundColumn::all(layout, &sample, self.context);
        match layout.open_questions(&row.place, self.context).into_iter().next() {
            Some(question) => Err(question),
            None => Ok(()),
        }
    }
}

/// Turns one row after another into records, and hands them to the sink.
struct RowConverter<'a, T, F> {
    to_records: F,
    sink: Sink<'a, T>,
    /// The columns whose doubtful role the user has been warned of.
    warned_columns: HashSet<usize>,
    /// Whether the sink has had a record or a problem.
    has_sent_anything: bool,
}

impl<T, F: FnMut(MappedRow<'_>, &mut Problems) -> Result<Vec<T>, Problem>> RowConverter<'_, T, F> {
    /// Sends the row's records, or its problem. Returns whether to go on.
    fn send(&mut self, layout: &Layout, row: &Result<FileRow, Problem>, warnings: &mut Problems) -> bool {
        let row = match row {
            Ok(row) => row,
            Err(problem) => return self.send_problem(problem.clone()),
        };
        self.warn_of_doubtful_columns(layout, row, warnings);
        match (self.to_records)(MappedRow { layout, raw: row }, warnings) {
            Ok(records) => {
                self.has_sent_anything |= !records.is_empty();
                records.into_iter().all(|record| (self.sink)(Ok((row.place.clone(), record))))
            }
            Err(problem) => self.send_problem(problem),
        }
    }

    fn send_problem(&mut self, problem: Problem) -> bool {
        self.has_sent_anything = true;
        let blocks = problem.blocks;
        (self.sink)(Err(problem)) && !blocks
    }

    /// Warns once of each doubtful column, at the first row that fills it.
    fn warn_of_doubtful_columns(&mut self, layout: &Layout, row: &FileRow, warnings: &mut Problems) {
        for (n, cell) in row.cells.iter().enumerate() {
            if let Some(why) = layout.doubt(n, cell)
                && self.warned_columns.insert(n)
            {
                warnings.warn(row.place.problem(&layout.columns[n].name, why));
            }
        }
    }
}
