//! Draws stretches of time in named lanes.

use parlab_base::format;
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use crate::canvas::{Area, Drawn, GRID, INK, Screen, font, wrap};

const LANE_HEIGHT: i32 = 46;
const TICKS_HEIGHT: i32 = 40;
const ROW_HEIGHT: i32 = 24;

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
    fn axis_lines(&self, screen: Screen) -> Vec<String> {
        wrap(self.axis, screen.pick(16, 14), screen.width() - 8)
    }

    pub(super) fn height(&self, screen: Screen) -> i32 {
        let rows = self.axis_lines(screen).len() + screen.pick(1, self.legend.len());
        self.names.len() as i32 * LANE_HEIGHT + TICKS_HEIGHT + rows as i32 * ROW_HEIGHT
    }

    pub(super) fn draw(&self, area: &Area, screen: Screen) -> Drawn {
        let (left, right) = (screen.pick(120, 84), screen.width() - screen.pick(30, 16));
        let font = |size: u32, place| font(size - screen.pick(0, 2), &INK, place);
        let length = self.blocks.iter().map(|block| block.end).fold(1e-6, f64::max);
        let x = |time: f64| left + (time / length * f64::from(right - left)).round() as i32;
        let middle = |lane: usize| lane as i32 * LANE_HEIGHT + LANE_HEIGHT / 2;
        let bottom = self.names.len() as i32 * LANE_HEIGHT;
        for tick in RangedCoordf64::from(0.0..length).key_points(screen.pick(10, 5)) {
            area.draw(&PathElement::new([(x(tick), 0), (x(tick), bottom)], GRID))?;
            area.draw_text(&format::trimmed(tick), &font(15, HPos::Center), (x(tick), bottom + 14))?;
        }
        let mut row = bottom + TICKS_HEIGHT;
        for line in self.axis_lines(screen) {
            area.draw_text(
                &line,
                &font(16, HPos::Center),
                (screen.pick(left + right, screen.width()) / 2, row),
            )?;
            row += ROW_HEIGHT;
        }
        for (lane, name) in self.names.iter().enumerate() {
            area.draw_text(name, &font(16, HPos::Right), (left - 12, middle(lane)))?;
        }
        for &Block { lane, start, end, colour } in &self.blocks {
            // A gap of one pixel keeps neighbours apart.
            let corners =
                [(x(start), middle(lane) - 16), ((x(end) - 1).max(x(start) + 1), middle(lane) + 16)];
            area.draw(&Rectangle::new(corners, colour.filled()))?;
        }
        let (mut left, mut row) = (screen.margin(), row + 10);
        for (label, colour) in &self.legend {
            area.draw(&Rectangle::new([(left, row - 7), (left + 18, row + 7)], colour.filled()))?;
            area.draw_text(label, &font(15, HPos::Left), (left + 24, row))?;
            left += screen.pick(44 + 8 * label.chars().count() as i32, 0);
            row += screen.pick(0, ROW_HEIGHT);
        }
        Ok(())
    }
}
