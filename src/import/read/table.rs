//! Rows under named columns, whether they come from a table or from JSON objects.

use std::collections::HashMap;

use crate::base::problems::{Place, Problem};
use crate::import::limits;

/// How many of a table's first rows are searched for its header.
pub const HEADER_WITHIN: usize = 20;
pub const HOLDS_NUL: &str = "This holds a NUL character, which cannot be stored. Remove it, or save the file as UTF-8.";

/// Whether a column's name means anything to this import.
pub type IsKnownName<'a> = &'a dyn Fn(&str) -> bool;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cell {
    /// A null, or a key that the object lacks.
    #[default]
    Missing,
    Text(String),
    /// A JSON number or boolean, as it was spelled.
    Literal(String),
    /// A JSON list or object, as it was spelled.
    Nested(String),
}

impl Cell {
    pub fn text(&self) -> &str {
        match self {
            Self::Missing => "",
            Self::Text(text) | Self::Literal(text) | Self::Nested(text) => text,
        }
    }
}

pub struct FileRow {
    pub place: Place,
    pub cells: Vec<Cell>,
    /// Whether it is a line of text with fewer cells than the header.
    pub is_short: bool,
    /// Which of the file's records it is, or comes from. Several may be on one line.
    pub record: u64,
}

impl FileRow {
    pub fn cell(&self, column: usize) -> &Cell {
        self.cells.get(column).unwrap_or(&Cell::Missing)
    }
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub key: String,
    /// The column whose objects have this one as a key.
    pub parent: Option<usize>,
}

impl Column {
    /// The last step of its key: `prompt` for `data.prompt`.
    pub fn leaf(&self) -> &str {
        self.key.rsplit_once('.').map_or(&self.key, |(_, leaf)| leaf)
    }

    /// The steps before the last: `data` for `data.prompt`, and nothing for `prompt`.
    pub fn within(&self) -> &str {
        self.key.rsplit_once('.').map_or("", |(within, _)| within)
    }

    pub fn depth(&self) -> usize {
        self.key.matches('.').count()
    }

    /// Whether the header gave it no name.
    pub fn is_unnamed(&self) -> bool {
        self.key.starts_with('#')
    }
}

/// The form of a name by which columns are matched: `Turn type `, `turn-type` and `TURN_TYPE` are one column.
pub fn column_key(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || c.is_control() || "_-\u{feff}".contains(c));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase()
}

#[derive(Default)]
pub struct Columns {
    pub list: Vec<Column>,
    by_key: HashMap<String, usize>,
    /// How many of them a table's header names.
    width: usize,
}

impl Columns {
    /// The columns that a header names. One with no name is called by its number.
    pub fn from_header(place: &Place, header: &[String]) -> Result<Self, Problem> {
        let mut columns = Self { width: header.len(), ..Self::default() };
        for (n, name) in header.iter().enumerate() {
            let name = if column_key(name).is_empty() { format!("#{}", n + 1) } else { name.clone() };
            if columns.find_or_add(place, &name)? != n {
                return Err(place.blocker(name.trim(), "Two columns have this name. Remove or rename one."));
            }
        }
        Ok(columns)
    }

    pub fn find(&self, key: &str) -> Option<usize> {
        self.by_key.get(key).copied()
    }

    fn find_or_add(&mut self, place: &Place, name: &str) -> Result<usize, Problem> {
        let key = column_key(name);
        if let Some(known) = self.find(&key) {
            return Ok(known);
        }
        if self.list.len() == limits::COLUMNS {
            return Err(too_wide(place));
        }
        Ok(self.add(name, None))
    }

    fn add(&mut self, name: &str, parent: Option<usize>) -> usize {
        let key = column_key(name);
        self.by_key.insert(key.clone(), self.list.len());
        self.list.push(Column { name: name.trim().replace(char::is_control, " "), key, parent });
        self.list.len() - 1
    }

    /// The column for a key of the objects under `parent`. There is none if an outer column is spelled the same.
    pub fn find_within(&mut self, parent: usize, key: &str, may_add: bool) -> Option<usize> {
        let name = format!("{}.{key}", self.list[parent].name);
        match self.find(&column_key(&name)) {
            Some(known) => (self.list[known].parent == Some(parent)).then_some(known),
            None => (may_add && self.list.len() < limits::COLUMNS).then(|| self.add(&name, Some(parent))),
        }
    }

    /// A JSON object's row. A key that no earlier object had becomes a further column.
    pub fn keyed_row(&mut self, place: Place, entries: Vec<(String, Cell)>) -> Result<FileRow, Problem> {
        let mut cells = Vec::new();
        for (key, cell) in entries {
            let n = self.find_or_add(&place, &key)?;
            cells.resize(cells.len().max(n + 1), Cell::Missing);
            if std::mem::replace(&mut cells[n], cell) != Cell::Missing {
                return Err(place.problem(key, "The object has this key twice. Remove or rename one."));
            }
        }
        Ok(self.unguarded(FileRow { place, cells, is_short: false, record: 0 }))
    }

    /// A table's row. A sheet's rows end at their last filled cell, so only those of text can be short.
    pub fn row(&self, place: Place, mut cells: Vec<String>, from_text: bool) -> Result<FileRow, Problem> {
        let width = self.width;
        if cells.iter().skip(width).any(|cell| !cell.trim().is_empty()) {
            let why = format!(
                "The row has more cells than the header's {width}. Name every column, and put quotes around a cell \
                 that holds a separator."
            );
            return Err(place.problem("", why));
        }
        let named = self.list[..width].iter().rposition(|column| !column.is_unnamed()).map_or(width, |last| last + 1);
        let is_short = from_text && cells.len() < named;
        cells.resize(width, String::new());
        // Editors and git change the line ends inside cells too. Only in our own exports is a CR meant.
        if self.find("guarded").is_none() {
            for cell in cells.iter_mut().filter(|cell| cell.contains('\r')) {
                *cell = cell.replace("\r\n", "\n").replace('\r', "\n");
            }
        }
        Ok(self.unguarded(FileRow { place, cells: cells.into_iter().map(Cell::Text).collect(), is_short, record: 0 }))
    }

    /// Takes off the `'` that an export put before a cell that a spreadsheet would run as a formula.
    fn unguarded(&self, mut row: FileRow) -> FileRow {
        let guarded = self.find("guarded").map_or("", |n| row.cell(n).text()).to_owned();
        for n in guarded.split(';').filter(|name| !name.is_empty()).filter_map(|name| self.find(&column_key(name))) {
            if let Some(Cell::Text(text)) = row.cells.get_mut(n).filter(|cell| cell.text().starts_with('\'')) {
                text.remove(0);
            }
        }
        row
    }
}

/// Which of a table's first rows names its columns. Those above it are a title or notes.
pub fn header_among(rows: &[&Vec<String>], known: IsKnownName<'_>) -> Option<usize> {
    let filled = |row: &[String]| row.iter().filter(|cell| !cell.trim().is_empty()).count();
    let widest = rows.iter().map(|row| filled(row)).max()?;
    // The index column that pandas writes has no name.
    let full = rows.iter().position(|row| filled(row) >= widest.saturating_sub(1).max(widest.min(2)))?;
    let recognised = |least: usize| rows.iter().position(|row| row.iter().filter(|name| known(name)).count() >= least);
    recognised(2).or(recognised(1).filter(|&n| n < full && rows[n].len() == rows[full].len())).or(Some(full))
}

pub fn too_wide(place: &Place) -> Problem {
    place.blocker("", format!("There are more than {} columns. Remove those that are not needed.", limits::COLUMNS))
}

pub fn nothing_in(start: &Place) -> Problem {
    start.blocker("", "The file holds nothing to import. Check that it is the right one.")
}
