//! What a demo shows at one moment: a list of shapes, which a browser and the GIF writer both draw.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use base64::Engine;
use serde::Serialize;

pub const WIDTH: f32 = 1920.0;
pub const HEIGHT: f32 = 1000.0;
/// The space left and right of everything.
pub const MARGIN: f32 = 60.0;
/// The smallest type that the back row can read.
pub const SMALL: f32 = 28.0;

const BACKGROUND: [u8; 3] = [13, 17, 26];
/// White, and Okabe and Ito's colours, which colour-blind viewers can tell apart.
const HUES: [[u8; 3]; 8] = [
    [255, 255, 255],
    [86, 180, 233],
    [230, 159, 0],
    [0, 158, 115],
    [240, 228, 66],
    [204, 121, 167],
    [0, 114, 178],
    [213, 94, 0],
];
const LEVELS: u8 = 32;

/// One of 256 colours: a hue, at a strength from the background up to full.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Ink(pub u8);

impl Ink {
    pub const DARK: Self = Self(0);
    pub const PANEL: Self = Self(2);
    pub const FAINT: Self = Self(7);
    pub const GRAY: Self = Self(21);
    pub const WHITE: Self = Self::hue(0);
    pub const BLUE: Self = Self::hue(1);
    pub const ORANGE: Self = Self::hue(2);
    pub const GREEN: Self = Self::hue(3);

    const fn hue(number: u8) -> Self {
        Self(number * LEVELS + (LEVELS - 1))
    }

    /// A colour for each of many things. They repeat after seven, so label the things too.
    pub fn nth(number: usize) -> Self {
        Self::hue(1 + (number % (HUES.len() - 1)) as u8)
    }

    fn level(self) -> f32 {
        f32::from(self.0 % LEVELS)
    }

    fn at_level(self, level: f32) -> Self {
        Self(self.0 / LEVELS * LEVELS + (level + 0.5) as u8)
    }

    /// The same hue at `share` of its strength.
    pub fn dimmed(self, share: f32) -> Self {
        self.at_level(self.level() * share.clamp(0.0, 1.0))
    }

    /// This ink over `share` of a pixel that holds `under`, as nearly as the palette allows.
    pub fn over(self, under: Self, share: f32) -> Self {
        let share = share.clamp(0.0, 1.0);
        let own = self.level() * share;
        let other = under.level() * (1.0 - share);
        if own >= other { self } else { under }.at_level(own + other)
    }
}

/// Red, green and blue for each ink.
pub fn palette() -> Vec<u8> {
    let blend = |hue: [u8; 3], level: u8| {
        let lit = u32::from(level);
        let dark = u32::from(LEVELS - 1 - level);
        [0, 1, 2].map(|k| ((u32::from(hue[k]) * lit + u32::from(BACKGROUND[k]) * dark) / (lit + dark)) as u8)
    };
    HUES.into_iter().flat_map(|hue| (0..LEVELS).flat_map(move |level| blend(hue, level))).collect()
}

/// A bitmap of inks. A page is sent it once, under its `id`.
#[derive(Debug)]
pub struct Picture {
    pub id: u64,
    pub width: usize,
    pub inks: Vec<u8>,
    pub uri: String,
}

impl Picture {
    pub fn new(width: usize, inks: Vec<u8>) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width as u32, (inks.len() / width) as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette());
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        encoder.set_filter(png::Filter::NoFilter);
        // Writing to memory fails only for a picture without pixels, which then draws nothing.
        let _ = encoder.write_header().and_then(|mut writer| writer.write_image_data(&inks));
        let uri = format!("data:image/png;base64,{}", base64::prelude::BASE64_STANDARD.encode(file));
        Arc::new(Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), width, inks, uri })
    }

    pub fn height(&self) -> usize {
        self.inks.len() / self.width
    }
}

pub type Point = [f32; 2];
/// Left, top, width and height.
pub type Area = [f32; 4];

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Align {
    Left,
    Center,
    Right,
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Shape {
    Block {
        area: Area,
        ink: Ink,
    },
    Dot {
        at: Point,
        radius: f32,
        ink: Ink,
    },
    Line {
        points: Vec<Point>,
        width: f32,
        ink: Ink,
    },
    /// `at` lies on the baseline.
    Text {
        at: Point,
        size: f32,
        ink: Ink,
        align: Align,
        mono: bool,
        text: String,
    },
    /// The rows from `rows[0]` up to `rows[1]` of a picture whose whole would fill `area`.
    Picture {
        area: Area,
        rows: [usize; 2],
        #[serde(serialize_with = "by_id")]
        picture: Arc<Picture>,
    },
}

fn by_id<S: serde::Serializer>(picture: &Arc<Picture>, serializer: S) -> Result<S::Ok, S::Error> {
    picture.id.serialize(serializer)
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Scene(pub Vec<Shape>);

/// Keeps a recording small, and a NaN out of its JSON.
fn rounded(at: Point) -> Point {
    at.map(|value| if value.is_finite() { (value.clamp(-1e4, 1e4) * 2.0).round() / 2.0 } else { -1e4 })
}

impl Scene {
    pub fn titled(title: &str, subtitle: &str) -> Self {
        let mut scene = Self::default();
        scene.text([MARGIN, 72.0], 56.0, Ink::WHITE, title).text([MARGIN, 122.0], 32.0, Ink::GRAY, subtitle);
        scene
    }

    pub fn block(&mut self, area: Area, ink: Ink) -> &mut Self {
        self.0.push(Shape::Block { area, ink });
        self
    }

    pub fn dot(&mut self, at: Point, radius: f32, ink: Ink) -> &mut Self {
        self.0.push(Shape::Dot { at: rounded(at), radius, ink });
        self
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = Point>, width: f32, ink: Ink) -> &mut Self {
        self.0.push(Shape::Line { points: points.into_iter().map(rounded).collect(), width, ink });
        self
    }

    pub fn text(&mut self, at: Point, size: f32, ink: Ink, text: &str) -> &mut Self {
        self.aligned(Align::Left, at, size, ink, text)
    }

    pub fn aligned(&mut self, align: Align, at: Point, size: f32, ink: Ink, text: &str) -> &mut Self {
        self.0.push(Shape::Text { at, size, ink, align, mono: false, text: text.to_owned() });
        self
    }

    pub fn code(&mut self, at: Point, size: f32, ink: Ink, text: &str) -> &mut Self {
        self.0.push(Shape::Text { at, size, ink, align: Align::Left, mono: true, text: text.to_owned() });
        self
    }

    /// Text wrapped to `width`, from the baseline `at` down.
    pub fn paragraph(&mut self, at: Point, width: f32, size: f32, ink: Ink, text: &str) -> &mut Self {
        for (row, line) in textwrap::wrap(text, (width / (0.56 * size)) as usize).iter().enumerate() {
            self.text([at[0], at[1] + 1.3 * size * row as f32], size, ink, line);
        }
        self
    }

    pub fn picture(&mut self, area: Area, picture: &Arc<Picture>) -> &mut Self {
        self.rows_of(area, [0, picture.height()], picture)
    }

    pub fn rows_of(&mut self, area: Area, rows: [usize; 2], picture: &Arc<Picture>) -> &mut Self {
        self.0.push(Shape::Picture { area, rows, picture: Arc::clone(picture) });
        self
    }

    pub fn pictures(&self) -> impl Iterator<Item = &Arc<Picture>> {
        self.0
            .iter()
            .filter_map(|shape| if let Shape::Picture { picture, .. } = shape { Some(picture) } else { None })
    }
}

/// A plot's area, and the values at its edges.
pub struct Graph {
    pub area: Area,
    pub x: [f64; 2],
    pub y: [f64; 2],
}

impl Graph {
    pub fn place(&self, x: f64, y: f64) -> Point {
        let share = |value: f64, [low, high]: [f64; 2]| ((value - low) / (high - low)).clamp(0.0, 1.0) as f32;
        let [left, top, width, height] = self.area;
        [left + width * share(x, self.x), top + height * (1.0 - share(y, self.y))]
    }

    /// The grid, each tick's label, and the names of the two axes.
    pub fn draw(
        &self,
        scene: &mut Scene,
        x_ticks: &[(f64, String)],
        y_ticks: &[(f64, String)],
        names: [&str; 2],
    ) {
        let [left, top, width, height] = self.area;
        for (value, label) in x_ticks {
            let [x, bottom] = self.place(*value, self.y[0]);
            scene.line([[x, top], [x, bottom]], 2.0, Ink::FAINT);
            scene.aligned(Align::Center, [x, bottom + 40.0], SMALL, Ink::GRAY, label);
        }
        for (value, label) in y_ticks {
            let [_, y] = self.place(self.x[0], *value);
            scene.line([[left, y], [left + width, y]], 2.0, Ink::FAINT);
            scene.aligned(Align::Right, [left - 16.0, y + 10.0], SMALL, Ink::GRAY, label);
        }
        scene.aligned(Align::Center, [left + width / 2.0, top + height + 84.0], 32.0, Ink::WHITE, names[0]);
        scene.text([left, top - 24.0], 32.0, Ink::WHITE, names[1]);
    }
}
