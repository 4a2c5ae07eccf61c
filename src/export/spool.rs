//! An unnamed temporary file, in which a file waits for its turn in the bundle, since a zip takes one at a time.
//!
//! It waits deflated. As plain text a study of HEART's size takes hundreds of megabytes, and raters' commits
//! stall when the system writes those to the disk.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;

use super::archive::{BUFFER_BYTES, COMPRESSION_LEVEL};

pub struct Spool(BufWriter<DeflateEncoder<File>>);

impl Spool {
    pub fn new() -> io::Result<Self> {
        let encoder = DeflateEncoder::new(tempfile::tempfile()?, Compression::new(COMPRESSION_LEVEL.into()));
        Ok(Self(BufWriter::with_capacity(BUFFER_BYTES, encoder)))
    }

    /// Copies out all that was written.
    pub fn copy_to(self, output: &mut impl Write) -> io::Result<()> {
        let encoder = self.0.into_inner().map_err(|error| error.into_error())?;
        let mut file = encoder.finish()?;
        file.rewind()?;
        io::copy(&mut DeflateDecoder::new(file), output)?;
        Ok(())
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
