//! Medians, spreads and Amdahl's law.

/// The value at `share` of the way through `values`, interpolated. NaN if there are none.
fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let at = share * sorted.len().saturating_sub(1) as f64;
    match (sorted.get(at.floor() as usize), sorted.get(at.ceil() as usize)) {
        (Some(low), Some(high)) => low + (high - low) * at.fract(),
        _ => f64::NAN,
    }
}

pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

/// The distance between the quartiles, as a share of the median. One slow sample does not move it.
pub fn spread(values: &[f64]) -> f64 {
    (quantile(values, 0.75) - quantile(values, 0.25)) / median(values)
}

/// The serial share `s` for which `T(p) = T(1) (s + (1 - s) / p)` best fits (threads, seconds), by least
/// squares. It needs a point on one thread and one on more.
pub fn serial_share(points: &[(f64, f64)]) -> Option<f64> {
    let &(_, alone) = points.iter().find(|&&(threads, _)| threads == 1.0)?;
    let terms =
        points.iter().map(|&(threads, seconds)| (1.0 - 1.0 / threads, seconds / alone - 1.0 / threads));
    let (products, squares) =
        terms.fold((0.0, 0.0), |(products, squares), (x, y)| (products + x * y, squares + x * x));
    (squares > 0.0).then(|| (products / squares).clamp(0.0, 1.0))
}

/// The speedup over one thread that Amdahl's law gives.
pub fn amdahl(serial_share: f64, threads: f64) -> f64 {
    1.0 / (serial_share + (1.0 - serial_share) / threads)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slow_sample_moves_neither_median_nor_spread() {
        let times = [10.0, 11.0, 9.0, 10.0, 4500.0];
        assert_eq!((median(&times), spread(&times)), (10.0, 0.1));
    }

    #[test]
    fn the_fit_recovers_the_serial_share() {
        for share in [0.0, 0.03, 0.5, 1.0] {
            let points = [1.0, 2.0, 4.0, 16.0].map(|threads| (threads, 7.0 / amdahl(share, threads)));
            assert!((serial_share(&points).unwrap() - share).abs() < 1e-12);
        }
        assert_eq!(serial_share(&[(1.0, 2.0)]), None);
    }
}
