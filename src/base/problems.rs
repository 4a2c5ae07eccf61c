//! Where in a file something is wrong, and what to do about it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::prose::{count, number, printable, quoted};

/// The most that are kept in full: enough to see every kind of mistake in a file, without holding one for each of a million rows.
const MOST_LISTED: usize = 1_000;

#[derive(Clone, Debug)]
pub struct Place {
    pub file: Arc<str>,
    pub line: u64,
}

impl Place {
    /// A problem at this place. `field` may be empty, and `message` ends with the remedy.
    pub fn problem(&self, field: impl Into<String>, message: impl Into<String>) -> Problem {
        let file = self.file.to_string();
        let field = field.into();
        let message = message.into();
        Problem { file, line: self.line, field, message, repeats: 0, blocks: false }
    }

    /// A problem that leaving out its row does not mend.
    pub fn blocker(&self, field: impl Into<String>, message: impl Into<String>) -> Problem {
        Problem { blocks: true, ..self.problem(field, message) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Problem {
    pub file: String,
    pub line: u64,
    pub field: String,
    pub message: String,
    /// On how many further lines of the file this very warning arises.
    pub repeats: usize,
    #[serde(skip)]
    pub blocks: bool,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}", printable(&self.file), self.line)?;
        if self.repeats > 0 {
            write!(f, " and {} more", number(self.repeats))?;
        }
        if !self.field.is_empty() {
            write!(f, ", field {}", quoted(&self.field))?;
        }
        write!(f, ": {}", printable(&self.message))
    }
}

/// Errors or warnings: the first ones in full, and how many there are.
#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Problems {
    pub listed: Vec<Problem>,
    pub total: usize,
    /// One of them rules out importing the good rows alone.
    pub blocked: bool,
}

impl Problems {
    pub fn push(&mut self, problem: Problem) {
        self.total += 1;
        if self.listed.len() < MOST_LISTED || (problem.blocks && !self.blocked) {
            self.blocked |= problem.blocks;
            self.listed.push(problem);
        }
    }

    /// Adds a warning. One that is listed already is only counted, so that it cannot bury the others.
    pub fn warn(&mut self, new: Problem) {
        self.total += 1 + new.repeats;
        let same = |old: &Problem| (&old.message, &old.field, &old.file) == (&new.message, &new.field, &new.file);
        match self.listed.iter().position(same) {
            Some(n) => self.listed[n].repeats += 1 + new.repeats,
            None if self.listed.len() < MOST_LISTED => self.listed.push(new),
            None => {}
        }
    }

    pub fn append_warnings(&mut self, other: Self) {
        self.total += other.unlisted();
        other.listed.into_iter().for_each(|warning| self.warn(warning));
    }

    pub fn sort(&mut self) {
        self.listed.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    }

    /// How many there are to read. One that repeats counts once.
    pub fn distinct(&self) -> usize {
        self.listed.len() + self.unlisted()
    }

    pub fn unlisted(&self) -> usize {
        self.total - self.listed.iter().map(|problem| 1 + problem.repeats).sum::<usize>()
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
