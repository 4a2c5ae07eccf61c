//! Where in a file something is wrong, and what to do about it.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::prose::{count, number};

/// Enough to see every kind of mistake in a file, without holding one for each of a million rows.
const MOST_LISTED: usize = 200;

#[derive(Clone, Debug)]
pub struct Place {
    pub file: Arc<str>,
    pub line: u64,
}

impl Place {
    /// `field` may be empty. `message` ends with the remedy.
    pub fn problem(&self, field: impl Into<String>, message: impl Into<String>) -> Problem {
        Problem { file: self.file.to_string(), line: self.line, field: field.into(), message: message.into() }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub file: String,
    pub line: u64,
    pub field: String,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}", self.file, self.line)?;
        if !self.field.is_empty() {
            write!(f, ", field `{}`", self.field)?;
        }
        write!(f, ": {}", self.message)
    }
}

/// Errors or warnings: the first ones in full, and how many there are.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Problems {
    pub listed: Vec<Problem>,
    pub total: usize,
}

impl Problems {
    pub fn push(&mut self, problem: Problem) {
        self.total += 1;
        if self.listed.len() < MOST_LISTED {
            self.listed.push(problem);
        }
    }

    pub fn sort(&mut self) {
        self.listed.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    }

    pub fn unlisted(&self) -> usize {
        self.total - self.listed.len()
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Nothing was imported, because of {}:", count(self.total, "problem"))?;
        for problem in &self.listed {
            write!(f, "\n  {problem}")?;
        }
        match self.unlisted() {
            0 => Ok(()),
            more => write!(f, "\n  and {} more.", number(more)),
        }
    }
}
