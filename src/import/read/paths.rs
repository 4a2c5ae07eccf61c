//! Columns within columns. `data.prompt` is the key `prompt` of the objects under `data`.
//!
//! A path may lead through a list of objects. The record then gives a row for each of them.

use std::rc::Rc;

use super::json;
use super::layout::Layout;
use super::roles::ColumnRole;
use super::table::{Cell, Columns, FileRow, column_key};
use super::values::Values;
use crate::base::problems::{Place, Problem};
use crate::base::prose::quoted;
use crate::import::{Options, limits};

/// Finds the columns within a row's cells, and notes the values of all.
pub struct Survey<'a> {
    pub columns: &'a mut Columns,
    pub values: &'a mut Values,
    pub options: &'a Options,
}

impl Survey<'_> {
    pub fn row(&mut self, row: &FileRow, looks_inside: impl Fn(usize) -> bool) {
        for (n, cell) in row.cells.iter().enumerate() {
            self.values.note(n, cell);
            if matches!(cell, Cell::Nested(_)) && looks_inside(n) {
                self.inside(n, cell, 1);
            }
        }
    }

    fn inside(&mut self, parent: usize, cell: &Cell, depth: usize) {
        let prefix = format!("{}.", self.columns.list[parent].key);
        let is_wanted = self.options.roles.keys().any(|key| key.starts_with(&prefix));
        if depth > limits::PATH_STEPS || (!is_wanted && cell.holds_messages()) {
            return;
        }
        let elements = cell.elements().unwrap_or_default();
        for (key, value) in elements.iter().chain([cell]).flat_map(|object| object.entries().unwrap_or_default()) {
            // An object that is keyed by ids has no end of keys.
            let may_add = self.columns.list.len() < limits::COLUMNS_FOUND_INSIDE || is_wanted;
            let Some(n) = self.columns.find_within(parent, &key, may_add) else { continue };
            self.values.note(n, &value);
            if matches!(value, Cell::Nested(_)) {
                self.inside(n, &value, depth + 1);
            }
        }
    }
}

/// The cells of one row that come from within a cell, each with its column.
type Parts = Vec<(usize, Rc<Cell>)>;

/// The rows that a record gives, with the cells of the inner columns that have a role.
pub fn unfold<'a>(layout: &'a Layout, row: &'a FileRow) -> Result<impl Iterator<Item = FileRow> + 'a, Problem> {
    let unfolder = Unfolder { layout, place: &row.place };
    let outer = (0..layout.columns.len()).filter(|&n| layout.columns[n].parent.is_none());
    let rows = unfolder.rows_of(outer.map(|n| (n, row.cell(n))))?;
    Ok(rows.into_iter().map(|parts| {
        let mut cells = vec![Cell::Missing; layout.columns.len()];
        for (n, cell) in parts {
            cells[n] = Rc::unwrap_or_clone(cell);
        }
        FileRow { place: row.place.clone(), cells, ..*row }
    }))
}

struct Unfolder<'a> {
    layout: &'a Layout,
    place: &'a Place,
}

impl Unfolder<'_> {
    /// The rows that the cells of one object give.
    fn rows_of<'c>(&self, cells: impl Iterator<Item = (usize, &'c Cell)>) -> Result<Vec<Parts>, Problem> {
        let mut shared = Parts::new();
        let mut listed: Option<(usize, Vec<Parts>)> = None;
        for (n, cell) in cells {
            if self.layout.roles[n] != Some(ColumnRole::Ignore) {
                shared.push((n, Rc::new(cell.clone())));
            }
            if !self.layout.is_used_inside[n] {
                continue;
            }
            let rows = self.rows_within(n, cell)?;
            if rows.len() <= 1 {
                shared.extend(rows.into_iter().flatten());
            } else if let Some((other, _)) = listed.replace((n, rows)) {
                let why = format!(
                    "Both this and {} are lists, and nothing says which of their entries go together. Use the keys of \
                     one, and map the other to `ignore`.",
                    quoted(&self.layout.columns[other].name)
                );
                return Err(self.place.blocker(&self.layout.columns[n].name, why));
            }
        }
        let rows = listed.map_or_else(|| vec![Parts::new()], |(_, rows)| rows);
        Ok(rows.into_iter().map(|parts| [&shared[..], &parts].concat()).collect())
    }

    /// The rows that an object gives, or a list of objects.
    fn rows_within(&self, parent: usize, cell: &Cell) -> Result<Vec<Parts>, Problem> {
        let columns = &self.layout.columns;
        let unreadable = |error| json::not_json(self.place, &columns[parent].name, &error);
        let children: Vec<usize> = (0..columns.len()).filter(|&n| columns[n].parent == Some(parent)).collect();
        let elements = cell.elements().map_err(unreadable)?;
        let mut rows = Vec::new();
        for object in elements.iter().chain([cell]).filter(|cell| cell.is_object()) {
            let entries = object.entries().map_err(unreadable)?;
            let cells = entries.iter().filter_map(|(key, value)| {
                let key = column_key(&format!("{}.{key}", columns[parent].name));
                Some((*children.iter().find(|&&n| columns[n].key == key)?, value))
            });
            rows.extend(self.rows_of(cells)?);
        }
        Ok(rows)
    }
}
