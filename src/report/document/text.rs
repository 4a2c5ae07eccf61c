//! The document for a terminal.

use super::table::{Cell, Table};
use super::{Block, CAVEAT};
use crate::base::prose::printable;
use crate::report::Report;
use crate::report::chart::columns;

const WIDTH: usize = 100;

impl Report {
    pub fn to_text(&self) -> String {
        let document = self.document(None);
        let mut parts = vec![underlined(&document.title, "=")];
        parts.extend(document.notes.iter().map(|note| wrapped(note, "")));
        for (n, answer) in document.answers.iter().enumerate() {
            let detail = wrapped(&format!("{} {}", answer.detail, answer.base), "   ");
            parts.push(format!("{}. {} {}\n{detail}", n + 1, answer.question, answer.verdict));
        }
        parts.push(wrapped(CAVEAT, ""));
        for section in &document.sections {
            parts.push(format!("\n{}", underlined(&section.title, "=")));
            parts.extend(section.blocks.iter().filter_map(|block| match block {
                Block::Text(text) | Block::Aside(text) | Block::Passage(text) => Some(wrapped(text, "")),
                Block::Warning(text) => Some(wrapped(&format!("Warning: {text}"), "")),
                Block::Table(table) | Block::Chart(_, table) | Block::Pseudonyms(table) => Some(laid_out(table)),
                Block::Fold { title, .. } => Some(underlined(title, "-")),
                Block::Items(_) | Block::Unfold => None,
            }));
        }
        printable(&parts.join("\n\n"))
    }
}

fn underlined(title: &str, line: &str) -> String {
    format!("{title}\n{}", line.repeat(columns(title)))
}

fn wrapped(text: &str, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| columns(line) + columns(word) < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{indent}{word}")),
        }
    }
    lines.join("\n")
}

fn laid_out(table: &Table) -> String {
    let written = |cell: &Cell| match table.mark(cell) {
        Some(mark) => format!("{} [{mark}]", cell.text),
        None if cell.below.is_empty() => cell.text.clone(),
        None => format!("{} ({})", cell.text, cell.below.replace('\n', "; ")),
    };
    let body = table.rows.iter().map(|row| row.iter().map(written).collect());
    let rows: Vec<Vec<String>> = std::iter::once(table.head.clone()).chain(body).collect();
    let widest = |n: usize| rows.iter().filter_map(|row| row.get(n)).map(|cell| columns(cell)).max().unwrap_or(0);
    let widths: Vec<usize> = (0..table.head.len()).map(widest).collect();
    let lines = rows.iter().map(|row| {
        let cells = row.iter().zip(&widths).enumerate().map(|(n, (cell, width))| {
            let space = " ".repeat(width - columns(cell));
            let cell = cell.replace(['\n', '\t'], " ");
            if n < table.names { format!("  {cell}{space}") } else { format!("  {space}{cell}") }
        });
        cells.collect::<String>().trim_end().to_owned()
    });
    let notes = table.footnotes().map(|(mark, reason)| format!("  [{mark}] {}", reason.explanation()));
    std::iter::once(table.caption.clone()).chain(lines).chain(notes).collect::<Vec<_>>().join("\n")
}
