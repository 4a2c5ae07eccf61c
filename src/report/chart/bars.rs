//! Wins, ties and losses as shares of a bar.

use super::{Chart, Paint, Room, WIDTH, labels, shortened, width_of};
use crate::report::measure::Notation;
use crate::stats::Figure;

/// How one part of a bar is painted.
struct PartStyle {
    fill: Paint,
    opacity: f64,
    number: Paint,
}

/// The three parts: dark, light and middling, so that they differ in grey too.
const PARTS: [PartStyle; 3] = [
    PartStyle { fill: Paint::First, opacity: 1.0, number: Paint::Paper },
    PartStyle { fill: Paint::Grid, opacity: 0.45, number: Paint::Ink },
    PartStyle { fill: Paint::Second, opacity: 0.45, number: Paint::Ink },
];
/// Where the bars end, and the numbers beside them begin.
const RIGHT: f64 = WIDTH - 180.0;

pub struct Bars {
    parts: [&'static str; 3],
    rate: &'static str,
    /// A row without a bar is a heading.
    rows: Vec<(String, Option<Bar>)>,
}

struct Bar {
    shares: [f64; 3],
    rate: Option<Figure>,
}

impl Bars {
    pub fn new(parts: [&'static str; 3], rate: &'static str) -> Self {
        Self { parts, rate, rows: Vec::new() }
    }

    pub fn heading(&mut self, text: &str) {
        self.rows.push((shortened(text, 90), None));
    }

    pub fn row(&mut self, name: &str, shares: [f64; 3], rate: Option<&Figure>) {
        self.rows.push((name.to_owned(), Some(Bar { shares, rate: rate.copied() })));
    }

    pub fn draw(&self, id: &str, title: &str) -> Chart {
        let has_gaps = self
            .rows
            .iter()
            .filter_map(|(_, bar)| bar.as_ref())
            .any(|bar| bar.rate.is_none_or(|rate| rate.ci95().is_none()));
        Chart { has_gaps, ..Chart::drawn(id, title, |chart| self.lay_out(chart)) }
    }

    fn lay_out(&self, chart: &mut Chart) {
        let indent = if self.rows.iter().any(|(_, bar)| bar.is_none()) { 16.0 } else { 4.0 };
        let labels = labels(self.rows.iter().map(|(name, _)| name.as_str()), chart.room.longest_label());
        let names =
            self.rows.iter().zip(&labels).filter(|((_, bar), _)| bar.is_some()).map(|(_, label)| width_of(label));
        let left = indent + names.fold(60.0, f64::max) + 14.0;
        let mut y = chart.legend(if chart.room == Room::Page { left } else { 4.0 }, &self.parts, swatch) - 2.0;
        if chart.room == Room::Page {
            chart.text(WIDTH - 4.0, 12.0, self.rate).end();
        }
        for ((name, bar), label) in self.rows.iter().zip(&labels) {
            if let Some(bar) = bar {
                chart.text(indent, y + 10.0, label);
                bar.draw(chart, left, y);
                y += 24.0;
            } else {
                chart.text(4.0, y + 16.0, &shortened(name, 2 * chart.room.longest_label())).bold = true;
                y += 28.0;
            }
        }
        chart.height = y + 6.0;
    }
}

fn swatch(chart: &mut Chart, [x, y]: [f64; 2], part: usize) {
    let swatch = chart.block([x - 6.0, y - 6.0], [12.0, 12.0], PARTS[part].fill);
    swatch.opacity = PARTS[part].opacity;
    swatch.stroke = Paint::Quiet;
}

impl Bar {
    fn draw(&self, chart: &mut Chart, left: f64, y: f64) {
        let right = if chart.room == Room::Page { RIGHT } else { chart.width - 4.0 };
        let mut x = left;
        for (share, style) in self.shares.iter().zip(PARTS).filter(|(share, _)| **share > 0.0) {
            let width = share * (right - left);
            chart.block([x, y], [width, 20.0], style.fill).opacity = style.opacity;
            if width > 30.0 {
                let number = chart.text(x + width / 2.0, y + 10.0, &format!("{:.0}%", 100.0 * share)).middle();
                number.paint = style.number;
                number.size = 12;
            }
            x += width;
        }
        if chart.room == Room::Column {
            return;
        }
        if let Some(value) = self.rate.and_then(|rate| rate.value()) {
            chart.text(RIGHT + 62.0, y + 10.0, &Notation::Share.write(value)).end();
        }
        if let Some(ends) = self.rate.and_then(|rate| rate.ci95()) {
            chart.text(WIDTH - 4.0, y + 10.0, &Notation::Share.interval(ends)).end().small();
        }
    }
}
