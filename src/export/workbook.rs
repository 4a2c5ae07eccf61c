//! The Excel workbook. Text goes into text cells, which are never formulas.
//!
//! Each row is deflated as it comes. rust_xlsxwriter cannot do that: it keeps a sheet in memory, or in a
//! temporary file of some 500 bytes a row.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};
use std::sync::LazyLock;

use askama::Template;
use regex::{Captures, Regex};
use serde_json::Value;

use super::spool::Spool;

/// Excel's limits, and a zip's.
const ROWS_A_SHEET: usize = 1_048_576;
const BYTES_A_SHEET: usize = 3 << 30;
const LONGEST_CELL: usize = 32_767;
const CUT: &str = " [cut to fit Excel; the CSV has it all]";

const SHEET_START: &str = include_str!("../../templates/workbook/sheet-start.xml");
const SHEET_END: &str = "</sheetData></worksheet>";

#[derive(Template)]
#[template(path = "workbook/content-types.xml")]
struct ContentTypes<'a>(&'a [String]);

#[derive(Template)]
#[template(path = "workbook/workbook.xml")]
struct SheetNames<'a>(&'a [String]);

#[derive(Template)]
#[template(path = "workbook/relationships.xml")]
struct Relationships<'a>(&'a [String]);

pub struct Workbook {
    zip: Spool,
    sheets: Vec<String>,
    table: &'static str,
    columns: Vec<&'static str>,
    /// A table that outgrows a sheet goes on in the next.
    part: u32,
    /// In the sheet so far.
    rows: usize,
    bytes: usize,
}

impl Workbook {
    pub fn new() -> io::Result<Self> {
        Ok(Self { zip: Spool::new()?, sheets: Vec::new(), table: "", columns: Vec::new(), part: 0, rows: 0, bytes: 0 })
    }

    pub fn start(&mut self, table: &'static str, columns: &[&'static str]) -> io::Result<()> {
        self.table = table;
        self.columns = columns.to_vec();
        self.part = 0;
        self.add_sheet()
    }

    fn add_sheet(&mut self) -> io::Result<()> {
        self.end_sheet()?;
        self.part = self.part + 1;
        self.rows = 0;
        self.bytes = 0;
        self.sheets.push(if self.part == 1 { self.table.to_owned() } else { format!("{} {}", self.table, self.part) });
        self.add(&format!("xl/worksheets/sheet{}.xml", self.sheets.len()), SHEET_START)?;
        self.write_row(&self.columns.iter().map(|&name| (name, name)).collect(), r#" s="1""#)
    }

    fn end_sheet(&mut self) -> io::Result<()> {
        if self.sheets.is_empty() { Ok(()) } else { self.zip.write_all(SHEET_END.as_bytes()) }
    }

    fn add(&mut self, path: &str, xml: &str) -> io::Result<()> {
        self.zip.start(path, false)?;
        self.zip.write_all(xml.as_bytes())
    }

    pub fn row(&mut self, row: &Value) -> io::Result<()> {
        if self.rows == ROWS_A_SHEET || self.bytes > BYTES_A_SHEET {
            self.add_sheet()?;
        }
        self.write_row(row, "")
    }

    fn write_row(&mut self, row: &Value, style: &str) -> io::Result<()> {
        self.rows += 1;
        let mut xml = Vec::with_capacity(1024);
        let number = self.rows.to_string();
        write!(xml, r#"<row r="{number}">"#)?;
        for (column, &name) in self.columns.iter().enumerate() {
            let (start, value, end) = match &row[name] {
                Value::String(text) => (r#" t="inlineStr"><is><t xml:space="preserve">"#, cell(text), "</t></is></c>"),
                Value::Number(number) => ("><v>", number.to_string().into(), "</v></c>"),
                Value::Bool(value) => (r#" t="b"><v>"#, if *value { "1" } else { "0" }.into(), "</v></c>"),
                _ => continue,
            };
            xml.extend(br#"<c r=""#);
            letters(column, &mut xml);
            [&number, "\"", style, start, &value, end].iter().for_each(|piece| xml.extend(piece.as_bytes()));
        }
        xml.extend(b"</row>");
        self.bytes += xml.len();
        self.zip.write_all(&xml)
    }

    pub fn finish(mut self) -> io::Result<File> {
        self.end_sheet()?;
        let sheets = std::mem::take(&mut self.sheets);
        let failed = askama::Error::into_io_error;
        self.add("[Content_Types].xml", &ContentTypes(&sheets).render().map_err(failed)?)?;
        self.add("_rels/.rels", include_str!("../../templates/workbook/package.xml"))?;
        self.add("xl/workbook.xml", &SheetNames(&sheets).render().map_err(failed)?)?;
        self.add("xl/_rels/workbook.xml.rels", &Relationships(&sheets).render().map_err(failed)?)?;
        self.add("xl/styles.xml", include_str!("../../templates/workbook/styles.xml"))?;
        self.zip.into_zip()
    }
}

/// A column's name, from `A` for 0.
fn letters(column: usize, xml: &mut Vec<u8>) {
    if column >= 26 {
        letters(column / 26 - 1, xml);
    }
    xml.push(b'A' + (column % 26) as u8);
}

fn cell(text: &str) -> Cow<'_, str> {
    if text.len() > LONGEST_CELL && text.encode_utf16().count() > LONGEST_CELL {
        let start: String = text.chars().take((LONGEST_CELL - CUT.len()) / 2).collect();
        return (escaped(&start).into_owned() + CUT).into();
    }
    escaped(text)
}

/// What XML cannot hold is written `_xHHHH_`, and so is the `_` of a text that could be taken for that.
fn escaped(text: &str) -> Cow<'_, str> {
    static SPECIAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[&<>\x00-\x08\x0B-\x1F\x{FFFE}\x{FFFF}]|_x[0-9A-Fa-f]{4}").expect("the tests compile it")
    });
    SPECIAL.replace_all(text, |found: &Captures<'_>| match &found[0] {
        "&" => "&amp;".to_owned(),
        "<" => "&lt;".to_owned(),
        ">" => "&gt;".to_owned(),
        other => {
            let mut characters = other.chars();
            format!("_x{:04X}_{}", characters.next().map_or(0, u32::from), characters.as_str())
        }
    })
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
        let sheets = read_back(&[json!({"x": 1}), json!({"x": 2})], |book| book.rows = ROWS_A_SHEET - 1);
        assert_eq!((sheets[0].1.len(), &sheets[0].1[ROWS_A_SHEET - 1][0]), (ROWS_A_SHEET, &Data::Float(1.0)));
        let text = |text: &str| Data::String(text.into());
        assert_eq!(
            sheets[1],
            ("table 2".into(), vec![vec![text("x"), text("y")], vec![Data::Float(2.0), Data::Empty]])
        );
    }

    #[test]
    fn columns_are_named_as_in_excel() {
        let mut names = Vec::new();
        [0, 25, 26, 701, 702].into_iter().for_each(|column| letters(column, &mut names));
        assert_eq!(names, b"AZAAZZAAA");
    }
}
