//! Things to show, as data. The grader draws them in the terminal and in HTML.

use base64::Engine;
use serde::{Deserialize, Serialize};

use crate::formats::image::{Gray, encode_rgb_png};

/// Something that helps a reader see a failure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Figure {
    /// A small table of numbers.
    Grid {
        /// What it shows.
        title: String,
        /// The cells, row by row.
        rows: Vec<Vec<GridCell>>,
    },
    /// An image.
    Picture {
        /// What it shows.
        title: String,
        /// The PNG file.
        png_base64: String,
    },
}

impl Figure {
    /// A picture of `image`, with the pixels for which `highlight` holds in orange.
    pub fn picture(title: &str, image: &Gray, highlight: impl Fn(usize) -> bool) -> Self {
        let colour = |(index, &gray): (usize, &u8)| if highlight(index) { [255, 140, 0] } else { [gray; 3] };
        let rgb: Vec<u8> = image.pixels.iter().enumerate().flat_map(colour).collect();
        let png = encode_rgb_png(&rgb, image.width, image.height).unwrap_or_default();
        Self::Picture { title: title.to_owned(), png_base64: base64::prelude::BASE64_STANDARD.encode(png) }
    }
}

/// One cell of a grid.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GridCell {
    /// The value.
    pub text: String,
    /// Whether it is wrong.
    pub marked: bool,
}
