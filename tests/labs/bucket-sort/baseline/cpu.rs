pub fn sort(keys: &[u64], sorted: &mut [u64], largest: &mut [u64]) -> usize {
    sorted.copy_from_slice(keys);
    sorted.sort_unstable();
    largest[0] = sorted[keys.len() - 1];
    keys.len()
}
