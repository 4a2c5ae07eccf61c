//! A zip that is written front to back, and knows the checksum of each file in it.

use std::cell::Cell;
use std::io::{self, BufWriter, Write};
use std::rc::Rc;

use sha2::{Digest, Sha256};
use zip::ZipWriter;
use zip::write::{SimpleFileOptions, StreamWriter};

use crate::base::error::{Error, Result};

/// Deflate's level, from 1 to 9. A low one, for speed.
pub const COMPRESSION_LEVEL: u8 = 2;
pub const BUFFER_BYTES: usize = 64 << 10;

/// A file in the archive.
pub struct Entry {
    pub path: String,
    pub bytes: u64,
    hash: Sha256,
}

impl Entry {
    pub fn sha256(&self) -> String {
        hex::encode(self.hash.clone().finalize())
    }
}

pub struct Archive<W: Write> {
    /// Declared before `zip`, and so dropped before it.
    _cut_off: CutOff,
    zip: ZipWriter<StreamWriter<Output<W>>>,
    entries: Vec<Entry>,
}

/// A guard that silences the output when it is dropped.
///
/// A `ZipWriter` that is dropped writes its directory, which would make half a bundle look whole.
struct CutOff(Rc<Cell<bool>>);

impl Drop for CutOff {
    fn drop(&mut self) {
        self.0.set(true);
    }
}

/// Where the zip's bytes go, with the checksum of them all.
struct Output<W: Write> {
    inner: BufWriter<W>,
    hash: Sha256,
    cut_off: Rc<Cell<bool>>,
}

impl<W: Write> Write for Output<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.cut_off.get() {
            self.inner.write_all(bytes)?;
            self.hash.update(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.cut_off.get() { Ok(()) } else { self.inner.flush() }
    }
}

/// The error for a part of the bundle that could not be written.
pub fn broken(error: impl std::fmt::Display) -> Error {
    Error::Internal(format!("The export broke off: {error}"))
}

impl<W: Write> Archive<W> {
    pub fn new(output: W) -> Self {
        let cut_off = Rc::new(Cell::new(false));
        let inner = BufWriter::with_capacity(BUFFER_BYTES, output);
        let output = Output { inner, hash: Sha256::new(), cut_off: cut_off.clone() };
        Self { _cut_off: CutOff(cut_off), zip: ZipWriter::new_stream(output), entries: Vec::new() }
    }

    /// Begins a file. What is written to the archive from now on is its content.
    pub fn start(&mut self, path: &str) -> Result<&mut Self> {
        let options = SimpleFileOptions::default().large_file(true).compression_level(Some(COMPRESSION_LEVEL.into()));
        self.zip.start_file(path, options).map_err(broken)?;
        self.entries.push(Entry { path: path.to_owned(), bytes: 0, hash: Sha256::new() });
        Ok(self)
    }

    pub fn add(&mut self, path: &str, content: impl AsRef<[u8]>) -> Result<()> {
        self.start(path)?.write_all(content.as_ref()).map_err(broken)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Returns the SHA-256 of the whole zip.
    pub fn finish(self) -> Result<String> {
        let mut output = self.zip.finish().map_err(broken)?.into_inner();
        output.flush().map_err(broken)?;
        Ok(hex::encode(output.hash.finalize()))
    }
}

impl<W: Write> Write for Archive<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.zip.write(bytes)?;
        if let Some(entry) = self.entries.last_mut() {
            entry.hash.update(&bytes[..written]);
            entry.bytes += written as u64;
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_finished_archive_can_be_opened() {
        for finished in [true, false] {
            let mut bytes = Vec::new();
            let mut archive = Archive::new(&mut bytes);
            archive.add("a.txt", "text").unwrap();
            if finished {
                drop(archive.finish().unwrap())
            } else {
                drop(archive)
            }
            assert_eq!(zip::ZipArchive::new(io::Cursor::new(bytes)).is_ok(), finished);
        }
    }
}
