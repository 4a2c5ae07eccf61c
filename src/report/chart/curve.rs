//! Lines through points, on two axes that start at 0.

use super::{Axis, Chart, MOST_SERIES, Paint, SERIES};

/// At this width it can shrink to a phone's and still be read.
const WIDEST: f64 = 460.0;
const LEFT: f64 = 56.0;
const MARGIN: f64 = 30.0;
const TOP: f64 = 52.0;
const BOTTOM: f64 = 300.0;

pub struct Curve {
    pub name: String,
    pub points: Vec<[f64; 2]>,
    /// The point that is the reader's own.
    pub marked: Option<usize>,
}

/// `None` with no point. `titles` are those of the axes, the one across first.
pub fn curve_plot(id: &str, title: &str, titles: [&str; 2], curves: &[Curve]) -> Option<Chart> {
    curves.first()?;
    let axis = |n: usize| Axis::new(curves.iter().flat_map(|curve| &curve.points).map(|point| point[n]).chain([0.0]));
    let [across, up] = [axis(0)?, axis(1)?];
    Some(Chart::drawn(id, title, |chart| {
        chart.width = chart.width.min(WIDEST);
        let right = chart.width - MARGIN;
        let place = |[x, y]: [f64; 2]| [LEFT + across.place(x) * (right - LEFT), BOTTOM - up.place(y) * (BOTTOM - TOP)];
        chart.legend(LEFT, &Vec::from_iter(curves.iter().map(|curve| &curve.name)), Chart::marker);
        chart.text(4.0, TOP - 18.0, titles[1]).small();
        for &tick in &up.ticks {
            let [_, y] = place([0.0, tick]);
            chart.line([LEFT, y], [right, y], Paint::Grid, 1.0);
            chart.text(LEFT - 8.0, y, &up.written(tick, 1.0)).end().small();
        }
        for &tick in &across.ticks {
            chart.text(place([tick, 0.0])[0], BOTTOM + 14.0, &across.written(tick, 1.0)).middle().small();
        }
        chart.text(LEFT.midpoint(right), BOTTOM + 34.0, titles[0]).middle().small();
        for (series, curve) in curves.iter().enumerate() {
            for [from, to] in curve.points.array_windows() {
                chart.line(place(*from), place(*to), SERIES[series % MOST_SERIES], 1.5);
            }
            curve.points.iter().for_each(|point| chart.marker(place(*point), series));
            if let Some([x, y]) = curve.marked.map(|n| place(curve.points[n])) {
                chart.text(x + 6.0, y - 14.0, "This design").bold = true;
            }
        }
        chart.height = BOTTOM + 46.0;
    }))
}
