//! Figures with their intervals, a row each, and their numbers at the right.

use super::{Axis, Chart, MOST_SERIES, Paint, Room, SERIES, WIDTH, columns, labels, shortened, width_of, wrapped};
use crate::report::measure::Notation;
use crate::stats::Figure;

/// The width of the column of numbers.
const NUMBERS: f64 = 180.0;
/// Where the plot ends on a page.
const RIGHT: f64 = WIDTH - NUMBERS - 14.0;
/// The height of one figure within a row.
const STEP: f64 = 16.0;

pub struct Forest {
    axis: String,
    notation: Notation,
    series: Vec<String>,
    reference: Option<f64>,
    span: Vec<f64>,
    /// A row without figures is a heading.
    rows: Vec<(String, Vec<(usize, Figure)>)>,
}

impl Forest {
    pub fn new(axis: &str, notation: Notation) -> Self {
        Self {
            axis: axis.to_owned(),
            notation,
            series: Vec::new(),
            reference: None,
            span: Vec::new(),
            rows: Vec::new(),
        }
    }

    pub fn series<'a>(self, names: impl Iterator<Item = &'a str>) -> Self {
        Self { series: labels(names, 24), ..self }
    }

    /// Draws a line at the value that means "no effect".
    pub fn reference(self, value: f64) -> Self {
        Self { reference: Some(value), ..self }
    }

    pub fn spanning(self, low: f64, high: f64) -> Self {
        Self { span: vec![low, high], ..self }
    }

    pub fn heading(&mut self, text: impl AsRef<str>) {
        self.rows.push((text.as_ref().to_owned(), Vec::new()));
    }

    /// One figure for each series.
    pub fn row<'a>(&mut self, name: impl AsRef<str>, figures: impl IntoIterator<Item = Option<&'a Figure>>) {
        let figures: Vec<_> = figures.into_iter().enumerate().filter_map(|(n, figure)| Some((n, *figure?))).collect();
        if !figures.is_empty() {
            self.rows.push((name.as_ref().to_owned(), figures));
        }
    }

    /// The chart; `None` if there is nothing to plot.
    pub fn draw(&self, id: &str, title: &str) -> Option<Chart> {
        let figures = || self.rows.iter().flat_map(|(_, figures)| figures).map(|(_, figure)| figure);
        figures().find_map(Figure::value)?;
        let values = figures().flat_map(|figure| figure.ci95().into_iter().flatten().chain(figure.value()));
        let axis = Axis::new(values.chain(self.reference).chain(self.span.iter().copied()))?;
        let has_gaps = figures().any(|figure| figure.ci95().is_none());
        Some(Chart { has_gaps, ..Chart::drawn(id, title, |chart| self.lay_out(chart, &axis)) })
    }

    fn lay_out(&self, chart: &mut Chart, axis: &Axis) {
        let indent = if self.rows.iter().any(|(_, figures)| figures.is_empty()) { 16.0 } else { 4.0 };
        let labels = labels(self.rows.iter().map(|(name, _)| name.as_str()), chart.room.longest_label());
        let lines = |(label, (name, _)): (String, &(String, _))| match wrapped(name, chart.room.longest_label()) {
            two if chart.room == Room::Column
                && two.len() == 2
                && two.iter().all(|line| columns(line) <= chart.room.longest_label()) =>
            {
                two
            }
            _ => vec![label],
        };
        let labels: Vec<Vec<String>> = labels.into_iter().zip(&self.rows).map(lines).collect();
        let plotted = labels.iter().zip(&self.rows).filter(|(_, (_, figures))| !figures.is_empty());
        let names = plotted.flat_map(|(lines, _)| lines).map(|line| width_of(line));
        let left = indent + names.fold(60.0, f64::max) + if chart.room == Room::Page { 18.0 } else { 4.0 };
        let right = if chart.room == Room::Page { RIGHT } else { chart.width - 16.0 };
        let x = |value: f64| left + axis.place(value) * (right - left);

        let top = if self.series.len() > 1 { chart.legend(4.0, &self.series, Chart::marker) } else { 6.0 };
        let padding = if self.series.len() > 1 { 12.0 } else { 7.0 };
        let height = |(lines, (_, figures)): (&Vec<String>, &(String, Vec<_>))| match figures.len() {
            0 => 28.0,
            figures => STEP * figures.max(lines.len()) as f64 + padding,
        };
        let bottom = top + labels.iter().zip(&self.rows).map(height).sum::<f64>() + 4.0;
        self.draw_grid(chart, axis, x, top, bottom);
        let middle = f64::min((left + right) / 2.0, chart.width - 0.42 * width_of(&self.axis));
        chart.text(middle, bottom + 32.0, &self.axis).middle().small();

        let mut y = top;
        for row @ (lines, (name, figures)) in labels.iter().zip(&self.rows) {
            // Where the nth of so many things stands, this far apart.
            let place =
                |n: usize, of: usize, step: f64| y + height(row) / 2.0 + step * (n as f64 - (of - 1) as f64 / 2.0);
            if figures.is_empty() {
                chart.text(4.0, y + 16.0, &shortened(name, 48)).bold = true;
            }
            for (n, line) in lines.iter().enumerate().filter(|_| !figures.is_empty()) {
                chart.text(indent, place(n, lines.len(), 14.0), line);
            }
            for (n, &(series, figure)) in figures.iter().enumerate() {
                self.draw_figure(chart, figure, series, x, place(n, figures.len(), STEP));
            }
            y += height(row);
        }
        chart.height = bottom + 44.0;
    }

    /// Draws the ticks and the reference line. `x` gives a value's place across the chart.
    fn draw_grid(&self, chart: &mut Chart, axis: &Axis, x: impl Fn(f64) -> f64, top: f64, bottom: f64) {
        let scale = if matches!(self.notation, Notation::Share | Notation::Points) { 100.0 } else { 1.0 };
        let widest = axis.ticks.iter().map(|&tick| width_of(&axis.written(tick, scale))).fold(0.0, f64::max);
        let every = ((widest + 4.0) / (x(axis.ticks[1]) - x(axis.ticks[0]))).ceil();
        for &tick in &axis.ticks {
            chart.line([x(tick), top], [x(tick), bottom], Paint::Grid, 1.0);
            if (tick / axis.step).round() % every != 0.0 {
                continue;
            }
            chart.text(x(tick), bottom + 12.0, &axis.written(tick, scale)).middle().small();
        }
        if let Some(value) = self.reference {
            chart.line([x(value), top], [x(value), bottom], Paint::Quiet, 1.2);
        }
    }

    /// Draws a figure's interval, marker and numbers.
    fn draw_figure(&self, chart: &mut Chart, figure: Figure, series: usize, x: impl Fn(f64) -> f64, y: f64) {
        if let Some([low, high]) = figure.ci95() {
            chart.line([x(low), y], [x(high), y], SERIES[series % MOST_SERIES], 1.6);
        }
        if let Some(value) = figure.value() {
            chart.marker([x(value), y], series);
        }
        if chart.room == Room::Column {
            let lack = if figure.value().is_some() { "no interval" } else { "undefined" };
            if figure.ci95().is_none() {
                // On the side of its marker that has room.
                let at = figure.value().map_or(chart.width, &x);
                let end = if at + 90.0 > chart.width { at - 9.0 } else { at + 78.0 };
                chart.text(end, y, lack).end().small();
            }
            return;
        }
        if let Some([low, high]) = figure.ci95() {
            chart.text(WIDTH - 4.0, y, &self.notation.interval([low, high])).end().small();
        } else if figure.value().is_some() {
            // A bare marker would otherwise look like the most certain one.
            chart.text(WIDTH - 4.0, y, "no interval").end().small();
        }
        if let Some(value) = figure.value() {
            chart.text(RIGHT + 70.0, y, &self.notation.write(value)).end();
        } else {
            chart.text(RIGHT + 22.0, y, "undefined").small();
        }
    }
}
