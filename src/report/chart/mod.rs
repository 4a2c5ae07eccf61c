//! Charts, as shapes for one SVG template.
//!
//! Colours are written as attributes for white paper, which any program that opens the file reads.
//! On a page the stylesheet overrides them by class. Shape and printed numbers repeat whatever colour says.

mod bars;
mod curve;
mod forest;
mod heat_map;
mod names;
mod scatter;

use askama::Template;

pub use bars::Bars;
pub use curve::{Curve, curve_plot};
pub use forest::Forest;
pub use heat_map::{HeatMap, Tile};
pub use scatter::{Point, latency_plot};

use super::wording::{columns, wrapped};
use names::{LONGEST_LABEL, labels, shortened};

pub const MOST_SERIES: usize = SERIES.len();
const SERIES: [Paint; 4] = [Paint::First, Paint::Second, Paint::Third, Paint::Ink];
const WIDTH: f64 = 820.0;
/// On paper, at which the usual text is just under 8 points.
const MILLIMETRES_A_UNIT: f64 = 0.21;
/// About how wide a letter is. There is no font here to measure.
const LETTER: f64 = 7.2;

/// The room that a chart is laid out for.
#[derive(Clone, Copy, PartialEq)]
enum Room {
    Page,
    /// One of a paper's two, 77 mm wide. The numbers are left to the chart's table.
    Column,
}

impl Room {
    fn width(self) -> f64 {
        if self == Self::Page { WIDTH } else { 366.0 }
    }

    fn longest_label(self) -> usize {
        if self == Self::Page { LONGEST_LABEL } else { 25 }
    }
}

#[derive(Template)]
#[template(path = "report/chart.svg")]
pub struct Chart {
    pub id: String,
    pub title: String,
    /// Some figure has no value or no interval, and its table says why.
    pub has_gaps: bool,
    pub is_heat_map: bool,
    /// Lines on its question and its source, for its heading.
    about: Vec<String>,
    width: f64,
    height: f64,
    /// The height of its heading, which stands above 0.
    top: f64,
    shapes: Vec<ChartPath>,
    labels: Vec<ChartText>,
    room: Room,
    /// The same chart, laid out for a paper.
    in_column: Option<Box<Self>>,
}

#[derive(Clone, Copy)]
enum Paint {
    None,
    Paper,
    Grid,
    Quiet,
    Ink,
    First,
    Second,
    Third,
}

/// A paint as SVG has it: a class for the stylesheet, and a colour for white paper.
struct SvgPaint {
    class: &'static str,
    colour: &'static str,
}

impl Paint {
    fn svg(self) -> SvgPaint {
        match self {
            Self::None => SvgPaint { class: "none", colour: "none" },
            Self::Paper => SvgPaint { class: "paper", colour: "#fff" },
            Self::Grid => SvgPaint { class: "grid", colour: "#dcdad3" },
            Self::Quiet => SvgPaint { class: "quiet", colour: "#5a5f66" },
            Self::Ink => SvgPaint { class: "ink", colour: "#22262a" },
            Self::First => SvgPaint { class: "first", colour: "#14665f" },
            Self::Second => SvgPaint { class: "second", colour: "#b3560f" },
            Self::Third => SvgPaint { class: "third", colour: "#5b4bb3" },
        }
    }
}

struct ChartPath {
    path: String,
    fill: Paint,
    stroke: Paint,
    weight: f64,
    opacity: f64,
}

/// The part of a line of text that stands at its `x`.
#[derive(Clone, Copy)]
enum Anchor {
    Start,
    Middle,
    End,
}

impl Anchor {
    fn svg(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Middle => "middle",
            Self::End => "end",
        }
    }
}

struct ChartText {
    x: f64,
    y: f64,
    text: String,
    anchor: Anchor,
    paint: Paint,
    size: u8,
    bold: bool,
    angle: i8,
}

impl ChartText {
    fn end(&mut self) -> &mut Self {
        self.anchor = Anchor::End;
        self
    }

    fn middle(&mut self) -> &mut Self {
        self.anchor = Anchor::Middle;
        self
    }

    fn small(&mut self) -> &mut Self {
        self.paint = Paint::Quiet;
        self.size = 12;
        self
    }
}

impl Chart {
    /// A chart that `draw` lays out once for each room.
    fn drawn(id: &str, title: &str, draw: impl Fn(&mut Self)) -> Self {
        let [page, column] = [Room::Page, Room::Column].map(|room| {
            let mut chart = Self::new(id, title, room);
            draw(&mut chart);
            chart
        });
        Self { in_column: Some(Box::new(column)), ..page }
    }

    /// The chart for a paper's column. Only a heat map of many columns is wider.
    pub fn for_paper(&self) -> &Self {
        self.in_column.as_deref().unwrap_or(self)
    }

    /// A length as the file states it.
    fn length(&self, units: f64) -> String {
        if self.room == Room::Page {
            units.ceil().to_string()
        } else {
            format!("{:.1}mm", units.ceil() * MILLIMETRES_A_UNIT)
        }
    }

    fn new(id: &str, title: &str, room: Room) -> Self {
        let id = id.to_owned();
        let title = shortened(title, 200);
        let (shapes, labels) = Default::default();
        Self {
            id,
            title,
            has_gaps: false,
            is_heat_map: false,
            about: Vec::new(),
            width: room.width(),
            room,
            in_column: None,
            height: 0.0,
            top: 0.0,
            shapes,
            labels,
        }
    }

    pub fn described(self, about: Vec<String>) -> Self {
        Self { about, ..self }
    }

    /// Writes its title, its study, its question and its source above it. A page says those around it.
    pub fn with_heading(mut self, study: &str) -> Self {
        const LINE: f64 = 18.0;
        self.width = self.width.max(WIDTH / 1.5);
        let room = (self.width / LETTER) as usize;
        let lines = |text: &str, room| wrapped(text, room).into_iter().map(move |line| shortened(&line, room));
        let title: Vec<String> = lines(&self.title, room * 7 / 8).collect();
        let about = [format!("Study: {study}")].into_iter().chain(self.about.clone());
        let about: Vec<String> = about.flat_map(|text| lines(&text, room).collect::<Vec<_>>()).collect();
        self.top = LINE * (title.len() + about.len()) as f64 + 14.0;
        for (n, line) in title.iter().chain(&about).enumerate() {
            let text = self.text(4.0, LINE * n as f64 + 12.0 - self.top, line);
            if n < title.len() {
                text.bold = true;
                text.size = 15;
            } else {
                text.small();
            }
        }
        self
    }

    /// Adds a line at the foot.
    pub fn stamp(&mut self, text: &str) {
        self.in_column.iter_mut().for_each(|chart| chart.stamp(text));
        if !text.is_empty() {
            self.text(4.0, self.height + 8.0, &shortened(text, (self.width / LETTER) as usize)).small();
            self.height += 20.0;
        }
    }

    /// Adds a line of text. `y` is the middle of it.
    fn text(&mut self, x: f64, y: f64, text: &str) -> &mut ChartText {
        let text = shortened(text, usize::MAX);
        self.labels.push_mut(ChartText {
            x,
            y: y + 4.5,
            text,
            anchor: Anchor::Start,
            paint: Paint::Ink,
            size: 13,
            bold: false,
            angle: 0,
        })
    }

    /// Names each series beside a mark that `mark` draws, from `left` and in as many lines as it takes. Returns its height.
    fn legend(&mut self, left: f64, names: &[impl AsRef<str>], mark: impl Fn(&mut Self, [f64; 2], usize)) -> f64 {
        let [mut x, mut y] = [left, 12.0];
        for (series, name) in names.iter().map(AsRef::as_ref).enumerate() {
            if x > left && x + width_of(name) > self.width {
                [x, y] = [left, y + 18.0];
            }
            mark(self, [x + 6.0, y], series);
            self.text(x + 17.0, y, name);
            x += width_of(name) + 30.0;
        }
        y + 18.0
    }

    fn line(&mut self, [x1, y1]: [f64; 2], [x2, y2]: [f64; 2], stroke: Paint, weight: f64) {
        let path = format!("M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}");
        self.shapes.push(ChartPath { path, fill: Paint::None, stroke, weight, opacity: 1.0 });
    }

    fn block(&mut self, [x, y]: [f64; 2], [width, height]: [f64; 2], fill: Paint) -> &mut ChartPath {
        let path = format!("M{x:.1} {y:.1}h{width:.1}v{height:.1}H{x:.1}z");
        self.shapes.push_mut(ChartPath { path, fill, stroke: Paint::None, weight: 1.0, opacity: 1.0 })
    }

    /// A full circle, an open square, a full triangle or an open diamond.
    fn marker(&mut self, [x, y]: [f64; 2], series: usize) {
        let outlines =
            ["m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-3.5-3.5h7v7h-7", "m0-4.5l4.5 8h-9", "m0-5l5 5l-5 5l-5-5"];
        let path = format!("M{x:.1} {y:.1}{}z", outlines[series % MOST_SERIES]);
        let stroke = SERIES[series % MOST_SERIES];
        let fill = if series.is_multiple_of(2) { stroke } else { Paint::Paper };
        self.shapes.push(ChartPath { path, fill, stroke, weight: 1.5, opacity: 1.0 });
    }
}

fn width_of(text: &str) -> f64 {
    columns(text) as f64 * LETTER
}

/// Round numbers that span these values.
struct Axis {
    ticks: Vec<f64>,
    step: f64,
}

impl Axis {
    fn new(values: impl Iterator<Item = f64>) -> Option<Self> {
        let (low, high) = values.map(|value| (value, value)).reduce(|x, y| (x.0.min(y.0), x.1.max(y.1)))?;
        let margin = if high - low < 1e-6 { (high.abs() / 20.0).max(0.05) } else { 0.0 };
        let rough = (high - low + 2.0 * margin) / 7.0;
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|n| n * power).into_iter().find(|step| *step >= rough).unwrap_or(10.0 * power);
        let first = ((low - margin) / step + 1e-9).floor() as i64;
        let last = ((high + margin) / step - 1e-9).ceil() as i64;
        Some(Self { ticks: (first..=last.max(first + 1)).map(|n| n as f64 * step).collect(), step })
    }

    /// From 0 at the first tick to 1 at the last.
    fn place(&self, value: f64) -> f64 {
        (value - self.ticks[0]) / (self.step * (self.ticks.len() - 1) as f64)
    }

    fn written(&self, tick: f64, scale: f64) -> String {
        let places = (-(self.step * scale).log10() - 1e-9).ceil().max(0.0) as usize;
        format!("{:.places$}", tick * scale + 0.0).replace('-', "−")
    }
}
