//! A file to import.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use super::limits;
use crate::base::error::{Error, Result, invalid};

pub struct Source {
    /// How messages refer to it.
    pub name: Arc<str>,
    pub content: Box<dyn BufRead + Send>,
    /// The file behind it, if that can be read more than once.
    file: Option<Arc<File>>,
}

impl Source {
    pub fn new(name: &str, content: impl Read + Send + 'static) -> Self {
        Self { name: name.into(), content: Box::new(BufReader::new(content)), file: None }
    }

    /// A file that is at its start.
    pub fn of_file(name: &str, file: File) -> Self {
        let file = Arc::new(file);
        let is_regular = file.metadata().is_ok_and(|about| about.is_file());
        Self { file: is_regular.then(|| file.clone()), ..Self::new(name, file) }
    }

    /// The same content from its start, which can be read beside this.
    pub(super) fn again(&self) -> Option<Self> {
        Some(Self::new(&self.name, OwnPlace { file: self.file.clone()?, offset: 0 }))
    }

    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::file(path, "this is a folder, not a file"));
        }
        let file = File::open(path).map_err(|error| Error::file(path, error))?;
        if file.metadata().is_ok_and(|about| about.len() > limits::FILE_BYTES) {
            invalid!("{} is over {} GiB. Split it.", path.display(), limits::FILE_BYTES >> 30);
        }
        Ok(Self::of_file(&path.display().to_string(), file))
    }

    /// Tells `progress` of each further amount of bytes that is read.
    pub fn watched(self, progress: impl Fn(u64) + Send + 'static) -> Self {
        Self { file: self.file, ..Self::new(&self.name, Watched { content: self.content, progress }) }
    }
}

/// Reads a file without moving its other readers on.
struct OwnPlace {
    file: Arc<File>,
    offset: u64,
}

impl Read for OwnPlace {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.file.read_at(buffer, self.offset).inspect(|&amount| self.offset += amount as u64)
    }
}

struct Watched<F> {
    content: Box<dyn BufRead + Send>,
    progress: F,
}

impl<F: Fn(u64)> Read for Watched<F> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.content.read(buffer).inspect(|&amount| (self.progress)(amount as u64))
    }
}
