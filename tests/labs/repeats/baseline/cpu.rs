pub fn repeats(a: &[i64], found: &mut [u32], n: usize) -> usize {
    let mut k = 0;
    for i in (0..n - 1).filter(|&i| a[i] == a[i + 1]) {
        found[k] = i as u32;
        k += 1;
    }
    k
}
