//! Bytes to records. Nothing here knows of the database.
//!
//! A file is decoded, split into rows, and read through a [`Layout`] that is guessed from its first rows.

mod conversation;
mod decode;
mod delimited;
mod found;
mod guess;
mod items;
mod json;
mod labels;
mod layout;
mod ours;
mod python;
mod roles;
mod scanner;
mod table;
#[cfg(test)]
mod tests;
mod workbook;

use std::collections::HashSet;
use std::io::{BufRead, Cursor, Read as _};

pub use found::{Found, FoundColumn};
pub use roles::Role;
pub use table::column_key;

use super::records::{Entry, LabelRecord, Read};
use super::{Kind, Options, Source};
use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::{count, quoted};
use crate::study::ItemShape;
use decode::{Decoded, Detected};
use delimited::Dialect;
use json::Framing;
use layout::{Layout, Mapped};
use table::{Columns, Row};

const SNIFFED_BYTES: u64 = 256 << 10;
const SAMPLE_ROWS: usize = 50;
const SAMPLE_BYTES: usize = 8 << 20;

/// What the readers know of the study and of the user's choices.
pub struct Context {
    pub kind: Kind,
    pub options: Options,
    pub shape: ItemShape,
    pub questions: Vec<String>,
    pub text_questions: Vec<String>,
    pub systems: Vec<String>,
}

/// Takes each record or problem, and says whether to go on.
pub type Sink<'a, T> = &'a mut dyn FnMut(Read<T>) -> bool;

type Stream<T> = Box<dyn Iterator<Item = Read<T>>>;

enum Body {
    Json(Stream<String>),
    Table { rows: Stream<Vec<String>>, is_text: bool },
}

/// Reads one file.
pub struct Reader<'a> {
    context: &'a Context,
    warnings: &'a mut Problems,
    start: Place,
    found: Found,
    detected: Option<Detected>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &Source, context: &'a Context, warnings: &'a mut Problems) -> Self {
        let start = Place { file: source.name.clone(), line: 1 };
        let file = source.name.to_string();
        Self { context, warnings, start, found: Found { file, ..Found::default() }, detected: None }
    }

    pub fn dialogues(mut self, source: Source, sink: Sink<'_, Entry>) -> Found {
        let outcome = self.open(source).and_then(|body| self.entries(body, sink));
        self.finish(outcome, sink)
    }

    fn entries(&mut self, mut body: Body, sink: Sink<'_, Entry>) -> Result<(), Problem> {
        let context = self.context;
        let mut spellings = items::TagSpellings::default();
        let mut checked = |place: &Place, entry: Entry, warnings: &mut Problems| {
            entry.record.check(place)?;
            if entry.record.turns.iter().any(|turn| turn.text.trim().is_empty()) {
                warnings.warn(place.problem("", "A turn of the conversation is empty. Raters will see it so."));
            }
            spellings.compare(place, &entry.record, warnings);
            Ok(entry)
        };
        if let Body::Json(mut records) = body {
            let first: Vec<Read<String>> = records.by_ref().take(3).collect();
            let ours = first.iter().flatten().any(|(at, text)| json::cells(at, text).is_ok_and(|c| ours::is_ours(&c)));
            let records = Box::new(first.into_iter().chain(records));
            if ours {
                self.found.format.push("blindpair items".into());
                for record in records {
                    self.found.rows += 1;
                    let read = |(place, text): (Place, String)| {
                        let entry = ours::entry(&place, &text, self.warnings)?;
                        checked(&place, entry, self.warnings).map(|entry| (place, entry))
                    };
                    if !sink(record.and_then(read)) {
                        break;
                    }
                }
                return Ok(());
            }
            body = Body::Json(records);
        }
        let mut written = items::Written::default();
        self.rows(body, sink, |row, warnings| {
            let entry = items::from_row(row, context, &mut written, warnings)?;
            Ok(vec![checked(&row.row.place, entry, warnings)?])
        })
    }

    pub fn labels(mut self, source: Source, sink: Sink<'_, LabelRecord>) -> Found {
        let context = self.context;
        let outcome = self.open(source).and_then(|body| self.rows(body, sink, |row, _| labels::from_row(row, context)));
        self.finish(outcome, sink)
    }

    fn finish<T>(mut self, outcome: Result<(), Problem>, sink: Sink<'_, T>) -> Found {
        if let Err(problem) = outcome {
            sink(Err(problem));
        }
        if let Some(detected) = &self.detected {
            let name = detected.get().map_or("UTF-8", |encoding| encoding.name());
            self.found.format.insert(self.found.format.len().min(1), name.into());
            if !name.starts_with("UTF") && self.context.options.encoding.is_none() {
                let why = format!(
                    "The file is not UTF-8, and is read as {name}. If its letters come out wrong, name the encoding \
                     (`--encoding`)."
                );
                self.warnings.warn(self.start.problem("", why));
            }
        }
        self.found
    }

    /// Tells the format by the content, whatever the file is called.
    fn open(&mut self, source: Source) -> Result<Body, Problem> {
        let (magic, input) = self.sniff(source.content, 8)?;
        let refuse = |what: &str| Err(self.start.blocker("", what));
        match &magic[..] {
            [b'P', b'K', 3, 4, ..] => {
                let wanted = self.context.options.sheet.as_deref();
                self.found.format.push(found::WORKBOOK.into());
                let known = |name: &str| guess::is_known(name, self.context);
                let sheet = workbook::Sheet::open(&self.start, input, wanted, &known, &mut self.found.sheets)?;
                if wanted.is_none() && self.found.sheets.len() > 1 {
                    let why = format!(
                        "Only the sheet {} is read. Choose another if need be (`--sheet`).",
                        quoted(&sheet.name)
                    );
                    self.warnings.warn(self.start.problem("", why));
                }
                self.found.format.push(format!("sheet {}", sheet.name));
                return Ok(Body::Table { rows: Box::new(sheet.rows(self.start.clone())), is_text: false });
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                return refuse("This is an old or password-protected Office file. Save it as plain .xlsx or CSV.");
            }
            [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => return refuse("This file is compressed. Unpack it."),
            [b'P', b'A', b'R', b'1', ..] | [b'%', b'P', b'D', b'F', ..] | [0x89, b'P', b'N', b'G', ..] => {
                return refuse("This file is not text or a workbook. Save its rows as CSV or JSON Lines.");
            }
            _ => {}
        }
        let (decoded, detected) = Decoded::new(input, self.context.options.encoding);
        self.detected = Some(detected);
        let (start, text) = self.sniff(decoded, SNIFFED_BYTES)?;
        if let Some(framing) = Framing::of(&start) {
            self.found.format.push(framing.name().into());
            return Ok(Body::Json(Box::new(json::records(source.name, text, framing))));
        }
        let dialect = Dialect::of(&start, &|name| guess::is_known(name, self.context));
        self.found.format.push(dialect.name().into());
        Ok(Body::Table { rows: Box::new(delimited::rows(source.name, text, dialect)), is_text: true })
    }

    /// The input's start, and the whole input again.
    fn sniff<R: BufRead>(&self, mut input: R, bytes: u64) -> Result<(Vec<u8>, impl BufRead + use<R>), Problem> {
        let mut start = Vec::new();
        let read = input.by_ref().take(bytes).read_to_end(&mut start);
        read.map_err(|error| self.start.blocker("", format!("The file cannot be read: {error}.")))?;
        Ok((start.clone(), Cursor::new(start).chain(input)))
    }

    /// Finds the header, and leaves the rows below it.
    fn header(&mut self, rows: &mut Stream<Vec<String>>) -> Result<(Place, Columns), Problem> {
        let mut top: Vec<Read<Vec<String>>> = rows.by_ref().take(table::HEADER_WITHIN).collect();
        let good: Vec<&(Place, Vec<String>)> = top.iter().flatten().collect();
        let cells: Vec<&Vec<String>> = good.iter().map(|row| &row.1).collect();
        let found = table::header_among(&cells, &|name| guess::is_known(name, self.context));
        let line = found.map_or(u64::MAX, |n| good[n].0.line);
        if let Some(Err(problem)) = top.iter().find(|row| row.as_ref().is_err_and(|problem| problem.line < line)) {
            return Err(Problem { blocks: true, ..problem.clone() });
        }
        let above = found.ok_or_else(|| table::nothing_in(&self.start))?;
        let (place, header) = good[above].clone();
        if above > 0 {
            let why = format!("This row is read as the header, which leaves out {} above it.", count(above, "row"));
            self.warnings.warn(place.problem("", why));
        }
        let rest = std::mem::replace(rows, Box::new(std::iter::empty()));
        *rows = Box::new(top.split_off(above + 1).into_iter().chain(rest));
        Columns::from_header(&place, &header).map(|columns| (place, columns))
    }

    fn rows<T>(
        &mut self,
        mut body: Body,
        sink: Sink<'_, T>,
        mut convert: impl FnMut(Mapped<'_>, &mut Problems) -> Result<Vec<T>, Problem>,
    ) -> Result<(), Problem> {
        let (header, mut columns) = match &mut body {
            Body::Table { rows, .. } => self.header(rows)?,
            Body::Json(_) => (self.start.clone(), Columns::default()),
        };
        let mut first = Vec::new();
        let mut bytes = 0;
        while first.len() < SAMPLE_ROWS
            && bytes < SAMPLE_BYTES
            && let Some(row) = body.next_row(&mut columns)
        {
            bytes += row.iter().flat_map(|row| &row.cells).map(|cell| cell.text().len()).sum::<usize>();
            first.push(row);
        }
        let sample: Vec<&Row> = first.iter().flatten().collect();
        let mut layout = Layout::guess(&columns, &sample, self.context);
        self.found.columns = FoundColumn::all(&layout, &sample, self.context);
        self.found.format.push(layout.describe(self.context.kind).into());
        let mut asked = if sample.is_empty() { Vec::new() } else { layout.questions(&header, self.context) };
        if !asked.is_empty() || sample.is_empty() {
            asked.extend(first.iter().filter_map(|row| row.as_ref().err().cloned()));
            let last = asked.pop().unwrap_or_else(|| table::nothing_in(&self.start));
            for problem in asked {
                sink(Err(problem));
            }
            return Err(Problem { blocks: true, ..last });
        }
        let mut any = false;
        let mut remarked = HashSet::new();
        let mut pass = |this: &mut Self, layout: &Layout, row: &Result<Row, Problem>| {
            this.found.rows += 1;
            for (n, cell) in row.iter().flat_map(|row| row.cells.iter().enumerate()) {
                if let (Some(why), Ok(row)) = (layout.doubt(n, cell).filter(|_| remarked.insert(n)), row) {
                    this.warnings.warn(row.place.problem(&layout.columns[n].name, why));
                }
            }
            let read = row.as_ref().map_err(Problem::clone);
            match read.and_then(|row| Ok((&row.place, convert(Mapped { layout, row }, this.warnings)?))) {
                Ok((place, records)) => {
                    any |= !records.is_empty();
                    records.into_iter().all(|record| sink(Ok((place.clone(), record))))
                }
                Err(problem) => {
                    any = true;
                    let blocks = problem.blocks;
                    sink(Err(problem)) && !blocks
                }
            }
        };
        let mut going = first.iter().all(|row| pass(self, &layout, row));
        while going && let Some(row) = body.next_row(&mut columns) {
            // A key that first appears this late may be one that matters.
            if let Some(row) = row.as_ref().ok().filter(|_| columns.list.len() > layout.columns.len()) {
                let sample = [&sample[..], &[row]].concat();
                let known = std::mem::replace(&mut layout, Layout::guess(&columns, &sample, self.context));
                layout.roles.splice(..known.roles.len(), known.roles);
                layout.doubts.splice(..known.doubts.len(), known.doubts);
                self.found.columns = FoundColumn::all(&layout, &sample, self.context);
                layout.questions(&row.place, self.context).into_iter().next().map_or(Ok(()), Err)?;
            }
            going = pass(self, &layout, &row);
        }
        if any { Ok(()) } else { Err(table::nothing_in(&self.start)) }
    }
}

impl Body {
    fn next_row(&mut self, columns: &mut Columns) -> Option<Result<Row, Problem>> {
        Some(match self {
            Self::Json(records) => records.next()?.and_then(|(place, text)| {
                let cells = json::cells(&place, &text)?;
                columns.keyed_row(place, cells)
            }),
            Self::Table { rows, is_text } => {
                rows.next()?.and_then(|(place, cells)| columns.row(place, cells, *is_text))
            }
        })
    }
}
