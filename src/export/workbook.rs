//! The Excel workbook. Text goes into text cells, which are never formulas.
//!
//! Memory holds one row. The rows before it wait, as plain XML, in an unnamed temporary file for each sheet.

use std::fs::File;
use std::io::{self, Seek};
use std::panic::{self, AssertUnwindSafe};
use std::sync::LazyLock;

use regex::Regex;
use rust_xlsxwriter::{ColNum, DocProperties, ExcelDateTime, Format, RowNum, Worksheet, XlsxError};
use serde_json::Value;

use super::archive::COMPRESSION_LEVEL;

/// Excel's limit, with the header.
const ROWS_A_SHEET: RowNum = 1_048_576;
/// A sheet of 4 GB needs a kind of zip that Excel may refuse.
const BYTES_A_SHEET: usize = 3 << 30;
/// Excel's limit, in UTF-16 units.
const LONGEST_CELL: usize = 32_767;
const CUT: &str = " [cut to fit Excel; the CSV has it all]";

pub struct Workbook {
    book: rust_xlsxwriter::Workbook,
    sheet: CurrentSheet,
}

/// The sheet that rows go to, which is the workbook's last.
#[derive(Default)]
struct CurrentSheet {
    table: &'static str,
    columns: Vec<&'static str>,
    /// Which of its table's sheets this is, from 1.
    part: u32,
    rows: RowNum,
    estimated_bytes: usize,
}

impl CurrentSheet {
    fn name(&self) -> String {
        if self.part == 1 { self.table.to_owned() } else { format!("{} {}", self.table, self.part) }
    }

    fn is_full(&self) -> bool {
        self.rows == ROWS_A_SHEET || self.estimated_bytes > BYTES_A_SHEET
    }
}

impl Workbook {
    pub fn new() -> io::Result<Self> {
        // A fixed date in place of the time of day, so that the same tables give the same checksum.
        let created = ExcelDateTime::from_ymd(1980, 1, 1).map_err(io::Error::other)?;
        let mut book = rust_xlsxwriter::Workbook::new();
        book.set_properties(&DocProperties::new().set_creation_datetime(&created));
        book.set_zip_compression_level(COMPRESSION_LEVEL);
        Ok(Self { book, sheet: CurrentSheet::default() })
    }

    /// Begins a table, on a new sheet.
    pub fn start(&mut self, table: &'static str, columns: &[&'static str]) -> io::Result<()> {
        self.sheet = CurrentSheet { table, columns: columns.to_vec(), ..CurrentSheet::default() };
        catching_write_failures(|| self.add_sheet())
    }

    /// Writes an object's values under the columns of their names. A table that outgrows a sheet goes on in the next.
    pub fn row(&mut self, row: &Value) -> io::Result<()> {
        catching_write_failures(|| {
            if self.sheet.is_full() {
                self.add_sheet()?;
            }
            self.write_row(row)
        })
    }

    /// Returns the workbook in an unnamed temporary file, ready to be read.
    pub fn finish(mut self) -> io::Result<File> {
        let mut file = tempfile::tempfile()?;
        catching_write_failures(|| self.book.save_to_writer(&mut file))?;
        file.rewind()?;
        Ok(file)
    }

    fn add_sheet(&mut self) -> Result<(), XlsxError> {
        self.sheet.part += 1;
        self.sheet.rows = 1;
        self.sheet.estimated_bytes = 0;
        let worksheet = self.book.add_worksheet_with_constant_memory()?;
        worksheet.set_name(self.sheet.name())?;
        worksheet.set_freeze_panes(1, 0)?;
        let bold = Format::new().set_bold();
        for (column, &name) in (0..).zip(&self.sheet.columns) {
            worksheet.write_string_with_format(0, column, name, &bold)?;
        }
        Ok(())
    }

    fn write_row(&mut self, row: &Value) -> Result<(), XlsxError> {
        let worksheet = self.book.worksheets_mut().last_mut().expect("a table is started before its rows");
        for (column, &name) in (0..).zip(&self.sheet.columns) {
            let value = &row[name];
            Cell { worksheet, row: self.sheet.rows, column }.write(value)?;
            self.sheet.estimated_bytes += estimated_bytes(value);
        }
        self.sheet.rows += 1;
        Ok(())
    }
}

/// Runs a call to rust_xlsxwriter, which panics when it cannot write to a sheet's temporary file.
fn catching_write_failures(call: impl FnOnce() -> Result<(), XlsxError>) -> io::Result<()> {
    match panic::catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => result.map_err(io::Error::other),
        Err(_) => Err(io::Error::other(format!(
            "the workbook could not be written. Check that {} has room, or leave the workbook out.",
            std::env::temp_dir().display()
        ))),
    }
}

/// A high estimate of a cell's size in XML, since the library does not say how much it has written.
fn estimated_bytes(value: &Value) -> usize {
    const MARKUP: usize = 80;
    const LONGEST_ESCAPE: usize = "_x0001_".len();
    MARKUP + value.as_str().map_or(0, |text| text.len() * LONGEST_ESCAPE)
}

struct Cell<'a> {
    worksheet: &'a mut Worksheet,
    row: RowNum,
    column: ColNum,
}

impl Cell<'_> {
    fn write(&mut self, value: &Value) -> Result<(), XlsxError> {
        if let Some(text) = value.as_str() {
            self.write_text_cut_to_fit(text)?;
        } else if let Some(number) = value.as_f64() {
            self.worksheet.write_number(self.row, self.column, number)?;
        } else if let Some(boolean) = value.as_bool() {
            self.worksheet.write_boolean(self.row, self.column, boolean)?;
        }
        Ok(())
    }

    fn write_text_cut_to_fit(&mut self, text: &str) -> Result<(), XlsxError> {
        // This many fit even if each takes two units. A text in runs may need fewer, as its markup is counted too.
        let mut characters_kept = (LONGEST_CELL - CUT.len()) / 2;
        let mut outcome = self.write_text(text);
        while let Err(XlsxError::MaxStringLengthExceeded) = outcome {
            let start: String = text.chars().take(characters_kept).collect();
            outcome = self.write_text(&(start + CUT));
            characters_kept /= 2;
        }
        outcome
    }

    fn write_text(&mut self, text: &str) -> Result<(), XlsxError> {
        if FALSE_ESCAPE.is_match(text) {
            let plain = Format::default();
            let runs: Vec<_> = split_at_false_escapes(text).into_iter().map(|run| (&plain, run)).collect();
            self.worksheet.write_rich_string(self.row, self.column, &runs)?;
        } else {
            self.worksheet.write_string(self.row, self.column, text)?;
        }
        Ok(())
    }
}

/// Text such as `_x0041`, and then a character that XML cannot hold.
///
/// The library writes that character as `_xHHHH_`, whose first `_` completes `_x0041_`, which is read as `A`.
static FALSE_ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"_x[0-9A-Fa-f]{4}[\x00-\x08\x0B-\x1F\x{FFFE}\x{FFFF}]").expect("the tests compile it")
});

/// Splits a text into runs that are safe to write. A cell's runs are read one by one, and shown as one text.
fn split_at_false_escapes(text: &str) -> Vec<&str> {
    let mut runs = Vec::new();
    let mut start = 0;
    for found in FALSE_ESCAPE.find_iter(text) {
        let end = found.start() + "_x0041".len();
        runs.push(&text[start..end]);
        start = end;
    }
    runs.push(&text[start..]);
    runs
}

#[cfg(test)]
mod tests {
    use calamine::{Data, Reader, Xlsx};
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn read_back(rows: &[Value], prepare: impl Fn(&mut Workbook)) -> Vec<(String, Vec<Vec<Data>>)> {
        let mut book = Workbook::new().unwrap();
        book.start("table", &["x", "y"]).unwrap();
        prepare(&mut book);
        rows.iter().for_each(|row| book.row(row).unwrap());
        let sheets = Xlsx::new(book.finish().unwrap()).unwrap().worksheets().into_iter();
        sheets.map(|(name, sheet)| (name, sheet.rows().map(<[Data]>::to_vec).collect())).collect()
    }

    proptest! {
        #[test]
        fn any_text_comes_back_as_it_was(text in "(=|&|<|]]>|_x|0041|005F|_|\\r|\\n|\\x01| |\u{FFFF}|😀|a){1,12}") {
            let sheets = read_back(&[json!({"x": text})], |_| {});
            prop_assert_eq!(&sheets[0].1[1][0], &Data::String(text));
        }
    }

    #[test]
    fn cells_keep_their_types_and_places_and_a_long_text_says_that_it_was_cut() {
        let rows = [json!({"y": -1.5}), json!({"x": true, "y": "😀".repeat(20_000)})];
        let (_, sheet) = read_back(&rows, |_| {}).remove(0);
        assert_eq!((&sheet[1][..], &sheet[2][0]), (&[Data::Empty, Data::Float(-1.5)][..], &Data::Bool(true)));
        let cut = sheet[2][1].to_string();
        assert!(cut.ends_with(CUT) && cut.encode_utf16().count() <= LONGEST_CELL);
    }

    #[test]
    fn a_table_that_outgrows_its_sheet_goes_on_in_the_next_under_its_headings() {
        let sheets = read_back(&[json!({"x": 1}), json!({"x": 2})], |book| book.sheet.rows = ROWS_A_SHEET - 1);
        let most_rows = ROWS_A_SHEET as usize;
        assert_eq!((sheets[0].1.len(), &sheets[0].1[most_rows - 1][0]), (most_rows, &Data::Float(1.0)));
        let text = |text: &str| Data::String(text.into());
        assert_eq!(
            sheets[1],
            ("table 2".into(), vec![vec![text("x"), text("y")], vec![Data::Float(2.0), Data::Empty]])
        );
    }

    #[test]
    fn a_sheet_also_ends_before_it_is_too_large_for_a_plain_zip() {
        let sheets = read_back(&[json!({"x": 1}), json!({"x": 2})], |book| book.sheet.estimated_bytes = BYTES_A_SHEET);
        assert_eq!(sheets[0].1[1][0], Data::Float(1.0));
        assert_eq!(sheets[1].1[1][0], Data::Float(2.0));
    }

    #[test]
    fn what_looks_like_an_escape_comes_back_whatever_follows_it() {
        for next in ('\0'..=' ').chain(['_', '\u{FFFE}', '\u{FFFF}']) {
            let text = format!(" _x0041{next}_x005F_x000d{next} ");
            let sheets = read_back(&[json!({"x": text})], |_| {});
            assert_eq!(sheets[0].1[1][0], Data::String(text));
        }
    }

    #[test]
    fn a_text_of_more_runs_than_fit_says_that_it_was_cut() {
        let text = "_x0041\r".repeat(1000);
        let sheets = read_back(&[json!({"x": text})], |_| {});
        let cell = sheets[0].1[1][0].to_string();
        assert!(text.starts_with(cell.strip_suffix(CUT).unwrap()));
    }

    #[test]
    fn the_header_is_bold_and_frozen() {
        let mut book = Workbook::new().unwrap();
        book.start("table", &["x"]).unwrap();
        let mut zip = zip::ZipArchive::new(book.finish().unwrap()).unwrap();
        let sheet = io::read_to_string(zip.by_name("xl/worksheets/sheet1.xml").unwrap()).unwrap();
        let styles = io::read_to_string(zip.by_name("xl/styles.xml").unwrap()).unwrap();
        assert!(sheet.contains(r#"<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>"#));
        assert!(sheet.contains(r#"<c r="A1" s="1""#) && styles.contains("<b/>"));
    }
}
