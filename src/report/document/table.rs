//! Tables of figures. An undefined figure or a missing interval gets a letter, and its reason goes under the table.

use super::distinct;
use crate::base::prose::number;
use crate::report::items::ItemFocus;
use crate::report::measure::{Figures, Measure, Notation};
use crate::stats::{Figure, NoInterval};

pub struct Table {
    pub caption: String,
    pub head: Vec<String>,
    /// How many columns, from the left, are names rather than numbers.
    pub names: usize,
    pub rows: Vec<Vec<Cell>>,
    /// Whether it is shown under its chart rather than folded away, because it says more than the chart.
    pub beside_chart: bool,
    pub footnotes: Vec<&'static str>,
    /// The columns whose numbers stand elsewhere too. The text report leaves them out.
    pub restated: Vec<usize>,
}

#[derive(Default)]
pub struct Cell {
    pub text: String,
    /// An interval, or whatever else goes under the text.
    pub below: String,
    /// Why it has no value, or no interval.
    pub footnote: Option<&'static str>,
    pub link: Option<ItemFocus>,
    /// What it shows, before rounding.
    pub figure: Option<Figure>,
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn count(n: usize) -> Self {
        Self { figure: Some(Figure::point(n as f64)), ..Self::text(number(n)) }
    }

    /// A figure with its interval, or a dash where the figure does not apply at all.
    pub fn figure(figure: Option<&Figure>, notation: Notation) -> Self {
        let Some(figure) = figure else { return Self::text("–") };
        let cell = Self::value(*figure, notation);
        let footnote = cell.footnote.or(figure.no_interval().map(NoInterval::explanation));
        Self { footnote, ..cell }.with_line(figure.ci95().map(|ends| notation.interval(ends)).unwrap_or_default())
    }

    /// A figure without its interval.
    pub fn value(figure: Figure, notation: Notation) -> Self {
        let cell = match figure.result() {
            Ok(value) => Self::text(notation.write(value)),
            Err(reason) => Self { footnote: Some(reason.explanation()), ..Self::text("undefined") },
        };
        Self { figure: Some(figure), ..cell }
    }

    /// A score or a difference with both of its intervals.
    pub fn over_raters(figure: Option<&Figure>, notation: Notation) -> Self {
        let wider = figure.and_then(Figure::ci95_raters).map(|ends| format!("over raters {}", notation.interval(ends)));
        Self::figure(figure, notation).with_line(wider.unwrap_or_default())
    }

    pub fn of(figures: &Figures, measure: Measure) -> Self {
        Self::figure(figures.get(&measure), measure.notation())
    }

    pub fn each(figures: &Figures, measures: &[Measure]) -> Vec<Self> {
        measures.iter().map(|&measure| Self::of(figures, measure)).collect()
    }

    /// Adds a line under the text.
    pub fn with_line(mut self, line: impl AsRef<str>) -> Self {
        if !self.below.is_empty() && !line.as_ref().is_empty() {
            self.below.push('\n');
        }
        self.below += line.as_ref();
        self
    }

    pub fn linked(self, focus: ItemFocus) -> Self {
        Self { link: Some(focus), ..self }
    }
}

impl Table {
    pub fn new(caption: impl Into<String>, names: &[&str]) -> Self {
        let head = names.iter().map(ToString::to_string).collect();
        Self {
            caption: caption.into(),
            head,
            names: names.len(),
            rows: Vec::new(),
            beside_chart: false,
            footnotes: Vec::new(),
            restated: Vec::new(),
        }
    }

    pub fn columns(mut self, titles: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.head.extend(titles.into_iter().map(Into::into));
        self
    }

    pub fn measures(self, measures: &[Measure]) -> Self {
        self.columns(measures.iter().map(|measure| measure.label()))
    }

    pub fn row(&mut self, first: impl IntoIterator<Item = Cell>, rest: impl IntoIterator<Item = Cell>) {
        let row: Vec<Cell> = first.into_iter().chain(rest).collect();
        self.footnotes = distinct(self.footnotes.iter().copied().chain(row.iter().filter_map(|cell| cell.footnote)));
        self.rows.push(row);
    }

    /// Marks all of its numbers as standing elsewhere too.
    pub fn all_restated(self) -> Self {
        Self { restated: (self.names..self.head.len()).collect(), ..self }
    }

    pub fn mark(&self, cell: &Cell) -> Option<char> {
        self.marked_footnotes().find(|(_, footnote)| cell.footnote == Some(*footnote)).map(|(mark, _)| mark)
    }

    pub fn marked_footnotes(&self) -> impl Iterator<Item = (char, &'static str)> {
        ('a'..='z').zip(self.footnotes.iter().copied())
    }
}

/// Those of the wanted measures that any of these have.
pub fn measures_present<'a>(wanted: &[Measure], figures: impl Iterator<Item = &'a Figures> + Clone) -> Vec<Measure> {
    wanted.iter().copied().filter(|measure| figures.clone().any(|each| each.contains_key(measure))).collect()
}

/// Every measure that any of these have.
pub fn all_measures<'a>(figures: impl Iterator<Item = &'a Figures>) -> Vec<Measure> {
    let mut measures = distinct(figures.flat_map(|each| each.keys().copied()));
    measures.sort();
    measures
}
