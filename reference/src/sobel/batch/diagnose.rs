//! Names a mistake in a batch from its outputs: first those of whole images, and then those of the filter.

use std::ops::Range;

use super::packing::{images, outputs};
use crate::formats::image::Gray;
use crate::sobel::single::inputs as single_inputs;
use crate::sobel::{Image, diagnose as of_filter, expected};
use crate::{Element, Observation};

/// The filter's mistakes are fitted to at most this many pixels.
const FITTED_PIXELS: usize = 1 << 18;

struct ImageResult<'a> {
    image: Image<'a>,
    got: &'a [u8],
    expected: Vec<u8>,
}

struct Batch<'a> {
    entries: Vec<ImageResult<'a>>,
    seen: &'a Observation,
}

impl ImageResult<'_> {
    fn is_right(&self) -> bool {
        self.got == self.expected
    }

    /// Whether it is right up to some column and row, and holds none of its values beyond them.
    fn is_cropped(&self, junk: [u8; 4]) -> bool {
        let width = self.image.width;
        let is_blank = |at: &usize| junk.contains(&self.got[*at]) || self.got[*at] == Element::U8.junk();
        let written = (0..self.got.len()).filter(|at| !is_blank(at));
        let (right, bottom) = written.fold((0, 0), |(x, y), at| (x.max(at % width), y.max(at / width)));
        let mut wrong = (0..self.got.len()).filter(|&at| self.got[at] != self.expected[at]);
        wrong.all(|at| at % width > right || at / width > bottom)
    }
}

impl<'a> Batch<'a> {
    fn of(seen: &'a Observation) -> Option<Self> {
        let got = seen.outputs.array("output").bytes();
        let entry = |(image, place): (Image<'a>, Range<usize>)| {
            Some(ImageResult { image, got: got.get(place)?, expected: expected(image.pixels, image.width) })
        };
        Some(Self { entries: images(&seen.inputs).into_iter().map(entry).collect::<Option<_>>()?, seen })
    }

    /// Whether it holds the junk of the host or of the device, or the zeros of a buffer of the solution's own.
    fn is_unwritten(&self, entry: &ImageResult) -> bool {
        let is_junk = |byte: &u8| *byte == Element::U8.junk() || self.seen.junk.contains(byte);
        entry.got.iter().all(is_junk) || entry.got.iter().all(|&byte| byte == 0)
    }

    fn wrong(&self) -> impl Iterator<Item = &ImageResult<'a>> {
        self.entries.iter().filter(|entry| !entry.is_right())
    }

    fn has_one_size(&self) -> bool {
        let size = |entry: &ImageResult| (entry.image.width, entry.image.height);
        self.entries.iter().all(|entry| size(entry) == size(&self.entries[0]))
    }

    /// Whether the output is every image's answer, one after another in some order.
    fn is_reordered(&self) -> bool {
        let mut answers: Vec<&[u8]> = self.entries.iter().map(|entry| entry.expected.as_slice()).collect();
        // A long answer is no accident, where that of a single pixel can be.
        answers.sort_by_key(|answer| std::cmp::Reverse(answer.len()));
        let mut rest = self.seen.outputs.array("output").bytes();
        while let Some(next) = answers.iter().position(|answer| rest.starts_with(answer)) {
            rest = &rest[answers.remove(next).len()..];
        }
        answers.is_empty()
    }
}

/// The diagnoses that come from the look of the output, and not from a model that gives it.
pub(super) const SYMPTOMS: &[&str] = &[
    "nothing-written",
    "last-images-skipped",
    "images-skipped",
    "only-small-images",
    "images-cropped",
    "images-bleed",
    "equal-sizes-assumed",
    "wrong-offset",
    "border-rule",
    "seams",
    "unwritten-pixels",
];

pub(super) fn diagnose(observed: &[Observation]) -> Vec<&'static str> {
    let batches: Vec<_> = observed.iter().filter_map(Batch::of).collect();
    of_images(&batches).map_or_else(|| of_the_filter(&batches), |name| vec![name])
}

fn of_images(batches: &[Batch]) -> Option<&'static str> {
    let failed = || batches.iter().filter(|batch| !batch.seen.passed);
    failed().next()?;
    if failed().all(|batch| batch.wrong().all(|entry| batch.is_unwritten(entry))) {
        let is_blank = |batch: &Batch| batch.entries.iter().all(|entry| batch.is_unwritten(entry));
        let is_tail = |batch: &Batch| {
            batch.entries.iter().skip_while(|entry| entry.is_right()).all(|entry| batch.is_unwritten(entry))
        };
        return Some(match (batches.iter().all(is_blank), failed().all(is_tail)) {
            (true, _) => "nothing-written",
            (_, true) => "last-images-skipped",
            _ => "images-skipped",
        });
    }
    let entries = || batches.iter().flat_map(|batch| &batch.entries);
    let pixels =
        |is_right| entries().filter(move |entry| entry.is_right() == is_right).map(|entry| entry.got.len());
    if pixels(true).max().is_some_and(|largest| largest >= 1000 && pixels(false).all(|wrong| wrong > largest))
    {
        return Some("only-small-images");
    }
    // What follows can be told from the filter's mistakes only if an image by itself comes out right.
    if failed().any(|batch| batch.entries.len() == 1) || !batches.iter().any(|batch| batch.entries.len() == 1)
    {
        return None;
    }
    let only_top_and_bottom = |entry: &ImageResult| {
        let inner = entry.image.width..entry.got.len() - entry.image.width;
        inner.is_empty() || entry.got[inner.clone()] == entry.expected[inner]
    };
    let of_one_size = || batches.iter().filter(|batch| batch.entries.len() > 1 && batch.has_one_size());
    let is_cropped = |batch: &Batch| batch.wrong().all(|entry| entry.is_cropped(batch.seen.junk));
    if failed().all(|batch| !batch.has_one_size() && is_cropped(batch)) {
        Some("images-cropped")
    } else if failed().all(Batch::is_reordered) {
        Some("wrong-order")
    } else if failed().all(|batch| batch.wrong().all(only_top_and_bottom)) {
        Some("images-bleed")
    } else if failed().any(|batch| 2 * batch.wrong().count() < batch.entries.len() - 1) {
        None
    } else if of_one_size().count() > 0 && of_one_size().all(|batch| batch.seen.passed) {
        let mixed = || batches.iter().filter(|batch| !batch.has_one_size());
        mixed().all(|batch| !batch.seen.passed).then_some("equal-sizes-assumed")
    } else {
        failed()
            .all(|batch| {
                batch.entries[1..].iter().filter(|entry| entry.got.len() > 8).all(|entry| !entry.is_right())
            })
            .then_some("wrong-offset")
    }
}

/// The Sobel lab tells these apart in more detail.
fn of_the_filter(batches: &[Batch]) -> Vec<&'static str> {
    let mut pixels = 0;
    let entries = batches.iter().flat_map(|batch| batch.entries.iter().map(|entry| (entry, batch.seen.junk)));
    let fitted = entries.take_while(|(entry, _)| {
        pixels += entry.got.len();
        pixels - entry.got.len() < FITTED_PIXELS
    });
    let alone = |(entry, junk): (&ImageResult, [u8; 4])| {
        let Image { pixels, width, height } = entry.image;
        let inputs = single_inputs(Gray { width, height, pixels: pixels.to_vec() });
        Observation { inputs, outputs: outputs(entry.got), passed: entry.is_right(), junk }
    };
    let coarse = |name: &'static str| match name {
        "swapped-dimensions" | "seams" | "nothing-written" => name,
        "unwritten-tail" | "unwritten-pixels" => "unwritten-pixels",
        _ if name.ends_with("-border") => "border-rule",
        _ => "wrong-formula",
    };
    let mut names: Vec<_> =
        of_filter::diagnose(&fitted.map(alone).collect::<Vec<_>>()).into_iter().map(coarse).collect();
    names.dedup();
    names
}
