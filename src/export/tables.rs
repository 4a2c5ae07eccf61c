//! Each table three times over: as CSV, as JSON Lines, and as a sheet of the workbook.

use std::io::{self, Write};

use serde::Serializer;
use serde_json::Value;
use sqlx::PgConnection;

use super::Purpose;
use super::archive::{Archive, broken};
use super::columns::{CONSENT, LEFT_OUT, RATINGS, Table, VERDICTS};
use super::rows::{self, Emit, Included};
use super::spool::Spool;
use super::workbook::Workbook;
use crate::base::error::Result;
use crate::base::sheet::Sheet;
use crate::study::Study;

pub async fn write_all(
    conn: &mut PgConnection,
    study: &Study,
    purpose: Purpose,
    raters: &[Included],
    archive: &mut Archive<impl Write>,
) -> Result<()> {
    let mut book = Workbook::new().map_err(broken)?;
    write(archive, &mut book, &RATINGS, async |emit| rows::ratings(conn, study, purpose, true, emit).await).await?;
    write(archive, &mut book, &LEFT_OUT, async |emit| rows::ratings(conn, study, purpose, false, emit).await).await?;
    write(archive, &mut book, &VERDICTS, async |emit| rows::verdicts(conn, study, purpose, emit).await).await?;
    write(archive, &mut book, &CONSENT, async |emit| rows::consents(conn, raters, purpose, emit).await).await?;
    io::copy(&mut book.finish().map_err(broken)?, archive.start("tables.xlsx")?).map(drop).map_err(broken)
}

async fn write(
    archive: &mut Archive<impl Write>,
    book: &mut Workbook,
    table: &Table,
    rows: impl AsyncFnOnce(Emit<'_>) -> Result<()>,
) -> Result<()> {
    let names = table.names();
    let mut lines = Spool::new().map_err(broken)?;
    let path = format!("{}.jsonl", table.name);
    lines.start(&path, true).map_err(broken)?;
    let mut sheet = Sheet::new(archive.start(&format!("{}.csv", table.name))?, &names)?;
    book.start(table.name, &names).map_err(broken)?;
    rows(&mut |row: &Value| {
        sheet.row(row)?;
        book.row(row).map_err(broken)?;
        serde_json::Serializer::new(&mut lines)
            .collect_map(names.iter().map(|&name| (name, &row[name])))
            .map_err(broken)?;
        lines.write_all(b"\n").map_err(broken)
    })
    .await?;
    sheet.finish()?;
    lines.unpack_first(archive.start(&path)?).map_err(broken)
}
