//! The image of one call, and the part of it that a student is shown.

use crate::Values;
use crate::formats::image::Gray;

/// A larger picture is cut down to the part round its first wrong pixel.
const PICTURE_SIDE: usize = 600;

#[derive(Clone, Copy)]
pub(crate) struct Image<'a> {
    pub pixels: &'a [u8],
    pub width: usize,
    pub height: usize,
}

impl<'a> Image<'a> {
    pub fn of(inputs: &'a Values) -> Self {
        let (width, height) = (inputs.count("width"), inputs.count("height"));
        Self { pixels: inputs.array("input").bytes(), width, height }
    }

    pub fn row(&self, y: usize) -> &'a [u8] {
        &self.pixels[y * self.width..][..self.width]
    }

    /// The rows above, at and below `y`, clamped.
    pub fn around(&self, y: usize) -> [&'a [u8]; 3] {
        [y.saturating_sub(1), y, (y + 1).min(self.height - 1)].map(|y| self.row(y))
    }

    pub fn on_rim(&self, index: usize) -> bool {
        let (x, y) = (index % self.width, index / self.width);
        x == 0 || y == 0 || x + 1 == self.width || y + 1 == self.height
    }
}

/// A rectangle of an image's pixels.
pub(crate) struct Crop {
    /// Where each lies in the image, row by row.
    pub indices: Vec<usize>,
    pub width: usize,
    /// Its first column and row, unless it is the whole image.
    corner: Option<(usize, usize)>,
}

impl Crop {
    /// At most this wide and high, with the pixel at `index` as near to its middle as the edges allow.
    pub fn around(image: Image, index: usize, width: usize, height: usize) -> Self {
        let (width, height) = (width.min(image.width), height.min(image.height));
        let left = (index % image.width).saturating_sub(width / 2).min(image.width - width);
        let top = (index / image.width).saturating_sub(height / 2).min(image.height - height);
        let indices: Vec<_> = (top..top + height)
            .flat_map(|y| (left..left + width).map(move |x| y * image.width + x))
            .collect();
        let corner = (indices.len() < image.pixels.len()).then_some((left, top));
        Self { indices, width, corner }
    }

    /// As much round the pixel at `index` as a picture shows.
    pub fn pictured(image: Image, index: usize) -> Self {
        Self::around(image, index, PICTURE_SIDE, PICTURE_SIDE)
    }

    /// `name`, and where the window starts if it is only a part.
    pub fn title(&self, name: &str) -> String {
        match self.corner {
            Some((left, top)) => format!("{name} from x = {left}, y = {top}"),
            None => name.to_owned(),
        }
    }

    pub fn cut(&self, pixel: impl Fn(usize) -> u8) -> Gray {
        let pixels = self.indices.iter().copied().map(pixel).collect();
        Gray { width: self.width, height: self.indices.len() / self.width, pixels }
    }
}

/// One pixel on black, which is dim enough that no edge round it saturates.
pub(super) fn bright_pixels(like: &Values) -> crate::Impulses {
    let quiet = like.clone().with_all("input", 0.0);
    crate::Impulses { quiet, array: "input".to_owned(), height: 40.0, words: "a single bright pixel" }
}
