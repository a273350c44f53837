//! The sizes of a generated batch.

use crate::formats::image::MAX_PIXELS;
use crate::{BadInput, Rng, Settings};

const MAX_IMAGES: usize = 1 << 20;
const MAX_SIDE: usize = 1 << 15;

#[derive(Clone, Copy)]
enum SizeOrder {
    Shuffled,
    Growing,
    Shrinking,
}

/// Each image's width and height. The seed picks only their order, so that every seed asks for the same work.
pub(super) fn sizes(recipe: &Settings, seed: u64) -> Result<Vec<[i32; 2]>, BadInput> {
    recipe.allow(&["images", "min_side", "max_side", "giant_side", "long_side", "order"])?;
    let images = recipe.count("images", None, 1..=MAX_IMAGES)?;
    let min_side = recipe.count("min_side", Some(1), 1..=MAX_SIDE)?;
    let max_side = recipe.count("max_side", None, min_side..=MAX_SIDE)?;
    let giant_side = recipe.count("giant_side", Some(0), 0..=MAX_SIDE)?;
    let long_side = recipe.count("long_side", Some(0), 0..=MAX_SIDE)?;
    if long_side > 0 && images < 3 {
        return Err(BadInput::in_setting("long_side", "`long_side` needs at least three images"));
    }
    let orders = [
        ("shuffled", SizeOrder::Shuffled),
        ("growing", SizeOrder::Growing),
        ("shrinking", SizeOrder::Shrinking),
    ];

    let mut rng = Rng::new(images as u64);
    let mut side = || (min_side + rng.below(max_side - min_side + 1)) as i32;
    let mut sizes: Vec<_> = (0..images).map(|_| [side(), side()]).collect();
    if giant_side > 0 {
        sizes[0] = [giant_side as i32; 2];
    }
    if long_side > 0 {
        (sizes[1], sizes[2]) = ([long_side as i32, 3], [2, long_side as i32]);
    }
    let area = |&[width, height]: &[i32; 2]| i64::from(width) * i64::from(height);
    if sizes.iter().map(area).sum::<i64>() > MAX_PIXELS as i64 {
        return Err(BadInput::in_setting("images", "these images have over 2^30 pixels in all; take fewer"));
    }
    let mut rng = Rng::named(seed, "order");
    (1..images).rev().for_each(|last| sizes.swap(last, rng.below(last + 1)));
    match recipe.choice("order", &orders)? {
        SizeOrder::Shuffled => {}
        SizeOrder::Growing => sizes.sort_by_key(area),
        SizeOrder::Shrinking => sizes.sort_by_key(|size| -area(size)),
    }
    Ok(sizes)
}
