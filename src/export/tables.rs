//! Each table three times over: as CSV, as JSON Lines, and as a sheet of the workbook.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};

use serde::Serializer;
use serde_json::Value;
use sqlx::PgConnection;

use super::Purpose;
use super::archive::{Archive, broken};
use super::columns::{CONSENT, LEFT_OUT, RATINGS, Table, VERDICTS};
use super::rows::{self, Emit, Included};
use super::workbook::Workbook;
use crate::error::Result;
use crate::sheet::Sheet;
use crate::studies::Study;

pub async fn write_all(
    conn: &mut PgConnection,
    study: &Study,
    purpose: Purpose,
    raters: &[Included],
    archive: &mut Archive<impl Write>,
) -> Result<()> {
    let mut book = Workbook::default();
    write(archive, &mut book, &RATINGS, async |emit| rows::ratings(conn, study, purpose, true, emit).await).await?;
    write(archive, &mut book, &LEFT_OUT, async |emit| rows::ratings(conn, study, purpose, false, emit).await).await?;
    write(archive, &mut book, &VERDICTS, async |emit| rows::verdicts(conn, study, purpose, emit).await).await?;
    write(archive, &mut book, &CONSENT, async |emit| rows::consents(conn, raters, purpose, emit).await).await?;
    let mut spool = tempfile::tempfile().map_err(broken)?;
    book.save(&mut spool)?;
    copy_in(archive, "tables.xlsx", spool)
}

async fn write(
    archive: &mut Archive<impl Write>,
    book: &mut Workbook,
    table: &Table,
    rows: impl AsyncFnOnce(Emit<'_>) -> Result<()>,
) -> Result<()> {
    let names = table.names();
    // A zip takes one file at a time, so the JSON Lines wait in an unnamed temporary file.
    let mut lines = BufWriter::new(tempfile::tempfile().map_err(broken)?);
    let mut sheet = Sheet::new(archive.start(&format!("{}.csv", table.name))?, &names)?;
    book.start(table.name, &names)?;
    rows(&mut |row: &Value| {
        sheet.row(row)?;
        book.row(row)?;
        serde_json::Serializer::new(&mut lines)
            .collect_map(names.iter().map(|&name| (name, &row[name])))
            .map_err(broken)?;
        lines.write_all(b"\n").map_err(broken)
    })
    .await?;
    sheet.finish()?;
    copy_in(archive, &format!("{}.jsonl", table.name), lines.into_inner().map_err(broken)?)
}

fn copy_in(archive: &mut Archive<impl Write>, path: &str, mut spool: File) -> Result<()> {
    spool.rewind().map_err(broken)?;
    std::io::copy(&mut spool, archive.start(path)?).map(drop).map_err(broken)
}
