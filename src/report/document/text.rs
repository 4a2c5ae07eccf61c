//! The document for a terminal. It says each thing once, so a remark or a footnote that several tables share comes once.

use std::collections::HashSet;

use super::table::{Cell, Table};
use super::{Block, CAVEAT, Document};
use crate::base::prose::printable;
use crate::report::Report;
use crate::report::wording::{columns, wrapped};

const WIDTH: usize = 100;
/// Further alerts follow the leaderboard.
const ALERTS_FIRST: usize = 6;
/// A heat map's table can have hundreds of rows. Where the page folds one away that is longer than this, the text leaves it out.
const MOST_FOLDED_ROWS: usize = 30;
const LEFT_OUT: &str = "The longest tables, such as those of every two systems, are printed for one question alone. Choose another \
                        with `--question`, or read the HTML or the JSON.";

#[derive(Default)]
struct Text {
    parts: Vec<String>,
    said: HashSet<String>,
    /// Every footnote so far. Its place is its letter.
    footnotes: Vec<&'static str>,
    /// Whether the page has each of the folds that the text is now in open.
    folds: Vec<bool>,
}

impl Report {
    /// The alerts, the four answers and the leaderboard.
    pub fn to_brief_text(&self) -> String {
        Text::opening(&self.document()).finish()
    }

    pub fn to_text(&self) -> String {
        let document = self.document();
        let mut text = Text::opening(&document);
        for section in &document.sections {
            text.parts.push(format!("\n{}", underlined(&section.title, "=")));
            section.blocks.iter().for_each(|block| text.block(block));
        }
        text.finish()
    }
}

impl Text {
    fn opening(document: &Document) -> Self {
        let mut text = Self { parts: vec![underlined(document.title, "=")], ..Self::default() };
        document.notes.iter().for_each(|note| text.paragraph(note));
        let (first_alerts, more_alerts) = document.alerts.split_at(document.alerts.len().min(ALERTS_FIRST));
        first_alerts.iter().for_each(|alert| text.paragraph(&format!("Alert: {}", alert.text)));
        if let Some(plan) = document.plan {
            text.paragraph(&format!("The planned comparison. {}", plan.answer.join(" ")));
            text.paragraph(&format!("{} {}", plan.intent_in_words(), plan.changes_in_words()));
        }
        for (n, (section, answer)) in document.answers().enumerate() {
            let detail = wrapped(&format!("{} {}", answer.detail, answer.base), WIDTH - 3).join("\n   ");
            text.parts.push(format!("{}. {} {}\n   {detail}", n + 1, section.title, answer.headline));
        }
        document.leaderboard.iter().for_each(|table| text.table(table));
        more_alerts.iter().for_each(|alert| text.paragraph(&format!("Alert: {}", alert.text)));
        document.warnings.iter().for_each(|warning| text.paragraph(&format!("Warning: {warning}")));
        text.paragraph(CAVEAT);
        text
    }

    fn finish(self) -> String {
        printable(&self.parts.join("\n\n"))
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Text(text) | Block::Aside(text) | Block::Passage(text) => self.paragraph(text),
            Block::Verbatim(text) => self.parts.push(text.clone()),
            Block::Warning(text) => self.paragraph(&format!("Warning: {text}")),
            Block::Chart(chart, table)
                if chart.is_heat_map && table.rows.len() > MOST_FOLDED_ROWS && self.folds.contains(&false) =>
            {
                self.paragraph(LEFT_OUT);
            }
            Block::Table(table) | Block::Chart(_, table) | Block::Pseudonyms(table) => self.table(table),
            Block::Fold { title, open } => {
                self.folds.push(*open);
                self.parts.push(underlined(title, "-"));
            }
            Block::Unfold => drop(self.folds.pop()),
            Block::Items(_) => {}
        }
    }

    fn paragraph(&mut self, text: &str) {
        self.add_once(wrapped(text, WIDTH).join("\n"));
    }

    fn add_once(&mut self, part: String) {
        if self.said.insert(part.clone()) {
            self.parts.push(part);
        }
    }

    fn table(&mut self, table: &Table) {
        let kept: Vec<usize> = (0..table.head.len()).filter(|column| !table.restated.contains(column)).collect();
        if kept.len() == table.names && !table.restated.is_empty() {
            return;
        }
        let known = self.footnotes.len();
        let mut rows: Vec<Vec<String>> = vec![kept.iter().map(|&column| table.head[column].clone()).collect()];
        for row in &table.rows {
            rows.push(kept.iter().filter_map(|&column| row.get(column)).map(|cell| self.cell(cell)).collect());
        }
        let notes = self.footnotes.iter().enumerate().skip(known).map(|(n, note)| format!("  [{}] {note}", letter(n)));
        let lines: Vec<String> =
            std::iter::once(table.caption.clone()).chain(aligned(&rows, table.names)).chain(notes).collect();
        self.add_once(lines.join("\n"));
    }

    fn cell(&mut self, cell: &Cell) -> String {
        let mut written = cell.text.replace(['\n', '\t'], " ");
        if let Some(footnote) = cell.footnote {
            if !self.footnotes.contains(&footnote) {
                self.footnotes.push(footnote);
            }
            written += &format!(" [{}]", letter(self.footnotes.iter().take_while(|known| **known != footnote).count()));
        }
        if !cell.below.is_empty() {
            written += &format!(" ({})", cell.below.replace('\n', "; "));
        }
        written
    }
}

fn letter(place: usize) -> char {
    ('a'..='z').nth(place).unwrap_or('*')
}

fn underlined(title: &str, line: &str) -> String {
    format!("{title}\n{}", line.repeat(columns(title)))
}

/// The rows as lines, with the first `names` columns set to the left and the rest to the right.
fn aligned(rows: &[Vec<String>], names: usize) -> Vec<String> {
    let widest = |n: usize| rows.iter().filter_map(|row| row.get(n)).map(|cell| columns(cell)).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(widest).collect();
    let lines = rows.iter().map(|row| {
        let cells = row.iter().zip(&widths).enumerate().map(|(n, (cell, width))| {
            let space = " ".repeat(width - columns(cell));
            if n < names { format!("  {cell}{space}") } else { format!("  {space}{cell}") }
        });
        cells.collect::<String>().trim_end().to_owned()
    });
    lines.collect()
}
