//! The Excel workbook. Text goes into text cells, which are never formulas.

use std::fs::File;

use rust_xlsxwriter::Format;
use serde_json::Value;

use super::archive::broken;
use crate::error::Result;

/// Excel's limits.
const ROWS_A_SHEET: u32 = 1_048_576;
const LONGEST_CELL: usize = 32_767;
const CUT: &str = " [cut to fit Excel; the CSV has it all]";

#[derive(Default)]
pub struct Workbook {
    book: rust_xlsxwriter::Workbook,
    table: &'static str,
    columns: Vec<&'static str>,
    /// A table that outgrows a sheet goes on in the next.
    part: u32,
    next_row: u32,
}

impl Workbook {
    pub fn start(&mut self, table: &'static str, columns: &[&'static str]) -> Result<()> {
        (self.table, self.columns, self.part) = (table, columns.to_vec(), 0);
        self.add_sheet()
    }

    fn add_sheet(&mut self) -> Result<()> {
        (self.part, self.next_row) = (self.part + 1, 1);
        let name = if self.part == 1 { self.table.to_owned() } else { format!("{} {}", self.table, self.part) };
        let sheet = self.book.add_worksheet_with_constant_memory().map_err(broken)?;
        sheet.set_name(name).and_then(|sheet| sheet.set_freeze_panes(1, 0)).map_err(broken)?;
        sheet.write_row_with_format(0, 0, self.columns.iter().copied(), &Format::new().set_bold()).map_err(broken)?;
        Ok(())
    }

    pub fn row(&mut self, row: &Value) -> Result<()> {
        if self.next_row == ROWS_A_SHEET {
            self.add_sheet()?;
        }
        let Some(sheet) = self.book.worksheets_mut().last_mut() else { return Ok(()) };
        for (column, &name) in (0..).zip(&self.columns) {
            let written = match &row[name] {
                Value::String(text) if text.len() > LONGEST_CELL && text.encode_utf16().count() > LONGEST_CELL => {
                    let start: String = text.chars().take((LONGEST_CELL - CUT.len()) / 2).collect();
                    sheet.write_string(self.next_row, column, start + CUT)
                }
                Value::String(text) => sheet.write_string(self.next_row, column, text),
                Value::Number(number) => sheet.write_number(self.next_row, column, number.as_f64().unwrap_or_default()),
                Value::Bool(value) => sheet.write_boolean(self.next_row, column, *value),
                _ => continue,
            };
            written.map_err(broken)?;
        }
        self.next_row += 1;
        Ok(())
    }

    pub fn save(mut self, file: &mut File) -> Result<()> {
        self.book.save_to_writer(file).map_err(broken)
    }
}
