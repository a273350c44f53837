//! A run of equal values is added at once.

pub fn histogram(values: &[u8], counts: &mut [u32]) {
    counts.fill(0);
    values.chunk_by(|a, b| a == b).for_each(|run| counts[run[0] as usize] += run.len() as u32);
}
