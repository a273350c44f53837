//! A user's own scene: a drawing of its materials, or the five arrays of an earlier run.

use super::grid::fields_of;
use super::pictures::colours;
use super::scene::{AbsorbingLayer, MAX_CELLS, MAX_SIDE, MAX_STEPS, METAL, PERIOD, Setup, dielectric, sine};
use crate::float::peak;
use crate::formats::image::{FORMATS, Gray, encode_rgb_png};
use crate::formats::npy::{self, Npy};
use crate::{BadInput, Exported, Imported, Precision, Settings, Values};

const OPTIONS: [&str; 7] = ["steps", "source_x", "source_y", "period", "amplitude", "first_step", "rim"];
/// A darker pixel is metal. From this gray to white, the permittivity falls from that of dense glass to 1.
const DARKEST_GLASS: u8 = 32;
const DENSEST: f64 = 4.0;

pub(super) fn import(file: &[u8], options: &Settings, precision: Precision) -> Result<Imported, BadInput> {
    options.allow(&OPTIONS)?;
    let steps = options.count("steps", None, 0..=MAX_STEPS)?;
    let wave = sine(
        options.count("period", Some(PERIOD), 3..=1 << 20)?,
        options.count("first_step", Some(0), 0..=1 << 50)?,
        options.number("amplitude", Some(1.0), -1e12..=1e12)?,
    );
    let depth =
        options.0.contains_key("rim").then(|| options.count("rim", None, 0..=MAX_SIDE)).transpose()?;
    let lay_out = |width: usize, height: usize| {
        check_size(width, height)?;
        let rim = AbsorbingLayer::new(width, height, depth);
        let source = (
            options.count("source_x", Some(rim.source().0), 0..=width - 1)?,
            options.count("source_y", Some(rim.source().1), 0..=height - 1)?,
        );
        Ok::<_, BadInput>((rim, Setup { width, height, steps, source, wave }))
    };

    let inputs = if file.starts_with(npy::MAGIC) {
        let Npy { shape, numbers } = Npy::decode(file)?;
        let [5, height, width] = shape[..] else {
            let wanted = "a scene is (5, height, width), for ez, hx, hy, keep and gain";
            return Err(BadInput::new(format!("the array's shape is {shape:?}; {wanted}")));
        };
        let (_, setup) = lay_out(width, height)?;
        let cell =
            |x: usize, y: usize| [0, 1, 2, 3, 4].map(|plane| numbers[(plane * height + y) * width + x]);
        (0..width * height)
            .try_for_each(|i| check_cell(cell(i % width, i / width), i % width, i / width, precision))?;
        setup.inputs(precision, cell)
    } else if Gray::is_image(file) {
        Gray::dimensions(file).map_or(Ok(()), |(width, height)| check_size(width, height))?;
        let image = Gray::decode(file)?;
        let (rim, setup) = lay_out(image.width, image.height)?;
        setup.inputs(precision, |x, y| {
            let darkness =
                f64::from(255 - image.pixels[y * image.width + x]) / f64::from(255 - DARKEST_GLASS);
            let permittivity = 1.0 + (DENSEST - 1.0) * darkness;
            let (keep, gain) = if darkness > 1.0 { METAL } else { dielectric(permittivity, rim.loss(x, y)) };
            [0.0, 0.0, 0.0, keep, gain]
        })
    } else {
        return Err(BadInput::new(format!("this is not a {FORMATS} image, nor a .npy file")));
    };
    let materials = ["keep", "gain"].map(|name| inputs.array(name).clone());
    let (width, height) = (inputs.count("width"), inputs.count("height"));
    let export = move |outputs: &Values, extension: &str| {
        let [ez, hx, hy] = fields_of(outputs);
        let [keep, gain] = materials.each_ref().map(|array| array.to_f64());
        let summary = vec![("largest_ez", peak(ez.iter().copied()))];
        let bytes = if extension == "npy" {
            Npy { shape: vec![5, height, width], numbers: [ez, hx, hy, keep, gain].concat() }
                .encode(precision)
        } else {
            // The source is far brighter than the rest, so the colours are set by the mean.
            let full = 2.0 * ez.iter().map(|ez| ez.abs()).sum::<f64>() / ez.len() as f64;
            encode_rgb_png(&colours(&ez, &keep, &gain, full), width, height)
                .map_err(|error| BadInput::new(format!("the image cannot be written ({error}); try .npy")))?
        };
        Ok(Exported { bytes, summary })
    };
    Ok(Imported { inputs, extensions: &["png", "npy"], export: Box::new(export) })
}

fn check_size(width: usize, height: usize) -> Result<(), BadInput> {
    if width.max(height) > MAX_SIDE || !(1..=MAX_CELLS).contains(&(width * height)) {
        let limit = "it must have 1 to 32,768 on a side, and at most 2^28 in all";
        return Err(BadInput::new(format!("the grid has {width} x {height} cells; {limit}")));
    }
    Ok(())
}

fn check_cell(cell: [f64; 5], x: usize, y: usize, precision: Precision) -> Result<(), BadInput> {
    let [.., keep, gain] = cell;
    let fault = if !cell.iter().all(|&value| precision.round(value).is_finite()) {
        format!("holds a NaN, or a number too large for {precision}")
    } else if !(0.0..=1.0).contains(&keep) || !(0.0..=(1.0 + keep) / 4.0).contains(&gain) {
        let stable = "keep must be from 0 to 1, and gain from 0 to (1 + keep) / 4";
        format!("has keep {keep} and gain {gain}, with which the fields can grow without end; {stable}")
    } else {
        return Ok(());
    };
    Err(BadInput::new(format!("the cell at x = {x}, y = {y} {fault}")))
}
