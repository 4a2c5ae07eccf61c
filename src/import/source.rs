//! A file to import.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use super::limits;
use crate::base::error::{Error, Result, invalid};

pub struct Source {
    /// How messages refer to it.
    pub name: Arc<str>,
    pub content: Box<dyn BufRead + Send>,
}

impl Source {
    pub fn new(name: &str, content: impl Read + Send + 'static) -> Self {
        Self { name: name.into(), content: Box::new(BufReader::new(content)) }
    }

    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::file(path, "this is a folder, not a file"));
        }
        let file = std::fs::File::open(path).map_err(|error| Error::file(path, error))?;
        if file.metadata().is_ok_and(|about| about.len() > limits::FILE_BYTES) {
            invalid!("{} is over {} GiB. Split it.", path.display(), limits::FILE_BYTES >> 30);
        }
        Ok(Self::new(&path.display().to_string(), file))
    }

    /// Tells `progress` of each further amount of bytes that is read.
    pub fn watched(self, progress: impl Fn(u64) + Send + 'static) -> Self {
        Self::new(&self.name, Watched { content: self.content, progress })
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
