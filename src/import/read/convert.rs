//! Settles a file's layout, and then turns its rows into records for the sink.

use std::collections::HashSet;

use super::layout::{Layout, MappedRow};
use super::open::Contents;
use super::paths::{self, Survey};
use super::roles::ColumnRole;
use super::rows::FileRows;
use super::table::{self, Cell, Columns, FileRow};
use super::values::Values;
use super::{Context, FoundColumn, Reader, Sink, guess};
use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::quoted;
use crate::import::records::Read;

/// Makes records of one file's rows.
pub trait RowReader {
    type Record;

    fn row(&mut self, row: MappedRow<'_>, warnings: &mut Problems) -> Result<Vec<Self::Record>, Problem>;

    /// The records that are whole only once every row is read.
    fn finish(self, _warnings: &mut Problems) -> Vec<Read<Self::Record>>
    where
        Self: Sized,
    {
        Vec::new()
    }
}

impl Reader<'_> {
    pub(super) fn convert_rows<R: RowReader>(
        &mut self,
        contents: Contents,
        sink: Sink<'_, R::Record>,
        reader: R,
    ) -> Result<(), Problem> {
        let context = self.context;
        let options = &context.options;
        let mut rows =
            FileRows::new(contents, &self.start, &|name| guess::is_known_name(name, context), self.warnings)?;
        let first_rows = rows.take_first_rows(self.warnings);
        let mut values = Values::default();
        for row in first_rows.iter().flatten() {
            Survey { columns: &mut rows.columns, values: &mut values, options }.row(row, |_| true);
        }
        let mut layout = self.guess_layout(&rows.columns, &mut values, &rows.header);
        self.refuse_unless_settled(&layout, &rows.header, &first_rows, sink)?;

        let mut converter = RowConverter { reader, sink, warned_columns: HashSet::new(), has_sent_anything: false };
        let mut goes_on = first_rows.into_iter().all(|row| {
            self.found.rows += 1;
            converter.send(&layout, row, self.warnings)
        });
        while goes_on && let Some(row) = rows.next_row(self.warnings) {
            if let Ok(row) = &row {
                let mut survey = Survey { columns: &mut rows.columns, values: &mut values, options };
                survey.row(row, |n| layout.looks_inside(n, context));
                if rows.columns.list.len() > layout.columns.len() {
                    self.add_late_columns(&mut layout, &rows.columns, &mut values, &row.place)?;
                }
            }
            self.found.rows += 1;
            goes_on = converter.send(&layout, row, self.warnings);
        }
        let left_out = name_left_out(&layout, &values, &converter.warned_columns, context);
        left_out.into_iter().for_each(|why| self.warnings.warn(rows.header.problem("", why)));
        if !goes_on || converter.finish(self.warnings) {
            Ok(())
        } else if options.cut.is_some() {
            Err(self.start.blocker("", "No conversation in the file can be cut there. Choose another cut (`--cut`)."))
        } else {
            Err(table::nothing_in(&self.start))
        }
    }

    /// Guesses the layout, and notes it for the user to check.
    fn guess_layout(&mut self, columns: &Columns, values: &mut Values, header: &Place) -> Layout {
        let layout = Layout::guess(columns, values, self.context, header);
        values.settle(columns.list.len());
        self.found.columns = FoundColumn::all(&layout, values, self.context);
        self.found.format.push(layout.describe(self.context.kind).into());
        self.found.people = layout.dataset.people().iter().map(ToString::to_string).collect();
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

    /// Gives roles to JSON keys that first appear at `place`, after the sample. They may be ones that matter.
    fn add_late_columns(
        &mut self,
        layout: &mut Layout,
        columns: &Columns,
        values: &mut Values,
        place: &Place,
    ) -> Result<(), Problem> {
        layout.extend(Layout::guess(columns, values, self.context, place));
        values.settle(columns.list.len());
        self.found.columns = FoundColumn::all(layout, values, self.context);
        layout.open_questions(place, self.context).into_iter().next().map_or(Ok(()), Err)
    }
}

/// A sentence with the columns that are left out, other than those that had a warning of their own.
fn name_left_out(layout: &Layout, values: &Values, warned: &HashSet<usize>, context: &Context) -> Option<String> {
    let is_blank = |n: usize| layout.columns[n].is_unnamed() && values.of(n).is_empty();
    let unnamed = layout.left_out(context).filter(|&n| !warned.contains(&n) && !is_blank(n));
    let names: Vec<String> = unnamed.map(|n| quoted(&layout.columns[n].name)).collect();
    (!names.is_empty()).then(|| {
        format!("Not imported: {}. If one is needed, say what it holds (`--map COLUMN=ROLE`).", names.join(", "))
    })
}

/// Turns one row after another into records, and hands them to the sink.
struct RowConverter<'a, R: RowReader> {
    reader: R,
    sink: Sink<'a, R::Record>,
    /// The columns whose doubtful role the user has been warned of.
    warned_columns: HashSet<usize>,
    /// Whether the sink has had a record or a problem.
    has_sent_anything: bool,
}

impl<R: RowReader> RowConverter<'_, R> {
    /// Sends the records of a row of the file, or its problem. Returns whether to go on.
    fn send(&mut self, layout: &Layout, row: Result<FileRow, Problem>, warnings: &mut Problems) -> bool {
        let row = match row {
            Ok(row) => row,
            Err(problem) => return self.send_problem(layout, problem),
        };
        self.warn_of_doubtful_columns(layout, &row, warnings);
        if !layout.is_used_inside.contains(&true) {
            return self.send_records(layout, row, warnings);
        }
        match paths::unfold(layout, &row) {
            Ok(mut rows) => rows.all(|row| {
                self.warn_of_doubtful_columns(layout, &row, warnings);
                self.send_records(layout, row, warnings)
            }),
            Err(problem) => self.send_problem(layout, problem),
        }
    }

    fn send_records(&mut self, layout: &Layout, mut row: FileRow, warnings: &mut Problems) -> bool {
        for (cell, role) in row.cells.iter_mut().zip(&layout.roles) {
            if matches!(cell, Cell::Nested(_)) && role.as_ref().is_some_and(ColumnRole::takes_one_value) {
                *cell = cell.unwrapped();
            }
        }
        match self.reader.row(MappedRow { layout, raw: &row }, warnings) {
            Ok(records) => {
                self.has_sent_anything |= !records.is_empty();
                records.into_iter().all(|record| (self.sink)(Ok((row.place.clone(), record))))
            }
            Err(problem) => self.send_problem(layout, problem),
        }
    }

    fn send_problem(&mut self, layout: &Layout, problem: Problem) -> bool {
        self.has_sent_anything = true;
        // To leave out one utterance would leave a hole in its conversation.
        let blocks = problem.blocks || layout.has(&ColumnRole::Utterance);
        (self.sink)(Err(Problem { blocks, ..problem })) && !blocks
    }

    /// Sends what the reader has held back. Returns whether the file gave anything at all.
    fn finish(self, warnings: &mut Problems) -> bool {
        let held = self.reader.finish(warnings);
        let gave_anything = self.has_sent_anything || !held.is_empty();
        for read in held {
            let blocks = read.as_ref().is_err_and(|problem| problem.blocks);
            if !(self.sink)(read) || blocks {
                break;
            }
        }
        gave_anything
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
