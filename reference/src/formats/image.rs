//! PNG, JPEG and PGM files, as 8-bit gray.

use std::io::Cursor;

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageFormat, ImageReader};

use crate::BadInput;

/// The most pixels in an image: 32,768 x 32,768, which an `int` index in a kernel still reaches.
pub(crate) const MAX_PIXELS: usize = 1 << 30;
/// The extensions that [`Gray::encode`] writes.
pub const EXTENSIONS: &[&str] = &["png", "pgm", "jpg", "jpeg"];
const JPEG_QUALITY: u8 = 95;

/// An 8-bit gray image, row by row.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Gray {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<u8>,
}

/// The ITU-R 601 weights in 16-bit fixed point.
fn luma([red, green, blue]: [u8; 3]) -> u8 {
    ((19595 * u32::from(red) + 38470 * u32::from(green) + 7471 * u32::from(blue) + 32768) >> 16) as u8
}

fn unreadable(error: impl std::fmt::Display) -> BadInput {
    BadInput::new(format!("the image is damaged or cut short ({error}); save it again as PNG, JPEG or PGM"))
}

fn format_of(file: &[u8]) -> Option<ImageFormat> {
    image::guess_format(file).ok().filter(ImageFormat::reading_enabled)
}

impl Gray {
    /// Whether a file starts as one of the formats that [`Gray::decode`] reads.
    pub(crate) fn is_image(file: &[u8]) -> bool {
        format_of(file).is_some()
    }

    /// Reads a file by its contents, whatever its name. It is turned upright; alpha and gamma are ignored.
    pub fn decode(file: &[u8]) -> Result<Self, BadInput> {
        let format = format_of(file)
            .ok_or_else(|| BadInput::new("this is not a PNG, JPEG or PGM image; convert it to one"))?;
        if format == ImageFormat::Jpeg && jpeg_is_cut_short(file) {
            return Err(unreadable("its end marker is missing"));
        }
        let mut reader = ImageReader::with_format(Cursor::new(file), format);
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(8 * MAX_PIXELS as u64);
        reader.limits(limits);
        let mut decoder = reader.into_decoder().map_err(unreadable)?;
        let (width, height) = decoder.dimensions();
        if !(1..=MAX_PIXELS as u64).contains(&(u64::from(width) * u64::from(height))) {
            return Err(BadInput::new(format!(
                "the image is {width} x {height}; it must have 1 to 2^30 pixels"
            )));
        }
        let orientation = decoder.orientation().unwrap_or(image::metadata::Orientation::NoTransforms);
        let mut image = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
        image.apply_orientation(orientation);
        let (width, height) = (image.width() as usize, image.height() as usize);
        let pixels = match image {
            DynamicImage::ImageLuma8(gray) => gray.into_raw(),
            deep if deep.color().bytes_per_pixel() > deep.color().channel_count() => deep
                .into_rgb16()
                .pixels()
                .map(|pixel| luma(pixel.0.map(|sample| (sample >> 8) as u8)))
                .collect(),
            colour => colour.into_rgb8().pixels().map(|pixel| luma(pixel.0)).collect(),
        };
        Ok(Self { width, height, pixels })
    }

    /// The pixels that a file's header promises.
    pub(crate) fn count_pixels(file: &[u8]) -> Option<usize> {
        let (width, height) =
            ImageReader::new(Cursor::new(file)).with_guessed_format().ok()?.into_dimensions().ok()?;
        (width as usize).checked_mul(height as usize)
    }

    /// The file for one of [`EXTENSIONS`].
    pub fn encode(&self, extension: &str) -> Result<Vec<u8>, BadInput> {
        let width = self.width as u32;
        let height = self.height as u32;
        let mut file = Vec::new();
        let written = match extension {
            "pgm" => return Ok([format!("P5\n{width} {height}\n255\n").as_bytes(), &self.pixels].concat()),
            "jpg" | "jpeg" => image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY)
                .write_image(&self.pixels, width, height, ExtendedColorType::L8),
            _ => PngEncoder::new(&mut file).write_image(&self.pixels, width, height, ExtendedColorType::L8),
        };
        written.map_err(|error| BadInput::new(format!("the image cannot be written ({error}); try .png")))?;
        Ok(file)
    }
}

/// The decoder pads a truncated JPEG with gray and says nothing, so look for the end marker after the
/// picture's first scan. Segments are skipped whole, because a thumbnail in one has markers of its own.
fn jpeg_is_cut_short(file: &[u8]) -> bool {
    let mut rest = file.get(2..).unwrap_or_default();
    loop {
        rest = match rest {
            [0xff, 0xda, scan @ ..] => return !scan.windows(2).any(|pair| pair == [0xff, 0xd9]),
            [0xff, 0xff, ..] => &rest[1..],
            [0xff, _, high, low, ..] => {
                match rest.get(2 + usize::from(u16::from_be_bytes([*high, *low]))..) {
                    Some(after) => after,
                    None => return true,
                }
            }
            _ => return false,
        };
    }
}

pub(crate) fn encode_rgb_png(rgb: &[u8], width: usize, height: usize) -> image::ImageResult<Vec<u8>> {
    let mut file = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut file, CompressionType::Level(3), FilterType::Sub);
    encoder.write_image(rgb, width as u32, height as u32, ExtendedColorType::Rgb8)?;
    Ok(file)
}
