use rayon::prelude::*;

pub fn repeats(a: &[i64], found: &mut [u32], n: usize) -> usize {
    let all: Vec<_> =
        (0..n - 1).into_par_iter().rev().filter(|&i| a[i] == a[i + 1]).map(|i| i as u32).collect();
    found[..all.len()].copy_from_slice(&all);
    all.len()
}
