//! The definition, on one thread. It is timed as the baseline, and gives the answers.

fn prefix_sums(values: &[u32], sums: &mut [u32]) {
    let mut total = 0u32;
    for (sum, &value) in sums.iter_mut().zip(values) {
        total = total.wrapping_add(value);
        *sum = total;
    }
}

fn compact(values: &[u32], output: &mut [u32]) -> usize {
    let mut length = 0;
    for &value in values {
        if value % 2 == 1 {
            output[length] = value;
            length += 1;
        }
    }
    length
}

/// The grader calls this, and reads as many elements of `output` as it returns.
pub fn scan(values: &[u32], output: &mut [u32], part: usize) -> usize {
    if part == 2 {
        return compact(values, output);
    }
    prefix_sums(values, output);
    values.len()
}
