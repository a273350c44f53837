//! Draws a scene into pixels, for a GIF. The font is part of the binary.

use ab_glyph::{Font, FontRef, ScaleFont, point};
use parlab_base::error::{OrMachine, Result};

use crate::scene::{Align, Area, HEIGHT, Ink, Picture, Point, Scene, Shape, WIDTH};

/// A GIF's pixels for each of a scene's.
const SCALE: f32 = 0.5;

pub struct Fonts {
    sans: FontRef<'static>,
    mono: FontRef<'static>,
}

impl Fonts {
    pub fn load() -> Result<Self> {
        let font = |bytes| FontRef::try_from_slice(bytes).or_machine("read the built-in font");
        Ok(Self { sans: font(dejavu::sans::regular())?, mono: font(dejavu::sans_mono::regular())? })
    }
}

pub struct Raster(Vec<u8>);

/// The pixels from `low` to `high` that lie within `limit`.
fn span(low: f32, high: f32, limit: usize) -> std::ops::Range<usize> {
    low.round() as usize..(high.round() as usize).min(limit)
}

impl Raster {
    pub const SIZE: [usize; 2] = [(WIDTH * SCALE) as usize, (HEIGHT * SCALE) as usize];

    /// The ink of each pixel, row by row.
    pub fn draw(scene: &Scene, fonts: &Fonts) -> Vec<u8> {
        let mut raster = Self(vec![Ink::DARK.0; Self::SIZE[0] * Self::SIZE[1]]);
        let scaled = |at: Point| at.map(|value| value * SCALE);
        for shape in &scene.0 {
            match shape {
                Shape::Block { area, ink } => raster.block(area.map(|value| value * SCALE), *ink),
                Shape::Dot { at, radius, ink } => {
                    raster.stroke(scaled(*at), scaled(*at), radius * SCALE, *ink)
                }
                Shape::Line { points, width, ink } => points.windows(2).for_each(|ends| {
                    raster.stroke(scaled(ends[0]), scaled(ends[1]), width * SCALE / 2.0, *ink)
                }),
                Shape::Text { at, size, ink, align, mono, text } => {
                    let font = if *mono { &fonts.mono } else { &fonts.sans };
                    raster.text(font, scaled(*at), size * SCALE, *ink, *align, text);
                }
                Shape::Picture { area, rows, picture } => {
                    raster.picture(area.map(|value| value * SCALE), *rows, picture)
                }
            }
        }
        raster.0
    }

    fn blend(&mut self, x: usize, y: usize, ink: Ink, share: f32) {
        if x < Self::SIZE[0] && y < Self::SIZE[1] && share > 0.0 {
            let pixel = &mut self.0[y * Self::SIZE[0] + x];
            *pixel = ink.over(Ink(*pixel), share).0;
        }
    }

    fn block(&mut self, [left, top, width, height]: Area, ink: Ink) {
        let columns = span(left, left + width, Self::SIZE[0]);
        for y in span(top, top + height, Self::SIZE[1]) {
            self.0[y * Self::SIZE[0]..].get_mut(columns.clone()).unwrap_or_default().fill(ink.0);
        }
    }

    /// Everything within `radius` of the line from `from` to `to`.
    fn stroke(&mut self, from: Point, to: Point, radius: f32, ink: Ink) {
        let around = |k: usize| {
            span(from[k].min(to[k]) - radius - 1.0, from[k].max(to[k]) + radius + 1.0, Self::SIZE[k])
        };
        let dx = to[0] - from[0];
        let dy = to[1] - from[1];
        for y in around(1) {
            for x in around(0) {
                let px = x as f32 + 0.5 - from[0];
                let py = y as f32 + 0.5 - from[1];
                let along = ((px * dx + py * dy) / (dx * dx + dy * dy).max(1e-9)).clamp(0.0, 1.0);
                self.blend(x, y, ink, radius + 0.5 - (px - along * dx).hypot(py - along * dy));
            }
        }
    }

    fn text(&mut self, font: &FontRef, at: Point, size: f32, ink: Ink, align: Align, text: &str) {
        // A browser's size is that of the em, and ab_glyph's that of the line.
        let font = font.as_scaled(size * font.height_unscaled() / font.units_per_em().unwrap_or(2048.0));
        let width: f32 = text.chars().map(|letter| font.h_advance(font.glyph_id(letter))).sum();
        let mut x = match align {
            Align::Left => at[0],
            Align::Center => at[0] - width / 2.0,
            Align::Right => at[0] - width,
        };
        for id in text.chars().map(|letter| font.glyph_id(letter)) {
            if let Some(glyph) = font.outline_glyph(id.with_scale_and_position(font.scale, point(x, at[1]))) {
                let corner = glyph.px_bounds().min;
                glyph.draw(|dx, dy, share| {
                    self.blend((corner.x + dx as f32) as usize, (corner.y + dy as f32) as usize, ink, share)
                });
            }
            x += font.h_advance(id);
        }
    }

    fn picture(&mut self, [left, top, width, height]: Area, [from, to]: [usize; 2], picture: &Picture) {
        let across = picture.width as f32 / width;
        let down = picture.height() as f32 / height;
        for y in span(top + from as f32 / down, top + to as f32 / down, Self::SIZE[1]) {
            let row = (((y as f32 + 0.5 - top) * down) as usize).min(picture.height() - 1);
            for x in span(left, left + width, Self::SIZE[0]) {
                let column = (((x as f32 + 0.5 - left) * across) as usize).min(picture.width - 1);
                self.0[y * Self::SIZE[0] + x] = picture.inks[row * picture.width + column];
            }
        }
    }
}
