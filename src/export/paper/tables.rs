//! A table of the report as LaTeX, for reading, and as CSV, for computing.

use serde_json::{Map, Value, json};

use super::latex::escaped;
use crate::base::error::Result;
use crate::base::sheet::Sheet;
use crate::report::{Cell, Table, columns, wrapped};

/// What fits a page, in lines and in letters. A larger table comes in parts.
const MOST_LINES: usize = 54;
const MOST_LETTERS: usize = 132;
const LONGEST_NAME: usize = 26;
const LONGEST_TITLE: usize = 15;

pub struct TablePart {
    pub tabular: String,
    /// What its caption must add, as LaTeX with a space before it.
    pub notes: String,
}

/// The text in lines of about so many letters. A word that is longer is broken.
fn lines(text: &str, width: usize) -> Vec<String> {
    let broken = |line: String| Vec::from_iter(Vec::from_iter(line.chars()).chunks(2 * width).map(String::from_iter));
    wrapped(text, width).into_iter().flat_map(broken).collect()
}

/// A cell's text, and then what goes under it. An interval over raters is in brackets, to keep it short.
fn cell_lines(cell: &Cell) -> (Vec<String>, Vec<String>) {
    let below = cell
        .below
        .lines()
        .map(|line| line.strip_prefix("over raters ").map_or(line.to_owned(), |ends| format!("[{ends}]")));
    (lines(&cell.text, LONGEST_NAME), below.collect())
}

/// Lines one above the other, aligned by `l` or `r`, and with the row's first (`t`) or last (`b`) line.
fn stacked(lines: Vec<String>, side: char, anchor: char) -> String {
    if lines.len() <= 1 {
        return lines.concat();
    }
    format!("\\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{}\\end{{tabular}}", lines.join("\\\\"))
}

/// Splits `0..sizes.len()` into as few runs as `most` allows, of about the same size.
fn even_runs(sizes: &[usize], most: usize) -> Vec<Vec<usize>> {
    let fewest = runs(sizes, most);
    (0..most).map(|size| runs(sizes, size)).find(|runs| runs.len() == fewest.len()).unwrap_or(fewest)
}

/// Runs whose sizes add up to `most` at most, or that have one member.
fn runs(sizes: &[usize], most: usize) -> Vec<Vec<usize>> {
    let mut runs = vec![Vec::new()];
    let mut total = 0;
    for (n, &size) in sizes.iter().enumerate() {
        total += size;
        if total > most && n > 0 {
            runs.push(Vec::new());
            total = size;
        }
        runs.last_mut().into_iter().for_each(|run| run.push(n));
    }
    runs
}

/// The table in as many parts as it takes to fit a page. Each repeats the columns of names.
pub fn latex(table: &Table) -> Vec<TablePart> {
    let width = |column: usize| {
        let cells = table.rows.iter().filter_map(|row| row.get(column)).map(cell_lines);
        let widest = |lines: Vec<String>| lines.iter().map(|line| columns(line)).max().unwrap_or(0);
        // What is under a figure is set smaller.
        let cells = cells.map(|(text, below)| widest(text).max(widest(below) * 4 / 5));
        cells.fold(widest(lines(&table.head[column], LONGEST_TITLE)), usize::max) + 3
    };
    let height =
        |row: &Vec<Cell>| row.iter().map(cell_lines).map(|(text, below)| text.len() + below.len()).max().unwrap_or(1);
    let room = MOST_LETTERS.saturating_sub((0..table.names).map(width).sum());
    let across = even_runs(&Vec::from_iter((table.names..table.head.len()).map(width)), room);
    let down = even_runs(&Vec::from_iter(table.rows.iter().map(height)), MOST_LINES);
    let parts = across.iter().flat_map(|numbers| {
        let shown: Vec<usize> = (0..table.names).chain(numbers.iter().map(|n| n + table.names)).collect();
        down.iter().map(move |rows| part(table, rows, &shown))
    });
    parts.collect()
}

fn part(table: &Table, rows: &[usize], shown: &[usize]) -> TablePart {
    let side = |column: usize| if column < table.names { 'l' } else { 'r' };
    let head = shown.iter().map(|&n| {
        stacked(lines(&table.head[n], LONGEST_TITLE).iter().map(|line| escaped(line)).collect(), side(n), 'b')
    });
    let cell = |row: usize, n: usize| {
        // A part that begins within a group of rows must name the group.
        let Some(cell) = (if row == rows[0] { named_cell(table, row, n) } else { table.rows[row].get(n) }) else {
            return String::new();
        };
        let (text, below) = cell_lines(cell);
        let mut text: Vec<String> = text.iter().map(|line| escaped(line)).collect();
        if let Some((last, mark)) = text.last_mut().zip(table.mark(cell)) {
            *last += &format!("\\textsuperscript{{{mark}}}");
        }
        text.extend(below.iter().map(|line| format!("{{\\scriptsize {}}}", escaped(line))));
        stacked(text, side(n), 't')
    };
    let body = rows.iter().map(|&row| Vec::from_iter(shown.iter().map(|&n| cell(row, n))).join(" & ") + " \\\\\n");
    let tabular = format!(
        "\\begin{{tabular}}{{{}}}\n\\toprule\n{} \\\\\n\\midrule\n{}\\bottomrule\n\\end{{tabular}}%\n",
        String::from_iter(shown.iter().map(|&n| side(n))),
        Vec::from_iter(head).join(" & "),
        String::from_iter(body)
    );

    let cells = || rows.iter().flat_map(|&row| shown.iter().filter_map(move |&n| table.rows[row].get(n)));
    let mut notes = String::new();
    if cells().any(|cell| !cell.below.is_empty() && cell.figure.is_some_and(|figure| figure.ci95().is_some())) {
        let over_raters = cells().any(|cell| cell.below.contains("over raters "));
        notes += " Under a figure is its 95\\% interval";
        notes += if over_raters { ", and in brackets that over raters too." } else { "." };
    }
    for (mark, footnote) in
        table.marked_footnotes().filter(|(_, footnote)| cells().any(|cell| cell.footnote == Some(footnote)))
    {
        notes += &format!(" \\textsuperscript{{{mark}}}{}", escaped(footnote));
    }
    TablePart { tabular, notes }
}

/// The cell, or for a name that is left blank because it repeats, the one above.
fn named_cell(table: &Table, row: usize, column: usize) -> Option<&Cell> {
    let mut upwards = table.rows[..=row].iter().rev().filter_map(|row| row.get(column));
    upwards.find(|cell| column >= table.names || !cell.text.is_empty())
}

/// Figures are not rounded, and a share is from 0 to 1. The ends of intervals have columns of their own.
pub fn csv(table: &Table) -> Result<Vec<u8>> {
    let mut names: Vec<String> = Vec::new();
    let mut rows = vec![Map::new(); table.rows.len()];
    for (column, title) in table.head.iter().enumerate() {
        let is_taken = names.contains(title) || title == "guarded";
        let title = if is_taken { format!("{title} ({})", column + 1) } else { title.clone() };
        for (n, ending) in ENDINGS.iter().enumerate() {
            let values: Vec<Value> = (0..rows.len())
                .map(|row| named_cell(table, row, column).map_or(Value::Null, |cell| values(cell)[n].clone()))
                .collect();
            if n == 0 || values.iter().any(|value| !value.is_null()) {
                let name = format!("{title}{ending}");
                rows.iter_mut().zip(values).for_each(|(row, value)| drop(row.insert(name.clone(), value)));
                names.push(name);
            }
        }
    }
    let mut sheet = Sheet::new(Vec::new(), &names)?;
    rows.into_iter().try_for_each(|row| sheet.row(&row.into()))?;
    sheet.finish()
}

const ENDINGS: [&str; 6] = ["", ": low", ": high", ": low over raters", ": high over raters", ": note"];

/// What a cell has for each of the [`ENDINGS`].
fn values(cell: &Cell) -> [Value; 6] {
    let [ci95, over_raters] =
        [cell.figure.and_then(|figure| figure.ci95()), cell.figure.and_then(|figure| figure.ci95_raters())];
    let value = match cell.figure.map(|figure| figure.value()) {
        Some(Some(value)) if value.fract() == 0.0 => json!(value as i64),
        Some(value) => json!(value),
        None if cell.text == "–" => Value::Null,
        None => json!(cell.text),
    };
    let is_interval = |line: &&str| ci95.is_some() && line.contains(" to ");
    let notes: Vec<&str> = cell.below.lines().filter(|line| !is_interval(line)).chain(cell.footnote).collect();
    let end = |ends: Option<[f64; 2]>, n: usize| json!(ends.map(|ends| ends[n]));
    [
        value,
        end(ci95, 0),
        end(ci95, 1),
        end(over_raters, 0),
        end(over_raters, 1),
        json!((!notes.is_empty()).then(|| notes.join("; "))),
    ]
}
