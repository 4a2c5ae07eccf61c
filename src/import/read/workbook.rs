//! Excel workbooks. A sheet's rows pass through a temporary file, so they need not fit in memory.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::table::{self, IsKnownName};
use crate::base::problems::{Place, Problem};
use crate::base::prose::{either, quoted};
use crate::import::{limits, records};

type Workbook = Xlsx<BufReader<File>>;

/// A sheet whose rows have been copied to a temporary file.
pub struct SpooledSheet {
    pub name: String,
    rows: File,
}

impl SpooledSheet {
    /// Opens the `wanted` sheet, or the only one with a header that is `known`. `names` receives those that hold anything.
    pub fn open(
        start: &Place,
        input: impl Read,
        wanted: Option<&str>,
        known: IsKnownName<'_>,
        names: &mut Vec<String>,
    ) -> Result<Self, Problem> {
        let unreadable = |error: io::Error| {
            start.blocker("", format!("This cannot be read as an Excel workbook: {error}. Save it as .xlsx or CSV."))
        };
        let mut workbook = unpack(input).map_err(unreadable)?;
        let shown =
            |sheet: &&calamine::Sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible;
        *names = workbook.sheets_metadata().iter().filter(shown).map(|sheet| sheet.name.clone()).collect();
        names.retain(|name| holds_anything(&mut workbook, name));
        let name = choose_sheet(&mut workbook, names, wanted, known, start)?;
        Ok(Self { name: name.clone(), rows: spool_rows(&mut workbook, name).map_err(unreadable)? })
    }

    /// The rows that hold anything. A row's number stands as its line.
    pub fn rows(self, start: Place) -> impl Iterator<Item = records::Read<Vec<String>>> {
        serde_json::Deserializer::from_reader(BufReader::new(self.rows)).into_iter().map(move |row| match row {
            Ok((line, cells)) => Ok((Place { line, ..start.clone() }, cells)),
            Err(error) => Err(start.blocker("", format!("The sheet cannot be read: {error}. Try again."))),
        })
    }
}

fn choose_sheet<'a>(
    workbook: &mut Workbook,
    names: &'a [String],
    wanted: Option<&str>,
    known: IsKnownName<'_>,
    start: &Place,
) -> Result<&'a String, Problem> {
    let all = || either(names.iter().take(20).map(String::as_str));
    match (wanted, names) {
        (_, []) => Err(table::nothing_in(start)),
        (None, [only]) => Ok(only),
        (None, _) => {
            let mut with_header = names.iter().filter(|name| has_header(workbook, name, known));
            let only = with_header.next().filter(|_| with_header.next().is_none());
            only.ok_or_else(|| {
                start.blocker("", format!("The workbook has several sheets. Choose one (`--sheet`): {}.", all()))
            })
        }
        (Some(wanted), _) => names.iter().find(|name| name.eq_ignore_ascii_case(wanted.trim())).ok_or_else(|| {
            start.blocker("", format!("The workbook has no sheet {}. Choose {}.", quoted(wanted), all()))
        }),
    }
}

fn too_large() -> io::Error {
    io::Error::other(format!("it unpacks to more than {} GiB", limits::UNPACKED_WORKBOOK_BYTES >> 30))
}

fn unpack(input: impl Read) -> io::Result<Workbook> {
    let mut file = tempfile::tempfile()?;
    let mut room = limits::UNPACKED_WORKBOOK_BYTES;
    let packed = io::copy(&mut input.take(room + 1), &mut file)?;
    if packed > room {
        return Err(too_large());
    }
    let mut zip = zip::ZipArchive::new(BufReader::new(&file)).map_err(io::Error::other)?;
    if zip.decompressed_size().is_some_and(|size| size > room.into()) {
        return Err(too_large());
    }
    // The sizes that a zip declares may be false.
    let most_held = limits::HELD_WORKBOOK_BYTES.max(packed * limits::HELD_WORKBOOK_RATIO);
    let mut held = 0;
    for n in 0..zip.len() {
        let part = zip.by_index(n).map_err(io::Error::other)?;
        let is_streamed = part.name_raw().starts_with(b"xl/worksheets/");
        let most = if is_streamed { room } else { room.min(most_held - held) };
        let size = io::copy(&mut part.take(most + 1), &mut io::sink())?;
        room = room.checked_sub(size).ok_or_else(too_large)?;
        held += if is_streamed { 0 } else { size };
        if held > most_held {
            return Err(io::Error::other(format!("its shared texts unpack to more than {} MiB", most_held >> 20)));
        }
    }
    file.rewind()?;
    Xlsx::new(BufReader::new(file)).map_err(io::Error::other)
}

/// Whether the sheet has a filled cell. A damaged sheet counts, so that its fault is reported.
fn holds_anything(workbook: &mut Workbook, name: &str) -> bool {
    let Ok(mut cells) = workbook.worksheet_cells_reader(name) else { return true };
    std::iter::from_fn(|| cells.next_cell().transpose())
        .any(|cell| !cell.is_ok_and(|cell| *cell.get_value() == DataRef::Empty))
}

/// Whether one of the sheet's first rows has two cells that read like the names of columns.
fn has_header(workbook: &mut Workbook, name: &str, known: IsKnownName<'_>) -> bool {
    let Ok(mut cells) = workbook.worksheet_cells_reader(name) else { return true };
    let top = std::iter::from_fn(|| cells.next_cell().ok().flatten()).take(table::HEADER_WITHIN * limits::COLUMNS);
    let top = top.take_while(|cell| (cell.get_position().0 as usize) < table::HEADER_WITHIN);
    let rows: Vec<u32> = top.filter(|cell| known(&spell(cell.get_value()))).map(|cell| cell.get_position().0).collect();
    rows.windows(2).any(|two| two[0] == two[1])
}

/// Copies a sheet's rows to a temporary file, each as JSON of its number and its cells.
fn spool_rows(workbook: &mut Workbook, name: &str) -> io::Result<File> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(io::Error::other)?;
    let mut spool = BufWriter::new(tempfile::tempfile()?);
    let mut number = 0;
    let mut row = Vec::<String>::new();
    let mut row_bytes = 0;
    let mut bytes = 0;
    loop {
        let cell = cells.next_cell().map_err(io::Error::other)?;
        if !row.is_empty() && cell.as_ref().is_none_or(|cell| cell.get_position().0 != number) {
            serde_json::to_writer(&mut spool, &(u64::from(number) + 1, &row))?;
            bytes += (row_bytes + row.len()) as u64;
            row = Vec::new();
            row_bytes = 0;
        }
        let Some(cell) = cell else { break };
        let text = spell(cell.get_value());
        let column = cell.get_position().1 as usize;
        if text.trim().is_empty() {
            continue;
        }
        // A shared string is stored once, however many cells show it.
        row_bytes += text.len();
        if bytes > limits::UNPACKED_WORKBOOK_BYTES {
            return Err(too_large());
        }
        number = cell.get_position().0;
        if column >= limits::COLUMNS || row_bytes > limits::RECORD_BYTES {
            let row = u64::from(number) + 1;
            let mib = limits::RECORD_BYTES >> 20;
            return Err(io::Error::other(format!("row {row} is over {} columns or {mib} MiB", limits::COLUMNS)));
        }
        row.resize(row.len().max(column + 1), String::new());
        row[column] = text;
    }
    spool.flush()?;
    let mut file = spool.into_inner()?;
    file.rewind()?;
    Ok(file)
}

fn spell(value: &DataRef<'_>) -> String {
    match value {
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Int(number) => number.to_string(),
        // Excel keeps 15 digits. The exponent shows that the rest are lost, and such an id is refused.
        DataRef::Float(number) if number.abs() >= 1e15 => format!("{number:.14E}"),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(yes) => yes.to_string(),
        DataRef::DateTime(date) if (0.0..3e6).contains(&date.as_f64()) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}").replace(" 00:00:00", "")
        }
        DataRef::DateTime(date) => date.as_f64().to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}
