//! Figures with their intervals, a row each, and their numbers at the right.

use super::{Axis, Chart, LONGEST_LABEL, MOST_SERIES, Paint, SERIES, WIDTH, labels, width_of};
use crate::report::measure::Notation;
use crate::stats::Figure;

/// The width of the column of numbers.
const NUMBERS: f64 = 180.0;
/// Where the plot ends.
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
        let indent = if self.rows.iter().any(|(_, figures)| figures.is_empty()) { 16.0 } else { 4.0 };
        let labels = labels(self.rows.iter().map(|(name, _)| name.as_str()), LONGEST_LABEL);
        let names = labels.iter().map(|label| width_of(label));
        let left = indent + names.fold(60.0, f64::max) + 18.0;
        let x = |value: f64| left + axis.place(value) * (RIGHT - left);

        let mut chart = Chart::new(id, title);
        let top = if self.series.len() > 1 { 30.0 } else { 6.0 };
        let padding = if self.series.len() > 1 { 12.0 } else { 7.0 };
        let height =
            |figures: &[(usize, Figure)]| if figures.is_empty() { 28.0 } else { STEP * figures.len() as f64 + padding };
        let bottom = top + self.rows.iter().map(|(_, figures)| height(figures)).sum::<f64>() + 4.0;
        self.draw_grid(&mut chart, &axis, x, top, bottom);
        chart.text((left + RIGHT) / 2.0, bottom + 32.0, &self.axis).middle().small();
        if self.series.len() > 1 {
            self.draw_legend(&mut chart);
        }

        let mut y = top;
        chart.has_gaps = figures().any(|figure| figure.ci95().is_none());
        for (name, (_, figures)) in labels.iter().zip(&self.rows) {
            if figures.is_empty() {
                chart.text(4.0, y + 16.0, name).bold = true;
            } else {
                chart.text(indent, y + height(figures) / 2.0, name);
            }
            for (n, &(series, figure)) in figures.iter().enumerate() {
                let y = y + padding / 2.0 + STEP * (n as f64 + 0.5);
                self.draw_figure(&mut chart, figure, series, x, y);
            }
            y += height(figures);
        }
        chart.height = bottom + 44.0;
        Some(chart)
    }

    /// Draws the ticks and the reference line. `x` gives a value's place across the chart.
    fn draw_grid(&self, chart: &mut Chart, axis: &Axis, x: impl Fn(f64) -> f64, top: f64, bottom: f64) {
        let scale = if matches!(self.notation, Notation::Share | Notation::Points) { 100.0 } else { 1.0 };
        for &tick in &axis.ticks {
            chart.line([x(tick), top], [x(tick), bottom], Paint::Grid, 1.0);
            chart.text(x(tick), bottom + 12.0, &axis.written(tick, scale)).middle().small();
        }
        if let Some(value) = self.reference {
            chart.line([x(value), top], [x(value), bottom], Paint::Quiet, 1.2);
        }
    }

    fn draw_legend(&self, chart: &mut Chart) {
        let mut x = 10.0;
        for (series, name) in self.series.iter().enumerate() {
            chart.marker([x, 12.0], series);
            chart.text(x + 11.0, 12.0, name);
            x += width_of(name) + 30.0;
        }
    }

    /// Draws a figure's interval, marker and numbers.
    fn draw_figure(&self, chart: &mut Chart, figure: Figure, series: usize, x: impl Fn(f64) -> f64, y: f64) {
        if let Some([low, high]) = figure.ci95() {
            chart.line([x(low), y], [x(high), y], SERIES[series % MOST_SERIES], 1.6);
            chart.text(WIDTH - 4.0, y, &self.notation.interval([low, high])).end().small();
        } else if figure.value().is_some() {
            // A bare marker would otherwise look like the most certain one.
            chart.text(WIDTH - 4.0, y, "no interval").end().small();
        }
        if let Some(value) = figure.value() {
            chart.marker([x(value), y], series);
            chart.text(RIGHT + 70.0, y, &self.notation.write(value)).end();
        } else {
            chart.text(RIGHT + 22.0, y, "undefined").small();
        }
    }
}
