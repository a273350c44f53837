//! Draws line and bar charts as SVG with plotters. No font is needed here: the viewer supplies one.

use std::ops::Range;

use parlab_base::error::{OrMachine, Result};
use parlab_base::format;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use crate::canvas::{Area, Drawn, GRAY, GRID, INK, Screen, font, wrap};
use crate::lanes::Lanes;

const LINE_HEIGHT: i32 = 19;
const BAR_HEIGHT: i32 = 36;

/// A chart with its words.
#[derive(Debug, Clone)]
pub struct Chart {
    /// The file's name, without `.svg`.
    pub name: String,
    pub title: String,
    /// The input and the machine.
    pub subtitle: String,
    pub body: Body,
}

#[derive(Debug, Clone)]
pub enum Body {
    Lines { x: Axis, y: Axis, series: Vec<Series> },
    Bars(Vec<Bar>),
    Lanes(Lanes),
}

#[derive(Debug, Clone)]
pub struct Axis {
    pub label: String,
    pub logarithmic: bool,
    /// Where to put ticks; if empty, at round numbers.
    pub ticks: Vec<f64>,
}

impl Axis {
    pub fn logarithmic(label: impl Into<String>) -> Self {
        Self { label: label.into(), logarithmic: true, ticks: Vec::new() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stroke {
    /// Measurements: a line through dots.
    Dots,
    /// Measurements of a lesser kind: a dashed line through rings.
    Rings,
    /// A model or a limit.
    Dashed,
    /// The outline of a shaded region.
    Filled,
}

#[derive(Debug, Clone)]
pub struct Series {
    /// Empty for a series that an earlier one's entry in the legend stands for.
    pub label: String,
    pub colour: RGBColor,
    pub stroke: Stroke,
    pub points: Vec<(f64, f64)>,
}

#[derive(Debug, Clone)]
pub struct Bar {
    pub label: String,
    pub value: f64,
    /// Written at its end.
    pub text: String,
    pub colour: RGBColor,
}

impl Chart {
    pub fn svg(&self) -> Result<String> {
        self.svg_for(Screen::Wide)
    }

    /// For a page, which shows whichever of its two layouts fits the screen.
    pub fn html(&self) -> Result<String> {
        Ok(format!("<div class=\"chart\">{}{}</div>", self.svg()?, self.svg_for(Screen::Phone)?))
    }

    fn svg_for(&self, screen: Screen) -> Result<String> {
        let room = screen.width() - 2 * screen.margin();
        let heading = [(&self.title, screen.pick(21, 17), &INK), (&self.subtitle, 13, &GRAY)];
        let mut lines = Vec::new();
        let mut top = 10;
        for (text, size, colour) in heading {
            let pitch = size as i32 * 4 / 3;
            for line in wrap(text, size, room) {
                lines.push((line, font(size, colour, HPos::Left), top + pitch / 2));
                top += pitch;
            }
            top += 6;
        }
        let body_height = match &self.body {
            Body::Lines { x, y, series } => {
                Frame::new(x, y, screen).height() + Legend::new(series, screen).height
            }
            Body::Bars(bars) => bars.iter().map(|bar| bar_height(bar, screen)).sum(),
            Body::Lanes(lanes) => lanes.height(screen),
        };
        let mut svg = String::new();
        let draw = |root: Area| -> Drawn {
            root.fill(&WHITE)?;
            for (line, style, middle) in &lines {
                root.draw_text(line, style, (screen.margin(), *middle))?;
            }
            let (_, body) = root.split_vertically(top);
            match &self.body {
                Body::Lines { x, y, series } => draw_lines(&body, x, y, series, screen)?,
                Body::Bars(bars) => draw_bars(&body, bars, screen)?,
                Body::Lanes(lanes) => lanes.draw(&body, screen)?,
            }
            Ok(root.present()?)
        };
        let size = (screen.width() as u32, (top + body_height + 14) as u32);
        draw(SVGBackend::with_string(&mut svg, size).into_drawing_area()).or_machine("draw a plot")?;
        Ok(svg)
    }
}

/// A plot's height, and on a phone its axes' names, which stand above and below it on as many lines as they need.
struct Frame {
    plot_height: i32,
    above: Vec<String>,
    below: Vec<String>,
}

impl Frame {
    fn new(x: &Axis, y: &Axis, screen: Screen) -> Self {
        let lines = |axis: &Axis| screen.pick(Vec::new(), wrap(&axis.label, 14, screen.width() - 8));
        Self { plot_height: screen.pick(420, 270), above: lines(y), below: lines(x) }
    }

    fn height(&self) -> i32 {
        self.plot_height + (self.above.len() + self.below.len()) as i32 * LINE_HEIGHT
    }
}

/// An axis fitted to its data.
#[derive(Clone)]
struct Scale {
    logarithmic: bool,
    /// After the logarithm, if there is one.
    span: Range<f64>,
    ticks: Vec<f64>,
}

impl Scale {
    fn fit(axis: &Axis, values: impl Iterator<Item = f64> + Clone, most_ticks: usize) -> Self {
        let low = values.clone().fold(f64::INFINITY, f64::min);
        let high = values.fold(f64::NEG_INFINITY, f64::max);
        let (low, high) = match axis.logarithmic {
            _ if low > high => (0.0, 1.0),
            true => (low.log10(), high.log10()),
            false => (low.min(0.0), high),
        };
        let margin = ((high - low) * 0.05).max(if high > low { 0.0 } else { 0.3 });
        let span = low - margin..high + margin;
        let ticks = match axis.ticks.len() {
            0 => round_numbers(&span, axis.logarithmic, most_ticks),
            count => axis.ticks.iter().copied().step_by(count.div_ceil(most_ticks + 2)).collect(),
        };
        Self { logarithmic: axis.logarithmic, span, ticks }
    }
}

/// The densest set of round numbers that leaves room for their labels.
fn round_numbers(span: &Range<f64>, logarithmic: bool, most: usize) -> Vec<f64> {
    if !logarithmic {
        return plotters::coord::types::RangedCoordf64::from(span.clone()).key_points(most.min(8));
    }
    let choices: [(&[f64], i32); 6] = [
        (&[1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0], 1),
        (&[1.0, 2.0, 5.0], 1),
        (&[1.0], 1),
        (&[1.0], 2),
        (&[1.0], 4),
        (&[1.0], 50),
    ];
    let ticks = |(digits, step): (&[f64], i32)| -> Vec<f64> {
        let powers = (span.start.floor() as i32..=span.end.ceil() as i32).filter(|power| power % step == 0);
        powers
            .flat_map(|power| digits.iter().map(move |digit| digit * 10f64.powi(power)))
            .filter(|tick| span.contains(&tick.log10()))
            .collect()
    };
    choices.into_iter().map(ticks).find(|ticks| ticks.len() <= most).unwrap_or_default()
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        let value = if self.logarithmic { value.log10() } else { *value };
        start
            + ((value - self.span.start) / (self.span.end - self.span.start) * f64::from(end - start)).round()
                as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks.clone()
    }

    fn range(&self) -> Range<f64> {
        if self.logarithmic {
            10f64.powf(self.span.start)..10f64.powf(self.span.end)
        } else {
            self.span.clone()
        }
    }
}

impl ValueFormatter<f64> for Scale {
    fn format(value: &f64) -> String {
        match value.abs() {
            size if size > 0.0 && size < 0.00099 => format!("{value:.0e}"),
            1e6..1e9 => format!("{} M", format::trimmed(value / 1e6)),
            _ => format::trimmed(*value),
        }
    }
}

fn draw_lines(area: &Area, x: &Axis, y: &Axis, series: &[Series], screen: Screen) -> Drawn {
    let fits = |value: f64, axis: &Axis| value.is_finite() && (value > 0.0 || !axis.logarithmic);
    let shown: Vec<Vec<(f64, f64)>> = series
        .iter()
        .map(|series| {
            series.points.iter().copied().filter(|point| fits(point.0, x) && fits(point.1, y)).collect()
        })
        .collect();
    let x_scale = Scale::fit(x, shown.iter().flatten().map(|point| point.0), screen.pick(10, 5));
    let y_scale = Scale::fit(y, shown.iter().flatten().map(|point| point.1), 10);
    let frame = Frame::new(x, y, screen);
    let (above, rest) = area.split_vertically(frame.above.len() as i32 * LINE_HEIGHT);
    let (plot, rest) = rest.split_vertically(frame.plot_height);
    let (below, legend) = rest.split_vertically(frame.below.len() as i32 * LINE_HEIGHT);
    draw_rows(&above, &frame.above, &font(14, &INK, HPos::Left), (screen.margin(), 7))?;
    draw_rows(&below, &frame.below, &font(14, &INK, HPos::Center), (screen.width() / 2, 4))?;
    let mut chart = ChartBuilder::on(&plot)
        .margin_right(screen.pick(36, 20))
        .margin_left(screen.pick(12, 0))
        .margin_bottom(screen.pick(8, 0))
        .x_label_area_size(screen.pick(52, 30))
        .y_label_area_size(screen.pick(84, 58))
        .build_cartesian_2d(x_scale, y_scale)?;
    let text = |size: u32| ("sans-serif", size * 5 / 4).into_font().color(&INK);
    let mut mesh = chart.configure_mesh();
    mesh.light_line_style(TRANSPARENT)
        .bold_line_style(GRID)
        .axis_style(GRAY)
        .label_style(text(screen.pick(15, 13)))
        .axis_desc_style(text(16));
    if screen == Screen::Wide {
        mesh.x_desc(&x.label).y_desc(&y.label);
    }
    mesh.draw()?;
    for (Series { colour, stroke, .. }, points) in series.iter().zip(shown) {
        match stroke {
            Stroke::Dots => chart.draw_series(LineSeries::new(points.clone(), colour.stroke_width(3)))?,
            Stroke::Rings | Stroke::Dashed => {
                chart.draw_series(DashedLineSeries::new(points.clone(), 7, 5, colour.stroke_width(2)))?
            }
            Stroke::Filled => chart.draw_series([Polygon::new(points.clone(), colour.mix(0.3))])?,
        };
        for (radius, colour) in marks(*stroke, *colour) {
            chart.draw_series(points.iter().map(|&point| Circle::new(point, radius, colour.filled())))?;
        }
    }
    Legend::new(series, screen).draw(&legend)
}

fn draw_rows(area: &Area, lines: &[String], style: &TextStyle, (left, first): (i32, i32)) -> Drawn {
    for (row, line) in (0..).zip(lines) {
        area.draw_text(line, style, (left, first + row * LINE_HEIGHT))?;
    }
    Ok(())
}

/// The circles that mark a point, by radius.
fn marks(stroke: Stroke, colour: RGBColor) -> Vec<(i32, RGBColor)> {
    match stroke {
        Stroke::Dots => vec![(5, colour)],
        Stroke::Rings => vec![(5, colour), (3, WHITE)],
        Stroke::Dashed | Stroke::Filled => Vec::new(),
    }
}

struct Legend<'a> {
    /// Each series that has a label, with the label's lines and its place.
    entries: Vec<(&'a Series, Vec<String>, (i32, i32))>,
    type_size: u32,
    height: i32,
}

impl<'a> Legend<'a> {
    fn new(series: &'a [Series], screen: Screen) -> Self {
        let labelled: Vec<_> = series.iter().filter(|series| !series.label.is_empty()).collect();
        let (left, pitch, type_size) = screen.pick((96, 430, 15), (screen.margin(), screen.width(), 14));
        let mut legend = Self { entries: Vec::new(), type_size, height: 0 };
        for row in labelled.chunks(screen.pick(2, 1)) {
            let mut tallest = 1;
            for (column, &series) in (0..).zip(row) {
                let lines = wrap(&series.label, type_size, pitch - 50);
                tallest = tallest.max(lines.len() as i32);
                legend.entries.push((series, lines, (left + pitch * column, legend.height + 14)));
            }
            legend.height += tallest * LINE_HEIGHT + 7;
        }
        legend
    }

    fn draw(&self, area: &Area) -> Drawn {
        for (Series { colour, stroke, .. }, lines, corner) in &self.entries {
            let at = |right: i32, down: i32| (corner.0 + right, corner.1 + down);
            draw_rows(area, lines, &font(self.type_size, &INK, HPos::Left), at(46, 0))?;
            match stroke {
                Stroke::Dots => {
                    area.draw(&PathElement::new([at(0, 0), at(36, 0)], colour.stroke_width(3)))?
                }
                Stroke::Rings | Stroke::Dashed => [0, 14, 28].into_iter().try_for_each(|start| {
                    area.draw(&PathElement::new([at(start, 0), at(start + 8, 0)], colour.stroke_width(2)))
                })?,
                Stroke::Filled => {
                    area.draw(&Rectangle::new([at(0, -7), at(36, 7)], colour.mix(0.3).filled()))?
                }
            }
            for (radius, colour) in marks(*stroke, *colour) {
                area.draw(&Circle::new(at(18, 0), radius, colour.filled()))?;
            }
        }
        Ok(())
    }
}

/// On a phone, a bar's words stand above it.
fn words_above(Bar { label, text, .. }: &Bar) -> Vec<String> {
    wrap(&format!("{label}: {text}"), 14, Screen::Phone.width() - Screen::Phone.margin())
}

fn bar_height(bar: &Bar, screen: Screen) -> i32 {
    screen.pick(BAR_HEIGHT, words_above(bar).len() as i32 * LINE_HEIGHT + 24)
}

fn draw_bars(area: &Area, bars: &[Bar], screen: Screen) -> Drawn {
    let room = |text: fn(&Bar) -> &str| {
        bars.iter().map(|bar| text(bar).chars().count()).max().unwrap_or(0) as i32 * 9 + 24
    };
    let left = screen.pick(room(|bar| &bar.label) + 12, screen.margin());
    let longest = bars.iter().map(|bar| bar.value).fold(f64::MIN_POSITIVE, f64::max);
    let full_length = f64::from((screen.width() - left - screen.pick(room(|bar| &bar.text), 0)).max(100));
    let mut top = 0;
    for bar @ Bar { label, value, text, colour } in bars {
        let bottom = top + bar_height(bar, screen);
        let end = left + ((value / longest * full_length) as i32).max(1);
        if screen == Screen::Wide {
            let middle = top + BAR_HEIGHT / 2;
            area.draw_text(label, &font(16, &INK, HPos::Right), (left - 12, middle))?;
            area.draw(&Rectangle::new([(left, middle - 12), (end, middle + 12)], colour.filled()))?;
            area.draw_text(text, &font(16, &INK, HPos::Left), (end + 10, middle))?;
        } else {
            draw_rows(area, &words_above(bar), &font(14, &INK, HPos::Left), (left, top + 14))?;
            area.draw(&Rectangle::new([(left, bottom - 18), (end, bottom - 4)], colour.filled()))?;
        }
        top = bottom;
    }
    Ok(())
}
