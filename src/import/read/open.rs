//! Opens a file. Its format is told by its content, whatever the file is called.

use std::io::{BufRead, BufReader, Cursor, Read as _};

use flate2::bufread::MultiGzDecoder;

use super::decode::Decoded;
use super::delimited::{self, Dialect};
use super::json::{self, Framing};
use super::workbook::SpooledSheet;
use super::{Reader, Stream, found, guess, parquet};
use crate::base::problems::{Place, Problem};
use crate::base::prose::quoted;
use crate::import::Source;

const MAGIC_BYTES: u64 = 8;
const SNIFFED_TEXT_BYTES: u64 = 256 << 10;
/// How a zip starts. A workbook is one.
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const PARQUET_MAGIC: &[u8] = b"PAR1";

/// What an opened file holds.
pub enum Contents {
    /// The text of each JSON object.
    Json(Stream<String>),
    /// The cells of each row, those of the header among them. `is_text` is false for a workbook's sheet.
    Table { rows: Stream<Vec<String>>, is_text: bool },
}

impl Reader<'_> {
    pub(super) fn open(&mut self, source: Source) -> Result<Contents, Problem> {
        let (magic, input) = sniff(&self.start, source.content, MAGIC_BYTES)?;
        if magic.starts_with(GZIP_MAGIC) {
            return self.open_unpacked(BufReader::new(MultiGzDecoder::new(input)));
        }
        self.open_unpacked(input)
    }

    fn open_unpacked(&mut self, input: impl BufRead + 'static) -> Result<Contents, Problem> {
        let (magic, input) = sniff(&self.start, input, MAGIC_BYTES)?;
        if magic.starts_with(ZIP_MAGIC) {
            return self.open_workbook(input);
        }
        if magic.starts_with(PARQUET_MAGIC) {
            self.found.format.push(found::PARQUET.into());
            return Ok(Contents::Json(Box::new(parquet::records(self.start.clone(), input)?)));
        }
        if let Some(why) = why_unreadable(&magic) {
            return Err(self.start.blocker("", why));
        }
        self.open_text(input)
    }

    fn open_workbook(&mut self, input: impl BufRead) -> Result<Contents, Problem> {
        self.found.format.push(found::WORKBOOK.into());
        let wanted = self.context.options.sheet.as_deref();
        let known = |name: &str| guess::is_known_name(name, self.context);
        let sheet = SpooledSheet::open(&self.start, input, wanted, &known, &mut self.found.sheets)?;
        if wanted.is_none() && self.found.sheets.len() > 1 {
            let why = format!("Only the sheet {} is read. Choose another if need be (`--sheet`).", quoted(&sheet.name));
            self.warnings.warn(self.start.problem("", why));
        }
        self.found.format.push(format!("sheet {}", sheet.name));
        Ok(Contents::Table { rows: Box::new(sheet.rows(self.start.clone())), is_text: false })
    }

    fn open_text(&mut self, input: impl BufRead + 'static) -> Result<Contents, Problem> {
        let (decoded, encoding) = Decoded::new(input, self.context.options.encoding);
        self.encoding = Some(encoding);
        let (first_bytes, text) = sniff(&self.start, decoded, SNIFFED_TEXT_BYTES)?;
        let file = self.start.file.clone();
        if let Some(framing) = Framing::of(&first_bytes) {
            self.found.format.push(framing.name().into());
            return Ok(Contents::Json(Box::new(json::records(file, text, framing))));
        }
        let dialect = Dialect::of(&first_bytes, &|name| guess::is_known_name(name, self.context));
        self.found.format.push(dialect.name().into());
        Ok(Contents::Table { rows: Box::new(delimited::rows(file, text, dialect)), is_text: true })
    }
}

/// What to tell the user, if a file's first bytes are those of a format that has no reader.
fn why_unreadable(magic: &[u8]) -> Option<&'static str> {
    match magic {
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            Some("This is an old or password-protected Office file. Save it as plain .xlsx or CSV.")
        }
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => Some("This file is compressed. Unpack it."),
        [b'%', b'P', b'D', b'F', ..] | [0x89, b'P', b'N', b'G', ..] => {
            Some("This file is not text or a workbook. Save its rows as CSV or JSON Lines.")
        }
        _ => None,
    }
}

/// The input's first bytes, and the whole input again.
fn sniff<R: BufRead>(start: &Place, mut input: R, length: u64) -> Result<(Vec<u8>, impl BufRead + use<R>), Problem> {
    let mut first_bytes = Vec::new();
    let read = input.by_ref().take(length).read_to_end(&mut first_bytes);
    read.map_err(|error| start.blocker("", format!("The file cannot be read: {error}.")))?;
    Ok((first_bytes.clone(), Cursor::new(first_bytes).chain(input)))
}
