//! Draws line and bar charts as SVG with plotters. No font is needed here: the viewer supplies one.

use std::ops::Range;

use parlab_base::error::{OrMachine, Result};
use parlab_base::format;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use crate::canvas::{Area, Drawn, GRAY, GRID, INK, WIDTH, font};
use crate::lanes::Lanes;

const HEADER_HEIGHT: u32 = 68;
const PLOT_HEIGHT: u32 = 420;
const LEGEND_ROW_HEIGHT: u32 = 26;
const BAR_HEIGHT: u32 = 36;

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
        let body_height = match &self.body {
            Body::Lines { series, .. } => {
                let entries = series.iter().filter(|series| !series.label.is_empty()).count();
                PLOT_HEIGHT + entries.div_ceil(2) as u32 * LEGEND_ROW_HEIGHT
            }
            Body::Bars(bars) => bars.len() as u32 * BAR_HEIGHT,
            Body::Lanes(lanes) => lanes.height(),
        };
        let mut svg = String::new();
        let draw = |root: Area| -> Drawn {
            root.fill(&WHITE)?;
            root.draw_text(&self.title, &font(21, &INK, HPos::Left), (20, 24))?;
            root.draw_text(&self.subtitle, &font(13, &GRAY, HPos::Left), (20, 50))?;
            let (_, body) = root.split_vertically(HEADER_HEIGHT);
            match &self.body {
                Body::Lines { x, y, series } => draw_lines(&body, x, y, series)?,
                Body::Bars(bars) => draw_bars(&body, bars)?,
                Body::Lanes(lanes) => lanes.draw(&body)?,
            }
            Ok(root.present()?)
        };
        draw(
            SVGBackend::with_string(&mut svg, (WIDTH, HEADER_HEIGHT + body_height + 14)).into_drawing_area(),
        )
        .or_machine("draw a plot")?;
        Ok(svg)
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
    fn fit(axis: &Axis, values: impl Iterator<Item = f64> + Clone) -> Self {
        let low = values.clone().fold(f64::INFINITY, f64::min);
        let high = values.fold(f64::NEG_INFINITY, f64::max);
        let (low, high) = match axis.logarithmic {
            _ if low > high => (0.0, 1.0),
            true => (low.log10(), high.log10()),
            false => (low.min(0.0), high),
        };
        let margin = ((high - low) * 0.05).max(if high > low { 0.0 } else { 0.3 });
        let span = low - margin..high + margin;
        let ticks =
            if axis.ticks.is_empty() { round_numbers(&span, axis.logarithmic) } else { axis.ticks.clone() };
        Self { logarithmic: axis.logarithmic, span, ticks }
    }
}

/// The densest set of round numbers that leaves room for their labels.
fn round_numbers(span: &Range<f64>, logarithmic: bool) -> Vec<f64> {
    if !logarithmic {
        return plotters::coord::types::RangedCoordf64::from(span.clone()).key_points(8);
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
    choices.into_iter().map(ticks).find(|ticks| ticks.len() <= 10).unwrap_or_default()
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

fn draw_lines(area: &Area, x: &Axis, y: &Axis, series: &[Series]) -> Drawn {
    let fits = |value: f64, axis: &Axis| value.is_finite() && (value > 0.0 || !axis.logarithmic);
    let shown: Vec<Vec<(f64, f64)>> = series
        .iter()
        .map(|series| {
            series.points.iter().copied().filter(|point| fits(point.0, x) && fits(point.1, y)).collect()
        })
        .collect();
    let x_scale = Scale::fit(x, shown.iter().flatten().map(|point| point.0));
    let y_scale = Scale::fit(y, shown.iter().flatten().map(|point| point.1));
    let (plot, legend) = area.split_vertically(PLOT_HEIGHT);
    let mut chart = ChartBuilder::on(&plot)
        .margin_right(36)
        .margin_left(12)
        .margin_bottom(8)
        .x_label_area_size(52)
        .y_label_area_size(84)
        .build_cartesian_2d(x_scale, y_scale)?;
    let text = |size: u32| ("sans-serif", size * 5 / 4).into_font().color(&INK);
    let mut mesh = chart.configure_mesh();
    mesh.light_line_style(TRANSPARENT)
        .bold_line_style(GRID)
        .axis_style(GRAY)
        .label_style(text(15))
        .axis_desc_style(text(16));
    mesh.x_desc(&x.label).y_desc(&y.label).draw()?;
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
    draw_legend(&legend, series)
}

/// The circles that mark a point, by radius.
fn marks(stroke: Stroke, colour: RGBColor) -> Vec<(i32, RGBColor)> {
    match stroke {
        Stroke::Dots => vec![(5, colour)],
        Stroke::Rings => vec![(5, colour), (3, WHITE)],
        Stroke::Dashed | Stroke::Filled => Vec::new(),
    }
}

fn draw_legend(area: &Area, series: &[Series]) -> Drawn {
    let entries = series.iter().filter(|series| !series.label.is_empty());
    for (number, Series { label, colour, stroke, .. }) in entries.enumerate() {
        let corner = (96 + 430 * (number as i32 % 2), (number as u32 / 2 * LEGEND_ROW_HEIGHT + 14) as i32);
        let at = |right: i32, down: i32| (corner.0 + right, corner.1 + down);
        area.draw_text(label, &font(15, &INK, HPos::Left), at(46, 0))?;
        match stroke {
            Stroke::Dots => area.draw(&PathElement::new([at(0, 0), at(36, 0)], colour.stroke_width(3)))?,
            Stroke::Rings | Stroke::Dashed => [0, 14, 28].into_iter().try_for_each(|start| {
                area.draw(&PathElement::new([at(start, 0), at(start + 8, 0)], colour.stroke_width(2)))
            })?,
            Stroke::Filled => area.draw(&Rectangle::new([at(0, -7), at(36, 7)], colour.mix(0.3).filled()))?,
        }
        for (radius, colour) in marks(*stroke, *colour) {
            area.draw(&Circle::new(at(18, 0), radius, colour.filled()))?;
        }
    }
    Ok(())
}

fn draw_bars(area: &Area, bars: &[Bar]) -> Drawn {
    let room = |text: fn(&Bar) -> &str| {
        bars.iter().map(|bar| text(bar).chars().count()).max().unwrap_or(0) as i32 * 9 + 24
    };
    let left = room(|bar| &bar.label) + 12;
    let longest = bars.iter().map(|bar| bar.value).fold(f64::MIN_POSITIVE, f64::max);
    let full_length = f64::from((WIDTH as i32 - left - room(|bar| &bar.text)).max(100));
    for (number, Bar { label, value, text, colour }) in bars.iter().enumerate() {
        let middle = (number as u32 * BAR_HEIGHT + BAR_HEIGHT / 2) as i32;
        let end = left + ((value / longest * full_length) as i32).max(1);
        area.draw_text(label, &font(16, &INK, HPos::Right), (left - 12, middle))?;
        area.draw(&Rectangle::new([(left, middle - 12), (end, middle + 12)], colour.filled()))?;
        area.draw_text(text, &font(16, &INK, HPos::Left), (end + 10, middle))?;
    }
    Ok(())
}
