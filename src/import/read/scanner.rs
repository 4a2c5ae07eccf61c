//! A cursor over decoded text that counts lines, however they end, and bounds a record's length.

use std::io::BufRead;
use std::sync::Arc;

use crate::base::problems::{Place, Problem};
use crate::import::limits;

pub struct Scanner<R> {
    input: R,
    file: Arc<str>,
    line: u64,
    after_cr: bool,
    /// Where the current record began, and how much of it has been taken.
    start: u64,
    taken: usize,
}

impl<R: BufRead> Scanner<R> {
    pub fn new(file: Arc<str>, input: R) -> Self {
        Self { input, file, line: 1, after_cr: false, start: 1, taken: 0 }
    }

    pub fn begin_record(&mut self) -> Place {
        self.start = self.line;
        self.taken = 0;
        self.place()
    }

    pub fn place(&self) -> Place {
        Place { file: self.file.clone(), line: self.start }
    }

    pub fn peek(&mut self) -> Result<Option<u8>, Problem> {
        match self.input.fill_buf() {
            Ok(ready) => Ok(ready.first().copied()),
            Err(error) => Err(self.place().blocker("", format!("The file cannot be read: {error}."))),
        }
    }

    pub fn take(&mut self) -> Result<Option<u8>, Problem> {
        let Some(byte) = self.peek()? else { return Ok(None) };
        self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_cr));
        self.after_cr = byte == b'\r';
        self.advance(1)?;
        Ok(Some(byte))
    }

    pub fn take_if(&mut self, wanted: u8) -> Result<bool, Problem> {
        Ok(self.peek()? == Some(wanted) && self.take()?.is_some())
    }

    /// Appends what comes before the next line break or either of the `stops`, and then takes and returns that.
    pub fn take_until(&mut self, stops: [u8; 2], text: &mut Vec<u8>) -> Result<Option<u8>, Problem> {
        while self.peek()?.is_some() {
            let ready = self.input.fill_buf().unwrap_or_default();
            let stop = ready.iter().position(|&b| b == stops[0] || b == stops[1] || b == b'\n' || b == b'\r');
            let length = stop.unwrap_or(ready.len());
            text.extend_from_slice(&ready[..length]);
            self.after_cr &= length == 0;
            self.advance(length)?;
            if stop.is_some() {
                break;
            }
        }
        self.take()
    }

    fn advance(&mut self, amount: usize) -> Result<(), Problem> {
        self.input.consume(amount);
        self.taken += amount;
        if self.taken > limits::RECORD_BYTES {
            let why = format!(
                "The record that starts here is over {} MiB. Put one record on each line, and close every quote.",
                limits::RECORD_BYTES >> 20
            );
            return Err(self.place().blocker("", why));
        }
        Ok(())
    }
}

pub fn utf8(place: &Place, field: &str, bytes: Vec<u8>) -> Result<String, Problem> {
    String::from_utf8(bytes).map_err(|_| {
        let why = "This holds half a character, or one in another encoding. Mend it, save the file as UTF-8, \
                   or name the encoding (`--encoding`).";
        place.problem(field, why)
    })
}

/// Calls `read` until the input ends, or has a problem that leaves the rest unreadable.
pub fn until_blocked<T>(
    mut read: impl FnMut() -> Result<Option<T>, Problem>,
) -> impl Iterator<Item = Result<T, Problem>> {
    let mut blocked = false;
    std::iter::from_fn(move || {
        let next = if blocked { None } else { read().transpose() };
        blocked |= matches!(&next, Some(Err(problem)) if problem.blocks);
        next
    })
}
