//! Systems' scores against their latency, on a logarithmic axis.

use super::{Axis, Chart, Paint, Room, labels, width_of};
use crate::stats::Figure;

const LEFT: f64 = 56.0;
/// The margin at the right.
const MARGIN: f64 = 30.0;
const TOP: f64 = 32.0;
const BOTTOM: f64 = 330.0;

pub struct Point<'a> {
    pub name: &'a str,
    pub milliseconds: f64,
    pub figure: Figure,
}

/// A stretch of a line of text.
#[derive(Clone, Copy)]
struct Stretch {
    left: f64,
    right: f64,
    y: f64,
}

/// The plot; `None` with fewer than two points. Where names would collide, the earlier point keeps its own.
pub fn latency_plot(id: &str, title: &str, score: &str, points: &[Point]) -> Option<Chart> {
    let points: Vec<_> = points.iter().filter_map(|point| Some((point, point.figure.value()?))).collect();
    points.get(1)?;
    let axis =
        Axis::new(points.iter().flat_map(|(point, value)| point.figure.ci95().into_iter().flatten().chain([*value])))?;
    Some(Chart::drawn(id, title, |chart| lay_out(chart, score, &points, &axis)))
}

fn lay_out(chart: &mut Chart, score: &str, points: &[(&Point, f64)], axis: &Axis) {
    let right = chart.width - MARGIN;
    let logs = || points.iter().map(|(point, _)| point.milliseconds.log10());
    let low = logs().fold(f64::MAX, f64::min) - 0.25;
    let high = logs().fold(f64::MIN, f64::max) + 0.25;
    let x = |log: f64| LEFT + (log - low) / (high - low) * (right - LEFT);
    let y = |value: f64| BOTTOM - axis.place(value) * (BOTTOM - TOP);

    chart.text(4.0, 10.0, score).small();
    for &tick in &axis.ticks {
        chart.line([LEFT, y(tick)], [right, y(tick)], Paint::Grid, 1.0);
        chart.text(LEFT - 8.0, y(tick), &axis.written(tick, 1.0)).end().small();
    }
    draw_latency_axis(chart, low, high, x);

    let place = |point: &Point, value: f64| [x(point.milliseconds.log10()), y(value)];
    // The stretches that are in use. Markers come first.
    let markers = points.iter().map(|(point, value)| place(point, *value));
    let mut taken: Vec<_> = markers.map(|[x, y]| Stretch { left: x - 4.0, right: x + 4.0, y }).collect();
    let names = labels(points.iter().map(|(point, _)| point.name), chart.room.longest_label());
    for (&(point, value), name) in points.iter().zip(names) {
        let at = place(point, value);
        if let Some([low, high]) = point.figure.ci95() {
            chart.line([at[0], y(low)], [at[0], y(high)], Paint::First, 1.2);
        }
        chart.marker(at, 0);
        if let Some(stretch) = free_stretch(at, width_of(&name), &taken, chart.width) {
            taken.push(stretch);
            if stretch.left > at[0] {
                chart.text(stretch.left, stretch.y, &name);
            } else {
                chart.text(stretch.right, stretch.y, &name).end();
            }
        }
    }
    chart.height = BOTTOM + 46.0;
}

/// `low` and `high` are the logarithms at its ends, and `x` gives a logarithm's place across the chart.
fn draw_latency_axis(chart: &mut Chart, low: f64, high: f64, x: impl Fn(f64) -> f64) {
    let leading =
        if high - low > if chart.room == Room::Page { 4.0 } else { 1.8 } { &[1.0][..] } else { &[1.0, 2.0, 5.0] };
    for power in low.floor() as i32..=high.ceil() as i32 {
        for tick in
            leading.iter().map(|digit| digit * 10f64.powi(power)).filter(|tick| (low..=high).contains(&tick.log10()))
        {
            let at = x(tick.log10());
            let places = (-power).max(0) as usize;
            let text = if tick >= 1000.0 { format!("{:.0} s", tick / 1000.0) } else { format!("{tick:.places$} ms") };
            chart.line([at, TOP], [at, BOTTOM], Paint::Grid, 1.0);
            chart.text(at, BOTTOM + 14.0, &text).middle().small();
        }
    }
    chart.text((LEFT + chart.width - MARGIN) / 2.0, BOTTOM + 34.0, "Latency, on a log scale").middle().small();
}

/// Room for a name of this width beside a marker: level with it, or else just above or below.
fn free_stretch([x, y]: [f64; 2], width: f64, taken: &[Stretch], edge: f64) -> Option<Stretch> {
    let is_free = |stretch: &Stretch| {
        let is_clear_of = |other: &Stretch| {
            (other.y - stretch.y).abs() > 11.0 || other.right < stretch.left || stretch.right < other.left
        };
        stretch.left >= LEFT && stretch.right <= edge && taken.iter().all(is_clear_of)
    };
    let either_side =
        |shift: f64| [x + 9.0, x - 9.0 - width].map(|left| Stretch { left, right: left + width, y: y + shift });
    [0.0, -12.0, 12.0].into_iter().flat_map(either_side).find(is_free)
}
