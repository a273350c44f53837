//! The sizes of the images. The last is a square of `giant_side`, unless that is 0.

use super::{Inputs, Recipe, Rng};

pub fn generate(recipe: &Recipe, rng: &mut Rng) -> Inputs {
    let mut inputs = Inputs::default();
    for image in 1..=recipe.images {
        let size = match image == recipe.images && recipe.giant_side > 0 {
            true => [recipe.giant_side; 2],
            false => [(); 2].map(|()| 1 + rng.below(recipe.max_side)),
        };
        inputs.starts.push(inputs.pixels as i32);
        inputs.sizes.push(size.map(|side| side as i32));
        inputs.pixels += size[0] * size[1];
    }
    inputs
}
