//! Lines and points between two axes.

use askama::Template;

use super::axis::{Scale, Tick};
use super::{Axis, CATEGORIES, Figure, line};
use crate::text::shorten;

/// Any number of series. A point that is not finite is a gap.
#[must_use]
pub struct Chart {
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    marks: Vec<f64>,
    size: Size,
}

/// One line or set of points.
#[must_use]
pub struct Series {
    name: String,
    points: Vec<(f64, f64)>,
    errors: Vec<f64>,
    style: Style,
    colour: Option<usize>,
}

/// How a series is drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// A line.
    Line,
    /// A line with a dot at each point.
    Joined,
    /// Dots alone.
    Dots,
    /// A grey, dashed line to compare the others with.
    Reference,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Size {
    Full,
    Small,
    /// Low and wide, with no vertical axis.
    Trace,
}

impl Series {
    /// The points (x, y), in the order in which a line joins them.
    pub fn new(style: Style, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().collect();
        Self { name: String::new(), points, errors: Vec::new(), style, colour: None }
    }

    /// The `values` over whole numbers, from `first`.
    pub fn numbered(style: Style, first: usize, values: &[f64]) -> Self {
        Self::new(style, (first..).zip(values).map(|(number, &value)| (number as f64, value)))
    }

    /// Gives it an entry in the legend.
    pub fn named(self, name: &str) -> Self {
        Self { name: shorten(name), ..self }
    }

    /// Adds a bar that reaches this far above and below each point.
    pub fn errors(self, errors: impl IntoIterator<Item = f64>) -> Self {
        Self { errors: errors.into_iter().collect(), ..self }
    }

    /// Gives it the colour that it would have as series number `index`.
    pub(crate) fn coloured(self, index: usize) -> Self {
        Self { colour: Some(index), ..self }
    }

    fn error_bars(&self) -> impl Iterator<Item = [(f64, f64); 2]> {
        let bar = |(&(x, y), error): (&(f64, f64), &f64)| [(x, y - error), (x, y + error)];
        self.points.iter().zip(&self.errors).map(bar)
    }
}

impl Chart {
    /// A chart of these `series`.
    pub fn new(x: Axis, y: Axis, series: impl IntoIterator<Item = Series>) -> Self {
        Self { x, y, series: series.into_iter().collect(), marks: Vec::new(), size: Size::Full }
    }

    /// Draws a vertical line at each of these `positions`.
    pub fn marked(self, positions: impl IntoIterator<Item = f64>) -> Self {
        Self { marks: positions.into_iter().collect(), ..self }
    }

    /// Whether it has no finite point.
    pub fn is_empty(&self) -> bool {
        !self.series.iter().flat_map(|series| &series.points).any(|point| point.1.is_finite())
    }

    pub(crate) fn sized(self, size: Size) -> Self {
        Self { size, ..self }
    }
}

/// The lines are stretched to any width. Text and dots must not be, and are placed by percentages.
#[derive(Template)]
#[template(path = "chart.html", whitespace = "suppress")]
struct Drawing<'a> {
    chart: &'a Chart,
    class: &'static str,
    /// The columns and rows that the lines are rounded to.
    grid: (f64, f64),
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    marks: Vec<f64>,
    strokes: Vec<Stroke<'a>>,
}

struct Stroke<'a> {
    series: &'a Series,
    colour: String,
    path: String,
    dots: Vec<(f64, f64)>,
}

impl From<Chart> for Figure {
    fn from(chart: Chart) -> Self {
        let points = || chart.series.iter().flat_map(|series| &series.points);
        let bars = chart.series.iter().flat_map(Series::error_bars).flatten();
        let has_dots = |series: &Series| matches!(series.style, Style::Joined | Style::Dots);
        let margin = if chart.series.iter().any(has_dots) { 0.03 } else { 0.0 };
        let x = chart.x.fit(points().map(|point| point.0), margin);
        let y = chart.y.fit(points().copied().chain(bars).map(|point| point.1), 0.04);
        let (class, grid, y_ticks) = match chart.size {
            Size::Full => ("full", (1200.0, 600.0), y.ticks(6)),
            Size::Small => ("small", (500.0, 300.0), y.ticks(4)),
            Size::Trace => ("trace", (900.0, 160.0), Vec::new()),
        };
        let marks = chart.marks.iter().filter_map(|&mark| x.position(mark));
        let stroke = |(index, series)| Stroke::new(index, series, (&x, &y), grid);
        Self::new(&Drawing {
            chart: &chart,
            class,
            grid,
            x_ticks: fitting_ticks(&x, if chart.size == Size::Small { 26 } else { 33 }),
            y_ticks,
            marks: marks.filter(|position| (0.0..=1.0).contains(position)).collect(),
            strokes: chart.series.iter().enumerate().map(stroke).collect(),
        })
    }
}

/// As many ticks as there is room for in this many `letters`, the width on a narrow screen.
fn fitting_ticks(scale: &Scale, letters: usize) -> Vec<Tick> {
    let fits = |ticks: &Vec<Tick>| {
        let room = |pair: &[Tick]| (pair[1].position - pair[0].position) * letters as f64;
        ticks.windows(2).all(|pair| room(pair) > pair[1].label.chars().count() as f64 + 1.0)
    };
    (3..=12)
        .rev()
        .map(|max_count| scale.ticks(max_count))
        .find(fits)
        .unwrap_or_else(|| scale.ticks(2))
}

impl<'a> Stroke<'a> {
    /// More dots would merge, and give way to a line.
    const MAX_DOTS: usize = 200;

    fn new(index: usize, series: &'a Series, (x, y): (&Scale, &Scale), grid: (f64, f64)) -> Self {
        let position = |point: (f64, f64)| Some((x.position(point.0)?, 1.0 - y.position(point.1)?));
        let round = |(x, y): (f64, f64)| ((x * grid.0 + 0.5) as i32, (y * grid.1 + 0.5) as i32);
        let positions = || series.points.iter().map(|&point| position(point));
        let mut dots: Vec<_> = positions().flatten().take(Self::MAX_DOTS + 1).collect();
        let is_dotted = match series.style {
            Style::Joined | Style::Dots => dots.len() <= Self::MAX_DOTS,
            Style::Line | Style::Reference => dots.len() == 1,
        };
        dots.retain(|_| is_dotted);
        let mut path = match series.style {
            Style::Dots if is_dotted => String::new(),
            _ => line::path(positions().map(|position| position.map(round))),
        };
        for bar in series.error_bars().filter(|_| is_dotted) {
            path += &line::path(bar.into_iter().map(|end| position(end).map(round)));
        }
        let colour = match series.style {
            Style::Reference => "#888".into(),
            _ => format!("#{:x}", CATEGORIES[series.colour.unwrap_or(index) % CATEGORIES.len()]),
        };
        Self { series, colour, path, dots }
    }
}

impl Drawing<'_> {
    fn is_blank(&self) -> bool {
        self.strokes.iter().all(|stroke| stroke.path.is_empty() && stroke.dots.is_empty())
    }

    /// The room for the vertical axis, in letters. Its least keeps neighbouring charts in line.
    fn gutter(&self) -> usize {
        self.y_ticks.iter().map(|tick| tick.label.chars().count().max(4) + 1).max().unwrap_or(1)
    }

    fn percent(position: impl std::borrow::Borrow<f64>) -> String {
        format!("{:.1}%", 100.0 * position.borrow())
    }
}
