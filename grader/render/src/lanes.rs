//! Draws stretches of time in named lanes.

use parlab_base::format;
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use crate::canvas::{Area, Drawn, GRID, INK, WIDTH, font};

const LEFT: i32 = 120;
const RIGHT: i32 = WIDTH as i32 - 30;
const LANE_HEIGHT: i32 = 46;
const FOOTER_HEIGHT: u32 = 88;

#[derive(Debug, Clone)]
pub struct Lanes {
    pub names: Vec<&'static str>,
    pub axis: &'static str,
    pub blocks: Vec<Block>,
    pub legend: Vec<(String, RGBColor)>,
}

#[derive(Debug, Clone)]
pub struct Block {
    pub lane: usize,
    pub start: f64,
    pub end: f64,
    pub colour: RGBColor,
}

impl Lanes {
    pub fn height(&self) -> u32 {
        self.names.len() as u32 * LANE_HEIGHT as u32 + FOOTER_HEIGHT
    }

    pub(super) fn draw(&self, area: &Area) -> Drawn {
        let length = self.blocks.iter().map(|block| block.end).fold(1e-6, f64::max);
        let x = |time: f64| LEFT + (time / length * f64::from(RIGHT - LEFT)).round() as i32;
        let middle = |lane: usize| lane as i32 * LANE_HEIGHT + LANE_HEIGHT / 2;
        let bottom = self.names.len() as i32 * LANE_HEIGHT;
        for tick in RangedCoordf64::from(0.0..length).key_points(10) {
            area.draw(&PathElement::new([(x(tick), 0), (x(tick), bottom)], GRID))?;
            area.draw_text(&format::trimmed(tick), &font(15, &INK, HPos::Center), (x(tick), bottom + 14))?;
        }
        area.draw_text(self.axis, &font(16, &INK, HPos::Center), ((LEFT + RIGHT) / 2, bottom + 40))?;
        for (lane, name) in self.names.iter().enumerate() {
            area.draw_text(name, &font(16, &INK, HPos::Right), (LEFT - 12, middle(lane)))?;
        }
        for &Block { lane, start, end, colour } in &self.blocks {
            // A gap of one pixel keeps neighbours apart.
            let corners =
                [(x(start), middle(lane) - 16), ((x(end) - 1).max(x(start) + 1), middle(lane) + 16)];
            area.draw(&Rectangle::new(corners, colour.filled()))?;
        }
        let mut left = 20;
        let row = bottom + 74;
        for (label, colour) in &self.legend {
            area.draw(&Rectangle::new([(left, row - 7), (left + 18, row + 7)], colour.filled()))?;
            area.draw_text(label, &font(15, &INK, HPos::Left), (left + 24, row))?;
            left += 44 + 8 * label.chars().count() as i32;
        }
        Ok(())
    }
}
