//! Wins, ties and losses as shares of a bar.

use super::{Chart, Paint, WIDTH, label, shortened, width_of};
use crate::report::measure::Unit;
use crate::stats::Figure;

/// Dark, light and middling, so that they differ in grey too: fill, opacity and the number's colour.
const PARTS: [(Paint, f64, Paint); 3] =
    [(Paint::First, 1.0, Paint::Paper), (Paint::Grid, 0.45, Paint::Ink), (Paint::Second, 0.45, Paint::Ink)];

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
        self.rows.push((label(name), Some(Bar { shares, rate: rate.copied() })));
    }

    pub fn draw(&self, id: &str, title: &str) -> Chart {
        let indent = if self.rows.iter().any(|(_, bar)| bar.is_none()) { 16.0 } else { 4.0 };
        let names = self.rows.iter().filter(|(_, bar)| bar.is_some()).map(|(name, _)| width_of(name));
        let left = indent + names.fold(60.0, f64::max) + 14.0;
        let right = WIDTH - 180.0;
        let mut chart = Chart::new(id, title);
        let mut x = left;
        for (name, (fill, opacity, _)) in self.parts.iter().zip(PARTS) {
            let swatch = chart.block([x, 6.0], [12.0, 12.0], fill);
            swatch.opacity = opacity;
            swatch.stroke = Paint::Quiet;
            chart.text(x + 18.0, 12.0, name);
            x += width_of(name) + 40.0;
        }
        chart.text(WIDTH - 4.0, 12.0, self.rate).end();
        let mut y = 28.0;
        for (name, bar) in &self.rows {
            let Some(Bar { shares, rate }) = bar else {
                chart.text(4.0, y + 16.0, name).bold = true;
                y += 28.0;
                continue;
            };
            chart.text(indent, y + 10.0, name);
            let mut x = left;
            for (share, (fill, opacity, ink)) in shares.iter().zip(PARTS).filter(|(share, _)| **share > 0.0) {
                let width = share * (right - left);
                chart.block([x, y], [width, 20.0], fill).opacity = opacity;
                if width > 30.0 {
                    let number = chart.text(x + width / 2.0, y + 10.0, &format!("{:.0}%", 100.0 * share)).middle();
                    number.paint = ink;
                    number.size = 12;
                }
                x += width;
            }
            if let Some(value) = rate.and_then(|rate| rate.value()) {
                chart.text(right + 62.0, y + 10.0, &Unit::Share.write(value)).end();
            }
            if let Some(ends) = rate.and_then(|rate| rate.ci95()) {
                chart.text(WIDTH - 4.0, y + 10.0, &Unit::Share.interval(ends)).end().small();
            }
            y += 24.0;
        }
        chart.height = y + 6.0;
        chart
    }
}
