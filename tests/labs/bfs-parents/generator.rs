use super::{Inputs, Recipe, Rng};

pub fn generate(recipe: &Recipe, rng: &mut Rng) -> Inputs {
    let (mut starts, mut targets) = (vec![0], Vec::new());
    for vertex in 0..recipe.n {
        match recipe.graph {
            "path" => targets.push(((vertex + 1) % recipe.n) as u32),
            _ => (0..rng.below(2 * recipe.degree + 1)).for_each(|_| targets.push(rng.below(recipe.n) as u32)),
        }
        starts.push(targets.len() as u64);
    }
    let busiest = (0..recipe.n).max_by_key(|&vertex| starts[vertex + 1] - starts[vertex]);
    Inputs { starts, targets, source: busiest.unwrap_or(0) as u32 }
}
