//! The colours, the widths and the type that all plots share.
//!
//! The colours are those of Okabe and Ito, which colour-blind readers can tell apart.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub const BLUE: RGBColor = RGBColor(0, 114, 178);
pub const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub const GREEN: RGBColor = RGBColor(0, 158, 115);
pub const RED: RGBColor = RGBColor(213, 94, 0);
pub(crate) const PURPLE: RGBColor = RGBColor(204, 121, 167);
pub(crate) const SKY: RGBColor = RGBColor(86, 180, 233);
pub const GRAY: RGBColor = RGBColor(120, 120, 120);
pub(crate) const INK: RGBColor = RGBColor(30, 30, 30);
pub(crate) const GRID: RGBColor = RGBColor(228, 228, 228);
/// Of the type's size, on average, in the widest font that a viewer is likely to have.
const CHARACTER_WIDTH: f64 = 0.56;
pub(crate) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(crate) type Drawn = std::result::Result<(), Box<dyn std::error::Error>>;
pub(crate) fn font(size: u32, colour: &RGBColor, horizontal: HPos) -> TextStyle<'_> {
    // plotters draws SVG text at four fifths of the size that it is given.
    ("sans-serif", size * 5 / 4).into_font().color(colour).pos(Pos::new(horizontal, VPos::Center))
}

/// The screen that a plot is laid out for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Screen {
    Wide,
    Phone,
}

impl Screen {
    pub fn pick<T>(self, wide: T, phone: T) -> T {
        if self == Self::Wide { wide } else { phone }
    }

    pub fn width(self) -> i32 {
        self.pick(960, 360)
    }

    /// The space to the left of titles and legends.
    pub fn margin(self) -> i32 {
        self.pick(20, 2)
    }
}

/// Lines of `text` that fit into `room` pixels, in type of this size.
pub(crate) fn wrap(text: &str, size: u32, room: i32) -> Vec<String> {
    let columns = (f64::from(room) / (CHARACTER_WIDTH * f64::from(size))) as usize;
    textwrap::wrap(text, columns).into_iter().map(String::from).collect()
}
