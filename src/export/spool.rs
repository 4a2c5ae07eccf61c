//! Where a file waits for its turn in the bundle, since a zip takes one at a time.
//!
//! It waits deflated, in an unnamed temporary file. As plain text a study of HEART's size takes hundreds of
//! megabytes, and raters' commits stall when the system writes those to the disk.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

/// A zip, which is written to in small pieces.
pub struct Spool(BufWriter<ZipWriter<BufWriter<File>>>);

impl Spool {
    pub fn new() -> io::Result<Self> {
        Ok(Self(BufWriter::with_capacity(64 << 10, ZipWriter::new(BufWriter::new(tempfile::tempfile()?)))))
    }

    /// Begins a file of under 4 GB, or else one that is `large`, which Excel may refuse.
    pub fn start(&mut self, path: &str, large: bool) -> io::Result<()> {
        self.0.flush()?;
        let options = SimpleFileOptions::default().large_file(large).compression_level(Some(2));
        Ok(self.0.get_mut().start_file(path, options)?)
    }

    pub fn into_zip(self) -> io::Result<File> {
        let mut file = self.0.into_inner().map_err(|error| error.into_error())?.finish()?.into_inner()?;
        file.rewind()?;
        Ok(file)
    }

    pub fn unpack_first(self, output: &mut impl Write) -> io::Result<()> {
        io::copy(&mut ZipArchive::new(self.into_zip()?)?.by_index(0)?, output).map(drop)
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
