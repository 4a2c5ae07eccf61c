//! Each table as CSV, as JSON Lines and, unless the workbook is left out, as a sheet of that.

use std::io::{self, Write};

use serde::Serializer;
use serde_json::Value;
use sqlx::PgConnection;

use super::archive::{Archive, broken};
use super::columns::{CODES, CODINGS, CONSENT, LEFT_OUT, RATINGS, REPLIES, Table, VERDICTS};
use super::rows::{self, Emit, Included, WhichRatings};
use super::spool::Spool;
use super::workbook::Workbook;
use super::{BundleOptions, WorkbookChoice, codes, writing};
use crate::base::error::Result;
use crate::base::sheet::Sheet;
use crate::study::{Study, Task};

pub async fn write_all(
    conn: &mut PgConnection,
    study: &Study,
    options: BundleOptions,
    raters: &[Included],
    has_codes: bool,
    archive: &mut Archive<impl Write>,
) -> Result<()> {
    let purpose = options.purpose;
    let mut writer = TableWriter::new(archive, options.workbook)?;
    match study.definition.task() {
        Task::Rate(_) => {
            for (table, which) in [(&RATINGS, WhichRatings::Counted), (&LEFT_OUT, WhichRatings::LeftOut)] {
                writer.write(table, async |emit| rows::ratings(conn, study, purpose, which, emit).await).await?;
            }
            writer.write(&VERDICTS, async |emit| rows::verdicts(conn, study, purpose, emit).await).await?;
        }
        Task::Write(_) => {
            writer.write(&REPLIES, async |emit| writing::replies(conn, study, purpose, emit).await).await?
        }
    }
    if has_codes {
        writer.write(&CODES, async |emit| codes::codebook(conn, study, emit).await).await?;
        writer.write(&CODINGS, async |emit| codes::codings(conn, study, purpose, emit).await).await?;
    }
    writer.write(&CONSENT, async |emit| rows::consents(conn, raters, purpose, emit).await).await?;
    writer.finish()
}

/// Writes tables in every format at once, so that their rows are read from the database only once.
struct TableWriter<'a, W: Write> {
    archive: &'a mut Archive<W>,
    workbook: Option<Workbook>,
}

impl<'a, W: Write> TableWriter<'a, W> {
    fn new(archive: &'a mut Archive<W>, choice: WorkbookChoice) -> Result<Self> {
        let workbook = match choice {
            WorkbookChoice::Included => Some(Workbook::new().map_err(broken)?),
            WorkbookChoice::LeftOut => None,
        };
        Ok(Self { archive, workbook })
    }

    async fn write(&mut self, table: &Table, emit_rows: impl AsyncFnOnce(Emit<'_>) -> Result<()>) -> Result<()> {
        let columns = table.names();
        let mut json_lines = Spool::new().map_err(broken)?;
        let mut csv = Sheet::new(self.archive.start(&format!("{}.csv", table.name))?, &columns)?;
        if let Some(workbook) = &mut self.workbook {
            workbook.start(table.name, &columns).map_err(broken)?;
        }
        emit_rows(&mut |row: &Value| {
            csv.row(row)?;
            if let Some(workbook) = &mut self.workbook {
                workbook.row(row).map_err(broken)?;
            }
            write_json_line(&mut json_lines, &columns, row).map_err(broken)
        })
        .await?;
        csv.finish()?;
        json_lines.copy_to(self.archive.start(&format!("{}.jsonl", table.name))?).map_err(broken)
    }

    /// Adds the workbook, if there is one, to the archive.
    fn finish(self) -> Result<()> {
        if let Some(workbook) = self.workbook {
            let mut file = workbook.finish().map_err(broken)?;
            io::copy(&mut file, self.archive.start("tables.xlsx")?).map_err(broken)?;
        }
        Ok(())
    }
}

fn write_json_line(output: &mut impl Write, columns: &[&str], row: &Value) -> io::Result<()> {
    let cells = columns.iter().map(|&column| (column, &row[column]));
    serde_json::Serializer::new(&mut *output).collect_map(cells)?;
    output.write_all(b"\n")
}
