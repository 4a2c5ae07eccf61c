//! A grid of shaded tiles, each with its number printed on it.

use super::{Anchor, Chart, LETTER, LONGEST_LABEL, Paint, Room, labels, shortened, width_of, wrapped};
use crate::report::measure::Notation;
use crate::stats::Figure;

/// The opacity of the darkest tile: light enough for its number to be read, on paper and in the dark.
const DARKEST: f64 = 0.5;
const NARROWEST: f64 = 42.0;
const UNDEFINED: &str = "undef.";

pub struct HeatMap {
    columns: Vec<String>,
    groups: Vec<Option<String>>,
    key: &'static str,
    rows: Vec<(String, Vec<Option<Tile>>)>,
}

pub struct Tile {
    text: String,
    note: String,
    shade: f64,
}

impl Tile {
    pub fn new(figure: &Figure, notation: Notation) -> Self {
        let (text, shade) = match (figure.value(), notation) {
            (None, _) => (UNDEFINED.to_owned(), 0.0),
            (Some(value), Notation::Share) => (format!("{:.0}", 100.0 * value), value),
            (Some(value), Notation::Score) => (format!("{value:.0}"), value / 100.0),
            (Some(value), _) => (notation.write(value), value),
        };
        Self { text, note: String::new(), shade: shade.clamp(0.0, 1.0) }
    }

    pub fn noted(self, note: String) -> Self {
        Self { note, ..self }
    }

    fn draw_text(&self, chart: &mut Chart, x: f64, y: f64) {
        if self.note.is_empty() {
            chart.text(x, y, &self.text).middle();
        } else {
            chart.text(x, y - 7.0, &self.text).middle();
            chart.text(x, y + 8.0, &self.note).middle().size = 11;
        }
    }
}

impl HeatMap {
    pub fn new(columns: impl Iterator<Item = impl AsRef<str>>, key: &'static str) -> Self {
        let columns: Vec<_> = columns.collect();
        Self { columns: labels(columns.iter().map(AsRef::as_ref), 28), groups: Vec::new(), key, rows: Vec::new() }
    }

    /// Names the group of each column, under the grid.
    pub fn grouped(self, groups: impl Iterator<Item = Option<String>>) -> Self {
        Self { groups: groups.collect(), ..self }
    }

    pub fn row(&mut self, name: impl AsRef<str>, tiles: impl Iterator<Item = Option<Tile>>) {
        self.rows.push((name.as_ref().to_owned(), tiles.collect()));
    }

    pub fn draw(&self, id: &str, title: &str) -> Chart {
        let has_gaps = self.rows.iter().flat_map(|(_, tiles)| tiles).flatten().any(|tile| tile.text == UNDEFINED);
        Chart { is_heat_map: true, has_gaps, ..Chart::drawn(id, title, |chart| self.lay_out(chart)) }
    }

    fn lay_out(&self, chart: &mut Chart) {
        let labels = labels(self.rows.iter().map(|(name, _)| name.as_str()), chart.room.longest_label());
        let left = labels.iter().map(|label| width_of(label)).fold(40.0, f64::max) + 14.0;
        let longest = self.columns.iter().map(|name| width_of(name)).fold(0.0, f64::max);
        let columns = self.columns.len() as f64;
        let notes = self.rows.iter().flat_map(|(_, tiles)| tiles).flatten().map(|tile| 0.85 * width_of(&tile.note));
        let numbers = self.rows.iter().flat_map(|(_, tiles)| tiles).flatten().map(|tile| width_of(&tile.text) + 4.0);
        let least = if chart.room == Room::Page { NARROWEST } else { numbers.fold(24.0, f64::max) };
        let narrowest = notes.fold(least, f64::max);
        // Slanted names reach out to the right.
        let spare = if chart.room == Room::Page { 0.0 } else { 4.0 + 0.6 * longest };
        let width = ((chart.width - left - spare) / columns.max(1.0)).min((longest + 10.0).max(68.0)).max(narrowest);
        let slanted = longest * 0.9 > width;
        let top = if slanted { longest * 0.55 + 22.0 } else { 26.0 };
        let height = match chart.room {
            _ if narrowest > least => 40.0,
            Room::Page => 32.0,
            Room::Column => 22.0,
        };

        for (n, name) in self.columns.iter().enumerate() {
            let name = chart.text(left + width * (n as f64 + 0.5), top - 13.0, name);
            name.size = 12;
            name.anchor = if slanted { Anchor::Start } else { Anchor::Middle };
            name.angle = if slanted { -35 } else { 0 };
        }
        let mut y = top;
        for (name, (_, tiles)) in labels.iter().zip(&self.rows) {
            chart.text(4.0, y + height / 2.0, name);
            for (n, tile) in tiles.iter().enumerate() {
                let x = left + width * n as f64;
                let block = chart.block([x, y], [width, height], Paint::First);
                block.stroke = Paint::Grid;
                block.opacity = tile.as_ref().map_or(0.0, |tile| DARKEST * tile.shade);
                if let Some(tile) = tile {
                    tile.draw_text(chart, x + width / 2.0, y + height / 2.0);
                }
            }
            y += height;
        }
        self.draw_groups(chart, left, width, y);
        y += if self.groups.iter().any(Option::is_some) { 28.0 } else { 0.0 };
        let key = wrapped(self.key, (chart.width / (0.85 * LETTER)) as usize);
        for line in &key {
            y += 16.0;
            chart.text(4.0, y + 2.0, line).small();
        }
        let overhang = if slanted { (longest * 0.8 - width / 2.0).max(0.0) } else { 0.0 };
        chart.width = (left + width * columns + overhang + 4.0).max(width_of(self.key).min(chart.width));
        chart.height = y + 14.0;
    }

    /// Draws a line and a name under the columns of each group.
    fn draw_groups(&self, chart: &mut Chart, left: f64, column_width: f64, y: f64) {
        let mut x = left;
        for group in self.groups.chunk_by(|x, y| x == y) {
            let span = column_width * group.len() as f64;
            if let Some(name) = &group[0] {
                chart.line([x + 4.0, y + 8.0], [x + span - 4.0, y + 8.0], Paint::Ink, 1.5);
                chart.text(x + span / 2.0, y + 20.0, &shortened(name, LONGEST_LABEL)).middle().bold = true;
            }
            x += span;
        }
    }
}
