//! The definition, on one thread. It is timed as the baseline, and gives the answers.

pub fn histogram(values: &[u8], counts: &mut [u32]) {
    let mut table = [0u32; 256];
    for &value in values {
        table[value as usize] += 1;
    }
    counts.copy_from_slice(&table);
}
