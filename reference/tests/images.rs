//! Images in each format and depth.

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, RgbImage};
use parlab_reference::formats::image::Gray;

#[test]
fn every_exact_format_gives_the_same_gray_and_is_refused_when_cut_short() {
    let pixels = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0], [90, 90, 90], [255, 255, 255]];
    let colour = DynamicImage::from(RgbImage::from_raw(3, 2, pixels.concat()).unwrap());
    let gray = Gray { width: 3, height: 2, pixels: vec![76, 150, 29, 0, 90, 255] };
    for (format, image) in [
        (ImageFormat::Png, colour.to_rgba16().into()),
        (ImageFormat::Pnm, colour.clone()),
        (ImageFormat::Bmp, colour.clone()),
        (ImageFormat::Gif, colour.clone()),
        (ImageFormat::Tiff, colour.to_rgb16().into()),
        (ImageFormat::Tiff, colour.to_rgb32f().into()),
        (ImageFormat::WebP, colour.to_rgba8().into()),
        (ImageFormat::Qoi, colour.clone()),
        (ImageFormat::Tga, colour.clone()),
        (ImageFormat::Ico, colour.to_rgba8().into()),
    ] {
        let mut file = Vec::new();
        image.write_to(Cursor::new(&mut file), format).unwrap();
        assert_eq!(Gray::decode(&file).as_ref(), Ok(&gray), "{format:?}");
        for kept in 0..file.len() {
            let cut = Gray::decode(&file[..kept]);
            assert!(cut.is_err() || cut.as_ref() == Ok(&gray), "{format:?} cut to {kept} bytes: {cut:?}");
        }
    }
}
