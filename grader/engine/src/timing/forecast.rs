//! Scales the time of a smaller input up to a larger one, and says whether that can be trusted.

use parlab_report::{Measurement, Sample};

use super::input::TimedInput;

/// A time is in proportion to the work if no more than this share of it is spent whatever the size.
const MAX_FIXED_SHARE: f64 = 0.2;

pub(super) struct Forecast {
    pub estimate: Measurement,
    /// Otherwise set-up may dominate the time that was scaled, and the estimate is only an upper bound.
    pub is_trusted: bool,
}

/// From a solution's largest measurement that is no larger than `input`, on every core.
pub(super) fn forecast(measurements: &[Measurement], name: &str, input: &TimedInput) -> Option<Forecast> {
    let is_own = |known: &&Measurement| {
        known.solution == name
            && known.precision == input.precision
            && !known.estimate
            && known.threads == input.cores
    };
    let largest = |fits: &dyn Fn(f64) -> bool| {
        measurements
            .iter()
            .filter(is_own)
            .filter(|known| fits(known.work))
            .max_by(|a, b| a.work.total_cmp(&b.work))
    };
    let basis = largest(&|work| work <= input.blank.work)?;
    // Sizes that lie close together differ by little more than noise.
    let smaller = largest(&|work| 1.5 * work <= basis.work);
    let scale = input.blank.work / basis.work * basis.threads as f64 / input.threads as f64;
    let scaled = |sample: &Sample| Sample {
        seconds: sample.seconds * scale,
        kernel_seconds: sample.kernel_seconds.map(|seconds| seconds * scale),
        ..Sample::default()
    };
    let estimate = Measurement {
        solution: name.to_owned(),
        threads: input.threads,
        estimate: true,
        samples: basis.samples.iter().map(scaled).collect(),
        ..input.blank.clone()
    };
    let is_trusted =
        basis.work == input.blank.work || smaller.is_some_and(|smaller| is_in_proportion(smaller, basis));
    Some(Forecast { estimate, is_trusted })
}

/// Draws a line through the fastest samples of two sizes, and reads off the time for no work at all. A card's kernels
/// have such a time of their own, while the input is too small to fill the card.
fn is_in_proportion(smaller: &Measurement, larger: &Measurement) -> bool {
    let whole_call = |_: &Measurement, sample: &Sample| sample.seconds;
    [whole_call, Measurement::judged_time].into_iter().all(|time| {
        let [low, high] = [smaller, larger]
            .map(|one| one.samples.iter().map(|sample| time(one, sample)).fold(f64::INFINITY, f64::min));
        let fixed = low - (high - low) * smaller.work / (larger.work - smaller.work);
        fixed <= MAX_FIXED_SHARE * high
    })
}
