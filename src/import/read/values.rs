//! The first values of each column, and what kind of thing they are.

use super::table::Cell;
use crate::base::prose::words;

const KEPT: usize = 50;
const SHORTEST_ID: usize = 8;

/// What most of a column's values look like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    Empty,
    Numbers,
    /// Single tokens with digits in them, such as `5f00aa11bb22`.
    Ids,
    /// Texts of a word or two.
    Words,
    Sentences,
    /// One text inside a list or an object, such as `["Hello"]`.
    WrappedText,
    Messages,
    /// Lists of plain values.
    Lists,
    /// Objects with numbers in them.
    Scores,
    /// Other objects, or lists of them.
    Records,
}

impl Look {
    /// Whether the values have parts, each of which is a column of its own.
    pub fn is_container(self) -> bool {
        matches!(self, Self::Scores | Self::Records)
    }

    pub fn could_be_replies(self) -> bool {
        matches!(self, Self::Words | Self::Sentences | Self::WrappedText | Self::Messages)
    }

    fn of_nested(cell: &Cell) -> Self {
        if cell.holds_messages() {
            return Self::Messages;
        }
        let has_number = |entries: Vec<(String, Cell)>| entries.iter().any(|(_, value)| is_number(value));
        match cell.unwrapped() {
            Cell::Text(_) => Self::WrappedText,
            _ if cell.entries().is_ok_and(has_number) => Self::Scores,
            _ if cell.is_object() || cell.elements().is_ok_and(|list| list.iter().any(Cell::is_object)) => {
                Self::Records
            }
            _ => Self::Lists,
        }
    }
}

#[derive(Default)]
pub struct Values {
    /// The filled cells, by column.
    cells: Vec<Vec<Cell>>,
    /// The columns before this one have their roles, and need no further values.
    settled: usize,
}

impl Values {
    pub fn note(&mut self, column: usize, cell: &Cell) {
        if column < self.settled || cell.text().trim().is_empty() {
            return;
        }
        self.cells.resize_with(self.cells.len().max(column + 1), Vec::new);
        if self.cells[column].len() < KEPT {
            self.cells[column].push(cell.clone());
        }
    }

    pub fn settle(&mut self, columns: usize) {
        self.settled = columns;
    }

    pub fn of(&self, column: usize) -> &[Cell] {
        self.cells.get(column).map_or(&[], Vec::as_slice)
    }

    pub fn look(&self, column: usize) -> Look {
        let cells = self.of(column);
        let nested: Vec<Look> =
            cells.iter().filter(|cell| matches!(cell, Cell::Nested(_))).map(Look::of_nested).collect();
        let commonest = nested.iter().max_by_key(|look| nested.iter().filter(|other| other == look).count());
        match commonest {
            Some(look) if 2 * nested.len() > cells.len() => *look,
            _ if cells.is_empty() => Look::Empty,
            _ if cells.iter().all(is_number) => Look::Numbers,
            _ if cells.iter().all(is_id) => Look::Ids,
            _ if cells.iter().any(|cell| words(cell.text()) >= 3) => Look::Sentences,
            _ => Look::Words,
        }
    }
}

pub fn is_number(cell: &Cell) -> bool {
    cell.text().trim().parse::<f64>().is_ok()
}

fn is_id(cell: &Cell) -> bool {
    let text = cell.text().trim();
    text.len() >= SHORTEST_ID
        && text.contains(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}
