//! CSV in which no cell runs as a formula, and from which every text can be had back.

use std::io::Write;

use serde_json::Value;

use super::error::{Error, Result};

const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Adds a last column, `guarded`, naming the cells of its row that were given a leading `'`.
pub struct Sheet<W: Write> {
    writer: csv::Writer<W>,
    columns: Vec<String>,
}

impl<W: Write> Sheet<W> {
    pub fn new(output: W, columns: &[impl AsRef<str>]) -> Result<Self> {
        let columns: Vec<String> = columns.iter().map(|name| name.as_ref().to_owned()).collect();
        let mut writer = csv::Writer::from_writer(output);
        let titles =
            columns.iter().map(|name| if name.starts_with(FORMULA_STARTS) { format!("'{name}") } else { name.clone() });
        writer.write_record(titles.chain(["guarded".into()])).map_err(Error::internal)?;
        Ok(Self { writer, columns })
    }

    /// Writes an object's values under the columns of their names.
    pub fn row(&mut self, row: &Value) -> Result<()> {
        let mut guarded = Vec::new();
        for column in self.columns.iter().map(String::as_str) {
            let written = match &row[column] {
                Value::Null => self.writer.write_field(""),
                Value::String(text) if text.starts_with(FORMULA_STARTS) => {
                    guarded.push(column);
                    self.writer.write_field(format!("'{text}"))
                }
                Value::String(text) => self.writer.write_field(text),
                other => self.writer.write_field(other.to_string()),
            };
            written.map_err(Error::internal)?;
        }
        self.writer.write_record([guarded.join(";")]).map_err(Error::internal)
    }

    pub fn finish(self) -> Result<W> {
        self.writer.into_inner().map_err(|error| Error::internal(error.error()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_starts_like_a_formula_is_guarded_but_a_number_is_not() {
        let mut sheet = Sheet::new(Vec::new(), &["a", "b", "c", "d"]).unwrap();
        sheet.row(&serde_json::json!({"a": "=1+1", "b": -2, "c": "'kept", "d": "@x"})).unwrap();
        assert_eq!(sheet.finish().unwrap(), b"a,b,c,d,guarded\n'=1+1,-2,'kept,'@x,a;d\n");
    }
}
