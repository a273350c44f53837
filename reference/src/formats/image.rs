//! Image files, as 8-bit gray.

use std::io::Cursor;

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{
    ColorType, DynamicImage, ExtendedColorType, GrayImage, ImageDecoder, ImageEncoder, ImageFormat,
    ImageReader,
};

use crate::BadInput;

/// The most pixels in an image: 32,768 x 32,768, which an `int` index in a kernel still reaches.
pub(crate) const MAX_PIXELS: usize = 1 << 30;
/// The extensions that [`Gray::encode`] writes.
pub const EXTENSIONS: &[&str] = &["png", "pgm", "jpg", "jpeg"];
/// What [`Gray::decode`] reads, for messages.
pub const FORMATS: &str = "PNG, JPEG, PGM, PPM, BMP, GIF, TIFF, WebP, TGA, ICO or QOI";
const JPEG_QUALITY: u8 = 95;
/// The most that an image may take before it is gray: the most pixels, in 8-bit colour with alpha.
const MAX_DECODED_BYTES: u64 = 4 * MAX_PIXELS as u64;
/// Deflate packs 1,032 bytes into one at best, and a PNG may have 8 pixels in each. Only WebP and TIFF do better.
const MOST_PIXELS_A_BYTE: u64 = 8 * 1032;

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
    BadInput::new(format!("the image is damaged or cut short ({error}); save it again as PNG"))
}

fn undecodable(error: image::ImageError) -> BadInput {
    match error {
        image::ImageError::Unsupported(kind) => {
            BadInput::new(format!("this kind of image cannot be read ({kind}); save it as PNG"))
        }
        damage => unreadable(damage),
    }
}

/// The gray of each pixel. Samples are in this machine's byte order.
fn gray_of(samples: Vec<u8>, colour: ColorType) -> Vec<u8> {
    if colour == ColorType::L8 {
        return samples;
    }
    let size = usize::from(colour.bytes_per_pixel() / colour.channel_count());
    let level = |pixel: &[u8], channel: usize| match pixel[channel * size..][..size] {
        [a, b] => (u16::from_ne_bytes([a, b]) >> 8) as u8,
        [a, b, c, d] => (f32::from_ne_bytes([a, b, c, d]) * 255.0).round() as u8,
        ref byte => byte[0],
    };
    let pixels = samples.chunks_exact(colour.bytes_per_pixel().into());
    match colour.has_color() {
        true => pixels.map(|pixel| luma([0, 1, 2].map(|channel| level(pixel, channel)))).collect(),
        false => pixels.map(|pixel| level(pixel, 0)).collect(),
    }
}

/// Refuses, from the header alone, what is too large or cannot be in a file of `file_bytes`.
fn check_size(decoder: &impl ImageDecoder, format: ImageFormat, file_bytes: usize) -> Result<(), BadInput> {
    let (width, height) = decoder.dimensions();
    let pixels = u64::from(width) * u64::from(height);
    let has_bound = !matches!(format, ImageFormat::WebP | ImageFormat::Tiff);
    if !(1..=MAX_PIXELS as u64).contains(&pixels) {
        Err(BadInput::new(format!("the image is {width} x {height}; it must have 1 to 2^30 pixels")))
    } else if has_bound && pixels / MOST_PIXELS_A_BYTE > file_bytes as u64 {
        Err(unreadable(format!("{file_bytes} bytes cannot hold {width} x {height} pixels")))
    } else if decoder.total_bytes() > MAX_DECODED_BYTES {
        let size = decoder.total_bytes() >> 20;
        Err(BadInput::new(format!(
            "the image takes {size} MiB, and the limit is 4,096; save it with 8 bits a sample"
        )))
    } else {
        Ok(())
    }
}

fn format_of(file: &[u8]) -> Option<ImageFormat> {
    // TGA has no signature. No text has these bytes for its palette, its kind and its depth.
    let is_tga =
        matches!(file, [_, 0 | 1, 1..=3 | 9..=11, ..]) && matches!(file.get(16), Some(8 | 15 | 16 | 24 | 32));
    image::guess_format(file).ok().filter(ImageFormat::reading_enabled).or(is_tga.then_some(ImageFormat::Tga))
}

impl Gray {
    /// Whether a file starts as one of the formats that [`Gray::decode`] reads.
    pub(crate) fn is_image(file: &[u8]) -> bool {
        format_of(file).is_some()
    }

    /// Reads a file by its contents, whatever its name. It is turned upright; alpha and gamma are ignored.
    /// Of several frames or pages, it reads the first.
    pub fn decode(file: &[u8]) -> Result<Self, BadInput> {
        let format = format_of(file)
            .ok_or_else(|| BadInput::new(format!("this is not a {FORMATS} image; convert it to one")))?;
        if format == ImageFormat::Jpeg && jpeg_is_cut_short(file) {
            return Err(unreadable("its end marker is missing"));
        }
        let mut reader = ImageReader::with_format(Cursor::new(file), format);
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(2 * MAX_DECODED_BYTES);
        reader.limits(limits);
        let mut decoder = reader.into_decoder().map_err(undecodable)?;
        check_size(&decoder, format, file.len())?;
        let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
        let orientation = decoder.orientation().unwrap_or(image::metadata::Orientation::NoTransforms);
        let mut samples = vec![0; decoder.total_bytes() as usize];
        decoder.read_image(&mut samples).map_err(undecodable)?;
        let gray = GrayImage::from_raw(width, height, gray_of(samples, colour));
        let mut image = DynamicImage::from(gray.ok_or_else(|| unreadable("pixels are missing"))?);
        image.apply_orientation(orientation);
        Ok(Self {
            width: image.width() as usize,
            height: image.height() as usize,
            pixels: image.into_bytes(),
        })
    }

    /// The width and height that a file's header promises.
    pub fn dimensions(file: &[u8]) -> Option<(usize, usize)> {
        let (width, height) =
            ImageReader::with_format(Cursor::new(file), format_of(file)?).into_dimensions().ok()?;
        Some((width as usize, height as usize))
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
