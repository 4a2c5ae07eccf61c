//! CSV and its relatives. Parsed here because the csv crate lets an unclosed quote swallow the rest of a file.

use std::io::BufRead;
use std::sync::Arc;

use super::scanner::{Scanner, until_blocked, utf8};
use super::table::{self, IsKnownName};
use crate::base::problems::Problem;
use crate::import::limits;
use crate::import::records::Read;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    pub separator: u8,
    /// A space follows each separator, and is no part of the cell.
    pub padded: bool,
}

impl Dialect {
    /// The dialect under which the file's start has the best header.
    pub fn of(start: &[u8], known: IsKnownName<'_>) -> Self {
        let reading = |separator: u8| {
            let plain = Self { separator, padded: false };
            let top: Vec<Vec<String>> =
                rows("".into(), start, plain).flatten().take(table::HEADER_WITHIN).map(|row| row.1).collect();
            let header = table::header_among(&top.iter().collect::<Vec<_>>(), known).map_or(&[][..], |n| &top[n]);
            let padded = header.len() > 1 && header[1..].iter().all(|name| name.starts_with(' '));
            // A header that cannot be read still shows its separator, under which its fault is then reported.
            let first_line = start.iter().take_while(|byte| !b"\r\n".contains(byte));
            let width =
                if top.is_empty() { first_line.filter(|byte| **byte == separator).count() } else { header.len() };
            ((header.iter().filter(|name| known(name)).count(), width), Self { separator, padded })
        };
        // The last of equals wins.
        let best = [b'|', b'\t', b';', b','].map(reading).into_iter().max_by_key(|(score, _)| *score);
        best.map_or(Self { separator: b',', padded: false }, |(_, dialect)| dialect)
    }

    pub fn name(self) -> &'static str {
        match self.separator {
            b',' => "CSV",
            b';' => "CSV with semicolons",
            b'\t' => "TSV",
            _ => "CSV with vertical bars",
        }
    }
}

/// The rows that hold anything but a code block's fence.
pub fn rows(file: Arc<str>, input: impl BufRead, dialect: Dialect) -> impl Iterator<Item = Read<Vec<String>>> {
    let mut scanner = Scanner::new(file, input);
    until_blocked(move || {
        while scanner.peek()?.is_some() {
            let place = scanner.begin_record();
            let mut cells = Vec::new();
            let mut more = true;
            while more {
                if dialect.padded && !cells.is_empty() {
                    scanner.take_if(b' ')?;
                }
                let mut text = Vec::new();
                more = cell(&mut scanner, dialect.separator, &mut text)?;
                if cells.len() < limits::COLUMNS {
                    cells.push(text);
                } else if !text.is_empty() {
                    return Err(table::too_wide(&place));
                }
            }
            let fence = matches!(&cells[..], [only] if only.starts_with(b"```") && only[3..].iter().all(u8::is_ascii_alphabetic));
            if !fence && cells.iter().any(|cell| !cell.trim_ascii().is_empty()) {
                let cells = cells.into_iter().map(|cell| utf8(&place, "", cell)).collect::<Result<_, _>>()?;
                return Ok(Some((place, cells)));
            }
        }
        Ok(None)
    })
}

/// Reads one cell into `text`, and returns whether the row goes on.
fn cell(scanner: &mut Scanner<impl BufRead>, separator: u8, text: &mut Vec<u8>) -> Result<bool, Problem> {
    let unclosed = |scanner: &Scanner<_>| {
        let why = "A quote that opens a cell in this row is not closed at the cell's end. Close it, and write a \
                   quote inside a cell twice.";
        scanner.place().blocker("", why)
    };
    let quoted = scanner.take_if(b'"')?;
    let mut open = quoted;
    while open {
        match scanner.take_until([b'"'; 2], text)? {
            None => return Err(unclosed(scanner)),
            Some(b'"') if !scanner.take_if(b'"')? => open = false,
            Some(byte) => text.push(byte),
        }
    }
    let inside = text.len();
    let stop = scanner.take_until([separator; 2], text)?;
    if quoted && text[inside..].trim_ascii().is_empty() {
        text.truncate(inside);
    } else if quoted && text[..inside].iter().any(|&b| [separator, b'"', b'\n', b'\r'].contains(&b)) {
        return Err(unclosed(scanner));
    } else if quoted {
        // Such as `"Fine" she said`, from a writer that quotes nothing.
        text.insert(inside, b'"');
        text.insert(0, b'"');
    }
    Ok(stop == Some(separator))
}
